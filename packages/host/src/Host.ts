/** Runs trusted programs, such as git and package managers, with the user's own access. For the rest, see `Sandbox`. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schedule from "effect/Schedule"
import * as Scope from "effect/Scope"
import { existsSync } from "node:fs"
import { mkdir, rm, writeFile } from "node:fs/promises"
import * as Os from "node:os"
import * as Path from "node:path"
import type { Readable, Writable } from "node:stream"
import lockfile from "proper-lockfile"
import findProgram from "which"
import * as Reaper from "./internal/sandbox/reaper.js"
import * as Tree from "./ProcessTree.js"
import { setting } from "./Setting.js"
import { configError, runnerError, type VerifierError } from "./VerifierError.js"

/** A program to start. No shell is involved. */
export interface Command {
  readonly argv: ReadonlyArray<string>
  readonly cwd?: string | undefined
  /** Added to our own environment. An `undefined` value unsets. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
}

/** Options of {@link run}. */
export interface RunOptions extends Command {
  readonly stdin?: string | Uint8Array | undefined
  /** Default: none. */
  readonly timeout?: Duration.DurationInput | undefined
}

/** How a program ended. */
export interface Result {
  /** -1 after a signal. */
  readonly exitCode: number
  readonly stdout: Buffer
  readonly stderr: string
}

/** A running program. */
export interface Process {
  readonly pid: number
  readonly stdin: Writable
  readonly stdout: Readable
  readonly stderr: Readable
  /** Waits for the exit code, which is -1 after a signal. */
  readonly exit: Effect.Effect<number>
}

const platformCache = Effect.gen(function* () {
  const home = Os.homedir()
  if (process.platform === "win32") return (yield* setting("LOCALAPPDATA")) || Path.join(home, "AppData", "Local")
  if (process.platform === "darwin") return Path.join(home, "Library", "Caches")
  return (yield* setting("XDG_CACHE_HOME")) || Path.join(home, ".cache")
})

/** Where to keep what can be rebuilt: `CODER_CACHE_DIR`, else `coder` in the platform's cache folder. It may not exist yet. */
export const cacheDirectory: Effect.Effect<string> = Effect.gen(function* () {
  return Path.resolve((yield* setting("CODER_CACHE_DIR")) || Path.join(yield* platformCache, "coder"))
})

/** The absolute path of a program on `PATH`. Use it to report a missing toolchain before any work starts. */
export const which = (name: string): Effect.Effect<Option.Option<string>> =>
  Effect.sync(() =>
    Option.map(Option.fromNullable(findProgram.sync(name, { nothrow: true })), (path) => Path.resolve(path))
  )

/** Starts a program to talk to. Its whole tree dies with the scope, and with this process. */
export const spawn = (command: Command): Effect.Effect<Process, VerifierError, Scope.Scope> =>
  Effect.suspend(() => Reaper.start({ argv: command.argv, cwd: command.cwd, env: { ...process.env, ...command.env } }))

/** Runs a program to its end. A non-zero exit is a result; it fails only if the program cannot start or times out. */
export const run = (options: RunOptions): Effect.Effect<Result, VerifierError> => {
  const timeout = options.timeout ?? Duration.infinity
  return Effect.gen(function* () {
    const tree = yield* Tree.start({ argv: options.argv, cwd: options.cwd, env: { ...process.env, ...options.env } })
    const stdout: Array<Buffer> = []
    const stderr: Array<Buffer> = []
    tree.stdout.on("data", (chunk: Buffer) => stdout.push(chunk))
    tree.stderr.on("data", (chunk: Buffer) => stderr.push(chunk))
    tree.stdin.end(options.stdin)
    const exitCode = yield* Effect.timeoutFail(tree.exit, {
      duration: timeout,
      onTimeout: () => runnerError(`${options.argv.join(" ")} did not finish within ${Duration.format(timeout)}.`)
    })
    yield* tree.drained
    return { exitCode, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }
  }).pipe(Effect.scoped, Effect.interruptible)
}

/** After this long without a heartbeat, a builder is taken to have died. */
const STALE_LOCK_MS = 20_000

const inCache = <A>(directory: string, action: () => Promise<A>): Effect.Effect<A, VerifierError> =>
  Effect.tryPromise({
    try: action,
    catch: (cause) =>
      runnerError(
        `Cannot write the cache at ${directory} (${String(cause)}). Set CODER_CACHE_DIR to a writable folder.`,
        cause
      )
  })

const lock = (directory: string): Effect.Effect<unknown, VerifierError, Scope.Scope> =>
  Effect.acquireRelease(
    inCache(directory, async () => {
      await mkdir(Path.dirname(directory), { recursive: true })
      // The default handler throws from a timer, which would end the process after a laptop's sleep.
      return lockfile.lock(directory, { realpath: false, stale: STALE_LOCK_MS, onCompromised: () => {} })
    }),
    (release) => Effect.ignore(Effect.tryPromise(() => release()))
  ).pipe(
    Effect.retry({
      while: ({ cause }) => Predicate.hasProperty(cause, "code") && cause.code === "ELOCKED",
      schedule: Schedule.spaced("100 millis")
    })
  )

/**
 * A folder under the cache that is built once, such as an installed test runner. `build` gets it empty and at its final
 * path. Other callers and processes wait for it, and a build that failed or was interrupted is started afresh.
 */
export const cached = <E, R>(
  name: string,
  build: (directory: string) => Effect.Effect<void, E, R>
): Effect.Effect<string, E | VerifierError, R> =>
  Effect.gen(function* () {
    const cache = yield* cacheDirectory
    const directory = Path.join(cache, name)
    if (!Path.resolve(directory).startsWith(Path.join(cache, Path.sep))) {
      return yield* configError(`"${name}" does not name a folder inside the cache.`)
    }
    const marker = Path.join(directory, ".coder-built")
    if (existsSync(marker)) return directory

    const remove = inCache(directory, () => rm(directory, { recursive: true, force: true }))
    const buildOnce = Effect.gen(function* () {
      if (existsSync(marker)) return
      yield* Effect.uninterruptible(
        Effect.zipRight(
          remove,
          inCache(directory, () => mkdir(directory))
        )
      )
      yield* Effect.onError(build(directory), () => Effect.ignore(remove))
      yield* Effect.uninterruptible(inCache(directory, () => writeFile(marker, "")))
    })
    yield* Effect.scopedWith((scope) => Effect.zipRight(Scope.extend(lock(directory), scope), buildOnce))
    return directory
  })
