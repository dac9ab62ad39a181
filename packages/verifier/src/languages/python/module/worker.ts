/** A warm worker, which keeps one confined child ready so that no candidate waits for a sandbox to be built. */
import { lstat, temporaryFolder } from "@coder/host/Disk"
import * as Policy from "@coder/host/JailPolicy"
import { lazy } from "@coder/host/Lazy"
import type * as Sandbox from "@coder/host/Sandbox"
import * as Trusted from "@coder/host/Trusted"
import { runnerError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import * as SynchronizedRef from "effect/SynchronizedRef"
import { availableParallelism } from "node:os"
import * as Connection from "./connection.js"
import type { Interpreter } from "./interpreter.js"
import { entryPoint, type Launch, type Process } from "./launch.js"

export interface Worker {
  readonly isAlive: () => boolean
  readonly launch: Launch
}

interface Forked {
  readonly folder: string
  readonly child: Connection.Child
  /** Stops the child and removes its folder. */
  readonly discard: Effect.Effect<void>
}

/** `meanwhile` is done while the child runs. */
const toProcess = ({ folder, child }: Forked, meanwhile: Effect.Effect<void>): Process => ({
  folder,
  run: (timeout, onLine) =>
    Effect.gen(function* () {
      yield* child.run
      yield* meanwhile
      const timedOut = Option.isNone(yield* Effect.timeoutOption(child.answer, timeout))
      yield* child.stop
      const answer = yield* child.answer
      if ("error" in answer) {
        const message = `The sandbox could not confine pytest (${answer.error}). Run \`coder doctor\`.`
        return yield* runnerError(message)
      }
      for (const line of answer.report.split("\n")) onLine(line)
      return { exitCode: answer.code, timedOut, stopped: answer.stopped ?? undefined }
    })
})

const BUSY_FOR_MS = 1000
const cores = lazy(availableParallelism)

/** Of all workers together, since they share the cores. */
const load = { inUse: 0, busyUntil: 0 }

/** A batch leaves short gaps between its processes, and those are no idle time. */
const count = (change: 1 | -1): void => {
  if (Math.max(load.inUse, load.inUse + change) >= cores()) load.busyUntil = performance.now() + BUSY_FOR_MS
  load.inUse += change
}

const hasIdleCore = (): boolean => load.inUse < cores() && performance.now() >= load.busyUntil

/** Starts a worker that lasts for the scope. None if it does not come up: a cold run will then say why. */
export const start = (
  python: Interpreter,
  sandbox: Sandbox.Service
): Effect.Effect<Option.Option<Worker>, VerifierError, Scope.Scope> =>
  Effect.gen(function* () {
    // A forked child confines itself with our jail, which has no such level.
    if ((yield* sandbox.isolation) === "seatbelt") return Option.none()
    const { executable, readable, env } = python
    const argv = [executable, entryPoint(), "serve", Trusted.jailPath()]
    const connection = yield* Effect.flatMap(Trusted.start(sandbox, { argv, cwd: "/", env }), Connection.open)
    const policy = yield* Policy.make(sandbox, { argv, cwd: "/", writable: [], readable, env })
    const ready = yield* Effect.timeoutOption(connection.ready, "60 seconds")
    if (!Option.getOrElse(ready, () => false)) return Option.none()

    const fork: Effect.Effect<Forked, VerifierError> = Effect.gen(function* () {
      const scope = yield* Scope.make()
      const folder = yield* Scope.extend(temporaryFolder("pytest"), scope)
      // Warming up adds work, so it pays only on a core that would be idle.
      const child = yield* connection.fork(
        { ...policy, cwd: folder, writable: [...policy.writable, folder] },
        hasIdleCore()
      )
      return { folder, child, discard: Effect.zipRight(child.stop, Scope.close(scope, Exit.void)) }
    })

    const spare = yield* SynchronizedRef.make<Forked | undefined>(undefined)
    const takeSpare = SynchronizedRef.getAndSet(spare, undefined)
    const replenish = SynchronizedRef.updateEffect(spare, (ready) => (ready ? Effect.succeed(ready) : fork))
    let closed = false
    yield* Effect.addFinalizer(() => {
      closed = true
      return Effect.flatMap(takeSpare, (taken) => taken?.discard ?? Effect.void)
    })

    const take = Effect.flatMap(takeSpare, (taken) => {
      if (taken === undefined) return fork
      // In a long wait, something may have killed the child or cleared the temporary folder.
      return taken.child.isAlive() && lstat(taken.folder) ? Effect.succeed(taken) : Effect.zipRight(taken.discard, fork)
    })
    const next = Effect.uninterruptible(Effect.ignore(Effect.when(replenish, () => !closed)))
    const launch: Launch = Effect.acquireRelease(
      Effect.tap(take, () => count(1)),
      ({ discard }) => Effect.andThen(discard, () => count(-1))
    ).pipe(Effect.map((forked) => toProcess(forked, next)))
    return Option.some({ isAlive: connection.isAlive, launch })
  })
