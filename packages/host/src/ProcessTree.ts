/** Child processes whose process group ends with their scope, and with this process however it dies. */
import crossSpawn from "cross-spawn"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { Socket } from "node:net"
import type { Duplex, Readable, Writable } from "node:stream"
import { runnerError, type VerifierError } from "./VerifierError.js"

export interface Options {
  readonly argv: ReadonlyArray<string>
  readonly cwd?: string | undefined
  /** The whole environment. */
  readonly env: Readonly<Record<string, string | undefined>>
  /** How many two-way pipes to open from descriptor 3 on. */
  readonly extraPipes?: number | undefined
  /**
   * Asks the process to clean up and end. Its group is killed when it has, or after a grace period. Such a process must
   * also notice our death by itself.
   */
  readonly stop?: ((tree: Tree) => void) | undefined
}

export interface Tree {
  readonly pid: number
  readonly stdin: Writable
  readonly stdout: Readable
  readonly stderr: Readable
  /** Descriptors 3 and up. */
  readonly pipes: ReadonlyArray<Duplex>
  /** The leader's exit code, or -1 after a signal. */
  readonly exit: Effect.Effect<number>
  /** Ends the tree now, as closing the scope would. */
  readonly kill: Effect.Effect<void>
  /** Waits for the output that is still in the pipes after the exit. They must be flowing. */
  readonly drained: Effect.Effect<void>
}

const windows = process.platform === "win32"
const GRACE_MS = 10_000
/** A process that left the group can hold the pipes open for ever. */
const DRAIN = "2 seconds"

/** A shell that kills the groups on the last line of its input when that ends, as it does even if we get SIGKILL. */
const KILL_GROUPS =
  'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done'

/** The live groups, and whether the group killer is to kill each. */
const groups = new Map<number, boolean>()
let groupKiller: ChildProcess | undefined

const tellGroupKiller = (): void => {
  // On Windows, Node puts its children in a job object that ends with it.
  if (windows) return
  if (groupKiller === undefined) {
    groupKiller = spawn("/bin/sh", ["-c", KILL_GROUPS], {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "ignore", "ignore"]
    })
    const forget = (): void => {
      groupKiller = undefined
    }
    groupKiller.once("error", forget).once("exit", forget).unref()
    if (groupKiller.stdin instanceof Socket) groupKiller.stdin.on("error", () => {}).unref()
  }
  groupKiller.stdin?.write(`${[...groups.keys()].filter((pid) => groups.get(pid)).join(" ")}\n`)
}

const killGroup = (pid: number): void => {
  // Once a group has been killed, its number may go to another.
  if (!groups.delete(pid)) return
  try {
    if (windows) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true })
    else process.kill(-pid, "SIGKILL")
  } catch {
    // Nothing was left in it.
  }
  tellGroupKiller()
}

/** The error for a program that did not start. */
export const cannotStart = (options: Pick<Options, "argv" | "cwd">, cause: unknown): VerifierError => {
  const why =
    options.cwd !== undefined && !existsSync(options.cwd)
      ? `the folder ${options.cwd} does not exist`
      : cause instanceof Error && "code" in cause && cause.code === "ENOENT"
        ? "it was not found. Install it, or add its folder to PATH"
        : String(cause)
  return runnerError(`Cannot start ${options.argv[0] ?? "a command"}: ${why}.`, cause)
}

const supervise = (
  child: ChildProcessWithoutNullStreams,
  pid: number,
  options: Options,
  exited: Deferred.Deferred<number>
) => {
  const closed = new Promise<void>((resolve) => child.once("close", () => resolve()))
  groups.set(pid, options.stop === undefined)
  tellGroupKiller()
  const end = (code: number | null): void => {
    killGroup(pid)
    Deferred.unsafeDone(exited, Effect.succeed(code ?? -1))
  }
  // When the shell of Windows finds no such program, cross-spawn emits an error in place of the exit.
  child.once("exit", end).once("error", () => end(127))
  // A broken pipe only means that the process ended, which `exit` reports.
  for (const stream of child.stdio) stream?.on("error", () => {})

  const exit = Deferred.await(exited)
  const tree: Tree = {
    pid,
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    pipes: child.stdio.slice(3).filter((pipe) => pipe instanceof Socket),
    exit,
    kill: Effect.gen(function* () {
      if (options.stop !== undefined && groups.has(pid)) {
        options.stop(tree)
        yield* Effect.async<void>((resume) => {
          const timer = setTimeout(() => resume(Effect.void), GRACE_MS)
          child.once("exit", () => {
            clearTimeout(timer)
            resume(Effect.void)
          })
        })
      }
      killGroup(pid)
      yield* exit
    }),
    drained: Effect.promise(() => closed).pipe(Effect.timeoutOption(DRAIN), Effect.asVoid)
  }
  return tree
}

/** Starts a program as the leader of a new process group. */
export const start = (options: Options): Effect.Effect<Tree, VerifierError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.flatMap(Deferred.make<number>(), (exited) =>
      Effect.async<Tree, VerifierError>((resume) => {
        const fail = (cause: unknown): void => resume(Effect.fail(cannotStart(options, cause)))
        const [program = "", ...args] = options.argv
        try {
          // Node alone cannot start a `.cmd` program, which npm and its tools are on Windows.
          const child = (crossSpawn as typeof spawn)(program, args, {
            cwd: options.cwd,
            env: options.env,
            detached: !windows,
            windowsHide: true,
            stdio: Array.from({ length: 3 + (options.extraPipes ?? 0) }, () => "pipe" as const)
          })
          child.on("error", fail)
          if (child.pid !== undefined) resume(Effect.succeed(supervise(child, child.pid, options, exited)))
        } catch (cause) {
          fail(cause)
        }
      })
    ),
    (tree) =>
      Effect.andThen(tree.kill, () => {
        for (const stream of [tree.stdin, tree.stdout, tree.stderr, ...tree.pipes]) stream.destroy()
      })
  )
