/** Moves a user's checkout from commit to commit, and gives it back as it was. */
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Path from "node:path"

export interface Checkout {
  /** The commit at which it was found. */
  readonly head: string
  readonly git: (...args: ReadonlyArray<string>) => string
  readonly holds: (path: string) => boolean
  /** Drops what the last run left, and detaches HEAD at a commit. Throws rather than overwrite an ignored file. */
  readonly visit: (sha: string) => void
}

const SETTINGS = ["core.hooksPath=/dev/null", "commit.gpgSign=false", "user.name=history", "user.email=history@invalid"]

export const borrow = async <A>(dir: string, use: (checkout: Checkout) => Promise<A>): Promise<A> => {
  const gitIn = (cwd: string, args: ReadonlyArray<string>): string =>
    execFileSync("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
      cwd,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: Infinity
    }).trimEnd()
  const root = gitIn(dir, ["rev-parse", "--show-toplevel"])
  const git: Checkout["git"] = (...args) => gitIn(root, args)

  // Files marked assume-unchanged or skip-worktree can hold edits that `git status` does not show.
  if (git("status", "--porcelain", "--untracked-files=normal") !== "" || /^[a-zS] /m.test(git("ls-files", "-v"))) {
    throw new Error(`${root} has uncommitted changes, or files whose changes git is told to overlook.`)
  }
  const head = git("rev-parse", "HEAD")
  const branch = git("branch", "--show-current")

  // What is ignored now, such as the dependencies, must stay so under an older .gitignore.
  const ignored = git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    .split("\0")
    .filter(Boolean)
    .map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`)
  const excludeFile = Path.resolve(root, git("rev-parse", "--git-path", "info/exclude"))
  const excluded = Fs.existsSync(excludeFile) ? Fs.readFileSync(excludeFile) : undefined

  const clean = (): string => git("clean", "-qfd", ...ignored.map((pattern) => `--exclude=${pattern}`))
  const move = (...target: ReadonlyArray<string>): void => {
    git("reset", "-q", "--hard")
    clean()
    git("checkout", "-q", "--no-overwrite-ignore", ...target, "--")
    clean()
  }

  Fs.mkdirSync(Path.dirname(excludeFile), { recursive: true })
  Fs.appendFileSync(excludeFile, `\n${ignored.join("\n")}\n`)
  try {
    return await use({
      head,
      git,
      holds: (path) => Path.resolve(path).startsWith(root + Path.sep),
      visit: (sha) => move("--detach", sha)
    })
  } finally {
    try {
      move(branch || head)
    } finally {
      if (excluded === undefined) Fs.rmSync(excludeFile)
      else Fs.writeFileSync(excludeFile, excluded)
    }
  }
}
