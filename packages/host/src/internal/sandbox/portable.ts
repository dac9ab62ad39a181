/** The `process` level without the jail, for macOS, Windows and a Linux with no Python. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import findProgram from "which"
import { attempt, temporaryFolder } from "../../Disk.js"
import * as Environment from "../../Environment.js"
import * as Host from "../../Host.js"
import * as Tree from "../../ProcessTree.js"
import type { VerifierError } from "../../VerifierError.js"
import { lent } from "./home.js"
import { installations } from "./installations.js"
import { follow, stopped } from "./outcome.js"
import { type Limits, limitsOf, type Options, type Outcome, type Serving } from "./terms.js"

const windows = process.platform === "win32"

/** POSIX counts in blocks of 512 bytes, where the `sh` of macOS may count 1,024 and so allow twice as much. */
const WITH_LIMITS = 'ulimit -c 0; ulimit -f "$1" 2>/dev/null; shift; exec "$@"'

/** Lets programs find what is lent to them, and the packages that the user installed, beneath the real home. */
const linkUserFolders = (home: string, options: Options): void => {
  const packages = process.platform === "darwin" ? installations.flatMap((each) => each.userFoldersOnMac ?? []) : []
  for (const folder of lent({
    ...options,
    readable: [...(options.readable ?? []), ...packages.map((name) => `~/${name}`)]
  })) {
    Fs.mkdirSync(Path.dirname(Path.join(home, folder)), { recursive: true })
    Fs.symlinkSync(Path.join(Os.homedir(), folder), Path.join(home, folder))
  }
}

/** The limit that a process group and its descendants are past, if any. */
const excess = (group: number, limits: Limits): Effect.Effect<string | undefined, VerifierError> =>
  Effect.map(
    Host.run({ argv: ["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "rss="] }),
    ({ stdout }) => {
      const rows = stdout
        .toString()
        .split("\n")
        .map((line) => line.trim().split(/\s+/).map(Number))
      const members = new Set(rows.filter(([, , pgid]) => pgid === group))
      // The loop also visits the rows that it adds.
      for (const [pid] of members) for (const row of rows) if (row[1] === pid) members.add(row)
      const kilobytes = [...members].map(([, , , rss = 0]) => rss)
      if (kilobytes.length > limits.processes) return `more than ${limits.processes} processes`
      const bytes = kilobytes.reduce((sum, each) => sum + each, 0) * 1024
      return bytes > limits.memoryBytes ? `more than ${limits.memoryBytes / 2 ** 20} MB of memory` : undefined
    }
  )

const onPath = (program: string, env: Readonly<Record<string, string>>, cwd: string): boolean => {
  const folders = (env["PATH"] ?? "").split(Path.delimiter).map((folder) => Path.resolve(cwd, folder))
  return findProgram.sync(program, { path: folders.join(Path.delimiter), nothrow: true }) !== null
}

/** Turns a command into one that starts it in a sandbox. */
export type Confine = (
  argv: ReadonlyArray<string>,
  env: Readonly<Record<string, string>>,
  home: string
) => Effect.Effect<Pick<Tree.Options, "argv" | "env">, VerifierError, Scope.Scope>

/** Runs a command in its own process group, with a scrubbed environment and the limits that the platform has. */
export const run = (options: Options, command: Serving, confine?: Confine): Effect.Effect<Outcome, VerifierError> =>
  Effect.gen(function* () {
    const limits = limitsOf(options)
    const home = yield* temporaryFolder("home")
    if (!windows) yield* attempt("set up a home folder", () => linkUserFolders(home, options))
    const folders = windows ? { USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home, TEMP: home, TMP: home } : {}
    const env = { HOME: home, TMPDIR: home, ...folders, ...Environment.scrubbed(options), ...command.env }

    const [program = ""] = command.argv
    if (Path.basename(program) === program && !onPath(program, env, command.cwd)) {
      const output = `${program}: not found\n`
      return { exitCode: 127, timedOut: false, output, outputBytes: Buffer.byteLength(output) }
    }
    const blocks = String(Math.ceil(limits.fileBytes / 512))
    const argv = windows ? command.argv : ["/bin/sh", "-c", WITH_LIMITS, "coder", blocks, ...command.argv]
    const tree = yield* Tree.start({ ...(confine ? yield* confine(argv, env, home) : { argv, env }), cwd: command.cwd })
    tree.stdin.end()

    let passed: string | undefined
    const watch = Effect.gen(function* () {
      while (passed === undefined) passed = yield* Effect.delay(excess(tree.pid, limits), "250 millis")
      yield* tree.kill
    })
    if (!windows) yield* Effect.forkScoped(Effect.ignore(watch))
    const outcome = yield* follow(tree, command, limits)
    return passed === undefined ? outcome : stopped(outcome, `it used ${passed}`)
  }).pipe(Effect.scoped)
