/** Starts git, either on our private repository or, only to read, on the user's. */
import { attempt } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import { configError, runnerError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"

export interface Call {
  readonly workTree?: string | undefined
  readonly index?: string | undefined
  readonly stdin?: string | Uint8Array | undefined
  readonly config?: Readonly<Record<string, string>> | undefined
  /** Exit codes other than 0 that are answers. */
  readonly accept?: ReadonlyArray<number> | undefined
  /** Builds the error from what git said. */
  readonly onFailure?: ((stderr: string) => VerifierError) | undefined
}

/** A private repository that no configuration, hook or attribute of the user or of a candidate reaches. */
export interface Git {
  /** Holds the repository and everything else that belongs to one snapshot. */
  readonly home: string
  readonly run: (args: ReadonlyArray<string>, call?: Call) => Effect.Effect<Buffer, VerifierError>
}

/** Git knows this name on Windows too, where it cannot read `os.devNull` as a file. */
const EMPTY_FILE = "/dev/null"

const settings = {
  "core.attributesFile": EMPTY_FILE,
  "core.excludesFile": EMPTY_FILE,
  "core.hooksPath": Os.devNull,
  "core.quotePath": "false",
  "core.protectNTFS": "false",
  // Objects are only a cache.
  "core.compression": "0",
  "core.fsync": "none"
}

// This file outranks every .gitattributes, so bytes go in and come out unchanged.
const attributes = "* -text -filter -ident -working-tree-encoding !eol\n"

const flags = (config: Readonly<Record<string, string>>): Array<string> =>
  Object.entries(config).flatMap(([key, value]) => ["-c", `${key}=${value}`])

/** An `env` that removes the variables whose names match. */
export const unset = (pattern: RegExp): Record<string, undefined> =>
  Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => pattern.test(name))
      .map((name) => [name, undefined])
  )

/** The fields of output that was asked for with `-z`. */
export const fields = (output: Buffer): Array<string> => output.toString().split("\0").slice(0, -1)

/** Input for a command that reads with `-z`. */
export const terminated = (items: Iterable<string>): string => Array.from(items, (item) => `${item}\0`).join("")

export const create = (home: string): Effect.Effect<Git, VerifierError> =>
  Effect.gen(function* () {
    const directory = Path.join(home, "git")
    const env = {
      ...unset(/^GIT_(?!EXEC_PATH$)/),
      GIT_DIR: directory,
      GIT_CONFIG_GLOBAL: EMPTY_FILE,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
      LC_ALL: "C"
    }
    const run: Git["run"] = (args, call = {}) =>
      Effect.gen(function* () {
        const { exitCode, stdout, stderr } = yield* Host.run({
          argv: ["git", ...flags({ ...settings, ...call.config }), ...args],
          cwd: call.workTree ?? home,
          env: { ...env, GIT_WORK_TREE: call.workTree, GIT_INDEX_FILE: call.index },
          stdin: call.stdin
        })
        if (exitCode === 0 || call.accept?.includes(exitCode)) return stdout
        return yield* call.onFailure?.(stderr.trim()) ?? runnerError(`git ${args[0]} failed: ${stderr.trim()}`)
      })
    if (Fs.existsSync(Path.join(directory, "info", "attributes"))) return { home, run }
    yield* run(["init", "--quiet", "--bare", "--template="])
    yield* attempt("set up a private repository", () => {
      Fs.mkdirSync(Path.join(directory, "info"))
      Fs.writeFileSync(Path.join(directory, "info", "attributes"), attributes)
    })
    return { home, run }
  })

/**
 * Asks the user's own repository a question, with their configuration, since that says what is ignored. The answer is
 * undefined if git has none. A file-system monitor is the one hook that such a question could start.
 */
export const ask = (
  cwd: string,
  args: ReadonlyArray<string>,
  { env, stdin }: Pick<Host.RunOptions, "env" | "stdin"> = {}
): Effect.Effect<Buffer | undefined, VerifierError> =>
  Effect.gen(function* () {
    const { exitCode, stdout, stderr } = yield* Host.run({
      argv: ["git", "--no-optional-locks", "-c", "core.fsmonitor=", ...args],
      cwd,
      env: { ...unset(/^GIT_(?!EXEC_PATH$|CONFIG_|CEILING_DIRECTORIES$)/), ...env },
      stdin
    })
    if (exitCode === 0) return stdout
    // Git's own cure, which is the same in every locale. Going on would copy the folder as if it were no repository.
    const cure = /git config --global --add safe\.directory .*/.exec(stderr)?.[0]
    if (cure === undefined) return undefined
    const message = `git refuses the repository at ${cwd}, because another user owns it. If you trust it, run: ${cure}`
    return yield* configError(message)
  })
