/** The processes of assets/python/jail/launcher.py. Starting one costs several jails, so one may serve many commands. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { createInterface, type Interface } from "node:readline"
import { fromJson } from "./Decode.js"
import { Seen } from "./internal/sandbox/observations.js"
import type { Running } from "./internal/sandbox/outcome.js"
import * as Python from "./internal/sandbox/python.js"
import type { Policy } from "./JailPolicy.js"
import { Tail } from "./Output.js"
import * as Tree from "./ProcessTree.js"
import type { VerifierError } from "./VerifierError.js"

interface Request {
  readonly policy: Policy
  readonly argv: ReadonlyArray<string>
  readonly env: Readonly<Record<string, string>>
  readonly split: boolean
}

const Report = Schema.Union(
  Schema.Struct({
    code: Schema.Int,
    stopped: Schema.NullOr(Schema.String),
    bytes: Schema.Int,
    seen: Schema.optional(Seen)
  }),
  Schema.Struct({ error: Schema.String })
)
type Report = typeof Report.Type
const decode = fromJson(Report)

/** Its `stdout` and `stderr` are those of its commands. */
interface Launcher extends Tree.Tree {
  readonly reports: Interface
  /** What the launcher itself has printed. */
  readonly complaints: () => string
  readonly close: Effect.Effect<void>
}

const start = (python: string): Effect.Effect<Launcher, VerifierError> =>
  Effect.gen(function* () {
    const scope = yield* Scope.make()
    const tree = yield* Tree.start({
      argv: Python.script(python, "launcher"),
      cwd: "/",
      env: Python.environment(),
      extraPipes: 3,
      stop: ({ stdin }) => stdin.end()
    }).pipe(Scope.extend(scope))
    const [input, stdout, stderr] = tree.pipes
    if (!input || !stdout || !stderr) return yield* Effect.dieMessage("The launcher has no pipes.")
    const complaints = new Tail(2000)
    for (const own of [tree.stdout, tree.stderr]) own.on("data", (chunk: Buffer) => complaints.add(chunk))
    const reports = createInterface({ input }).on("error", () => {})
    return {
      ...tree,
      stdout,
      stderr,
      reports,
      complaints: () => complaints.text(),
      close: Scope.close(scope, Exit.void)
    }
  })

const idle: Array<Launcher> = []
let keepers = 0

/** While any scope holds this, a launcher waits for another command. Each command still gets a new jail. */
export const keepWarm: Effect.Effect<void, never, Scope.Scope> = Effect.acquireRelease(
  Effect.sync(() => keepers++),
  () => Effect.forEach(--keepers === 0 ? idle.splice(0) : [], ({ close }) => close)
).pipe(Effect.asVoid)

const take = (python: string): Effect.Effect<Launcher, VerifierError> =>
  Effect.suspend(() => {
    const launcher = idle.pop()
    if (launcher === undefined) return start(python)
    // In a long wait, something may have killed it.
    return launcher.stdout.readable ? Effect.succeed(launcher) : Effect.zipRight(launcher.close, take(python))
  })

/** A command that a launcher has been given. */
export interface Launched extends Running, Pick<Launcher, "complaints"> {
  /** Undefined if the launcher died first. */
  readonly report: () => Report | undefined
}

/** Starts a command, which ends with the scope. Its launcher does too, unless the command ended by itself. */
export const launch = (python: string, request: Request): Effect.Effect<Launched, VerifierError, Scope.Scope> =>
  Effect.gen(function* () {
    const launcher = yield* take(python)
    const outputs = [launcher.stdout, launcher.stderr]
    const over = yield* Deferred.make<number>()
    let report: Report | undefined
    let received = 0
    let reusable = false

    const settle = (): void => {
      if (report === undefined || ("bytes" in report && received < report.bytes)) return
      // At the `process` level a command can reach its supervisor, so only the launcher's end shows that it is gone.
      reusable = "stopped" in report && report.stopped === null && request.policy.level !== "process"
      Deferred.unsafeDone(over, Effect.succeed(0))
    }
    const count = (chunk: Buffer): void => {
      received += chunk.length
      settle()
    }
    launcher.reports.once("line", (line) => {
      report = decode(line)
      settle()
    })
    for (const output of outputs) output.on("data", count)
    yield* Effect.addFinalizer(() => {
      if (!reusable || keepers === 0 || !launcher.stdin.writable) return launcher.close
      for (const output of outputs) output.removeAllListeners("data")
      return Effect.sync(() => idle.push(launcher))
    })
    launcher.stdin.write(`${JSON.stringify(request)}\n`)

    return {
      stdout: launcher.stdout,
      stderr: launcher.stderr,
      exit: Effect.raceFirst(Deferred.await(over), launcher.exit),
      kill: Effect.unless(launcher.kill, () => reusable),
      drained: Effect.unless(launcher.drained, () => reusable),
      report: () => report,
      complaints: launcher.complaints
    }
  }).pipe(Effect.uninterruptible)
