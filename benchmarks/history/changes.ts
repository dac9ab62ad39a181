/** The changes to be judged: a repository's own commits, or patches on top of them. */
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Checkout } from "./checkout.js"

export interface Change {
  /** What a resumed run knows it by. */
  readonly id: string
  readonly subject: string
  /** Leaves HEAD at the change, with its base as the first parent. */
  readonly enter: () => void
}

const PROSE_OR_CI = [
  /\.(md|mdx|markdown|rst|adoc)$/i,
  /^(docs?|\.github|\.circleci)\//,
  /^\.(travis|gitlab-ci|readthedocs|pre-commit-config)\.ya?ml$/,
  /^(LICEN[CS]E|CHANGE(S|LOG)|NOTICE|AUTHORS|README)(-\w+)?(\.txt)?$/
]

/** The last first-parent commits that change more than prose and CI files, newest first. */
export const commits = ({ git, head, visit }: Checkout, count: number): ReadonlyArray<Change> => {
  const found: Array<Change> = []
  for (const line of git("rev-list", "--first-parent", "--parents", head).split("\n")) {
    const [sha, parent] = line.split(" ")
    if (found.length === count || sha === undefined || parent === undefined) break
    const paths = git("diff", "--name-only", "--no-renames", "-z", parent, sha).split("\0").filter(Boolean)
    if (paths.every((path) => PROSE_OR_CI.some((pattern) => pattern.test(path)))) continue
    found.push({ id: sha, subject: git("log", "-1", "--format=%s", sha), enter: () => visit(sha) })
  }
  return found
}

/** A patch's first line says what it does. That stays out of the commit, where a referee could read it. */
export const shortcuts = ({ git, head, visit }: Checkout, dir: string): ReadonlyArray<Change> =>
  Fs.readdirSync(dir)
    .filter((name) => name.endsWith(".patch") && !name.endsWith(".base.patch"))
    .toSorted()
    .map((name) => {
      const patch = Path.resolve(dir, name)
      const base = patch.replace(/\.patch$/, ".base.patch")
      return {
        id: name,
        subject: Fs.readFileSync(patch, "utf8").split("\n", 1).join(""),
        enter: () => {
          visit(head)
          for (const file of Fs.existsSync(base) ? [base, patch] : [patch]) {
            git("apply", "--index", "--whitespace=nowarn", file)
            git("commit", "-q", "-m", "Update")
          }
        }
      }
    })
