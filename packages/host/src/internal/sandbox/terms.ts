/** What a sandbox is asked to do, and what it answers. */
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { VerifierError } from "../../VerifierError.js"

/** Levels of confinement, strongest first. */
export type Isolation = "namespaces" | "landlock" | "seatbelt" | "process"

/** What every sandboxed command may do. */
export interface Options {
  /** Lets commands reach the network. Default: false. */
  readonly network?: boolean | undefined
  /** Ports of this machine's loopback that commands may connect to, with no other network. */
  readonly ports?: ReadonlyArray<number> | undefined
  /** Further paths that commands may write. */
  readonly writable?: ReadonlyArray<string> | undefined
  /** Further paths that commands may read. */
  readonly readable?: ReadonlyArray<string> | undefined
  /** Names of environment variables to pass through. */
  readonly env?: ReadonlyArray<string> | undefined
  /** The resident memory of all of a command's processes together. Default: 4096. */
  readonly memoryMb?: number | undefined
  /** A command's processes and threads at any one time. Default: 1024. */
  readonly maxProcesses?: number | undefined
  /** The size of any file that a command writes. Default: 1024. */
  readonly maxFileMb?: number | undefined
  /** How much of the end of a command's output is kept. Default: 256. */
  readonly maxOutputKb?: number | undefined
  /** The weakest level to accept. `process` confines nothing, so it is refused unless named here or otherwise accepted. */
  readonly require?: Isolation | undefined
  /** Asks a person to accept the `process` level, given the danger in words. A yes is remembered for this user. */
  readonly ask?: ((danger: string) => Effect.Effect<boolean>) | undefined
  /** The strongest level to try. The variable `CODER_ISOLATION` caps it too. */
  readonly isolation?: Isolation | undefined
}

/** Shows a folder at another path. Only `namespaces` can; the other levels ignore it. */
export interface Mount {
  readonly source: string
  readonly target: string
  readonly writable?: boolean | undefined
  /** A folder that takes the writes in place of `source`, and keeps them for a later command. Where the kernel cannot do that, the mount is read-only. */
  readonly scratch?: string | undefined
}

/** A running service, which a command finds on its own loopback at `port`. */
export interface Served {
  readonly port: number
  /** The Unix socket that leads to it. Empty where there is no jail, and the service is on the machine's loopback. */
  readonly socket: string
}

/** A connection that a command tried to make to something that is neither its own nor served to it. */
export interface Connection {
  /** An IP address, or the path of a Unix socket. */
  readonly address: string
  /** 0 for a Unix socket. */
  readonly port: number
  /** Whether the address is of this machine. */
  readonly local: boolean
  /** Whether the sandbox stood in its way. A local one counts only if something on this machine listens there. */
  readonly refused: boolean
}

/** One command to confine. It gets a private home and temporary folder, and no standard input. */
export interface Command {
  readonly argv: ReadonlyArray<string>
  /** The working folder, as the command sees it. */
  readonly cwd: string
  readonly writable: ReadonlyArray<string>
  /** Beyond the system and the toolchains on `PATH`, which are always readable. */
  readonly readable?: ReadonlyArray<string> | undefined
  /** Applied in order, after `readable` and `writable`. */
  readonly mounts?: ReadonlyArray<Mount> | undefined
  /** Added to the scrubbed environment. */
  readonly env?: Readonly<Record<string, string>> | undefined
  readonly timeout: Duration.DurationInput
  /** Sees each line of output as it comes, cut to 1 MiB, for reports that a runner writes there. */
  readonly onLine?: ((line: string, stream: "stdout" | "stderr") => void) | undefined
  /** Keeps the two streams in the order in which they were written, so `onLine` may take either for `stdout`. */
  readonly merged?: boolean | undefined
  readonly services?: ReadonlyArray<Served> | undefined
  /** Fills {@link Outcome.sought}. It slows every look at a file. */
  readonly traceFiles?: boolean | undefined
}

/** A command as the sandbox runs it, which may be a service. */
export interface Serving extends Command {
  readonly serves?: Served | undefined
  /** Ends it as its timeout would. */
  readonly expired?: Effect.Effect<void> | undefined
}

/** How a command ended. A program that is not found ends with 127. */
export interface Outcome {
  /** -1 after a timeout or a signal. */
  readonly exitCode: number
  readonly timedOut: boolean
  /** The end of standard output and standard error, interleaved. */
  readonly output: string
  /** The size of the whole output. */
  readonly outputBytes: number
  /** Why the sandbox ended the command, if it passed a limit other than time. The last line of `output` says it too. */
  readonly stopped?: string | undefined
  /** Each once, and a bounded number. Absent if there were none, or at a level that cannot see them. */
  readonly connections?: ReadonlyArray<Connection> | undefined
  /** Paths that it may read and tried to write, by their real names. Each once, and a bounded number. */
  readonly deniedWrites?: ReadonlyArray<string> | undefined
  /** Files that it looked for, did not make, and that the sandbox hides, by their names on this machine. Its home stands for the user's. */
  readonly sought?: ReadonlyArray<string> | undefined
}

/** The operations of a sandbox. */
export interface Service {
  readonly options: Options
  /** The level in use, probed once. Fails if it is weaker than `require`, or is `process` and not accepted. */
  readonly isolation: Effect.Effect<Isolation, VerifierError>
  /** Runs a command to its end. When it returns or is interrupted, none of the command's processes is left. */
  readonly run: (command: Command) => Effect.Effect<Outcome, VerifierError>
  /**
   * Starts a command in a jail of its own, which ends with the scope, and returns once `port` accepts a connection
   * there. If the command ends first, or is not ready within its timeout, the result is its outcome.
   */
  readonly serve: (command: Command, port: number) => Effect.Effect<Served | Outcome, VerifierError, Scope.Scope>
}

const MIB = 1024 * 1024

export const defaults = { memoryMb: 4096, maxProcesses: 1024, maxFileMb: 1024, maxOutputKb: 256 }

export interface Limits {
  readonly memoryBytes: number
  /** Threads count too, as they do for the kernel. */
  readonly processes: number
  readonly fileBytes: number
  readonly outputBytes: number
}

export const limitsOf = (options: Options): Limits => ({
  memoryBytes: Math.ceil((options.memoryMb ?? defaults.memoryMb) * MIB),
  processes: Math.ceil(options.maxProcesses ?? defaults.maxProcesses),
  fileBytes: Math.ceil((options.maxFileMb ?? defaults.maxFileMb) * MIB),
  outputBytes: Math.ceil((options.maxOutputKb ?? defaults.maxOutputKb) * 1024)
})
