/** A warm worker, which keeps one confined child ready so that no candidate waits for a sandbox to be built. */
import * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type * as Sandbox from "../../../Sandbox.js"
import { VerifierError } from "../../../Verifier.js"
import * as Policy from "../../../internal/sandbox/policy.js"
import * as Trusted from "../../../internal/sandbox/trusted.js"
import * as Folder from "../../../internal/testing/folder.js"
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
}

const discard = ({ folder, child }: Forked): Effect.Effect<void, never, FileSystem.FileSystem> =>
  Effect.zipRight(child.stop, Folder.remove(folder))

const toProcess = ({ folder, child }: Forked): Process => ({
  folder,
  run: (timeout, onLine) =>
    Effect.gen(function* () {
      yield* child.run
      const timedOut = Option.isNone(yield* Effect.timeoutOption(child.answer, timeout))
      yield* child.stop
      const answer = yield* child.answer
      if ("error" in answer) {
        const message = `The sandbox could not confine pytest (${answer.error}). Run \`coder doctor\`.`
        return yield* new VerifierError({ reason: "runner", message })
      }
      for (const line of answer.report.split("\n")) onLine(line)
      return { exitCode: answer.code, timedOut, stopped: answer.stopped ?? undefined }
    })
})

/** Starts a worker that lasts for the scope. None if it does not come up: a cold run will then say why. */
export const start = (
  python: Interpreter,
  sandbox: Sandbox.Service
): Effect.Effect<Option.Option<Worker>, VerifierError, FileSystem.FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const { executable, readable, env } = python
    const argv = [executable, entryPoint(), "serve"]
    const connection = yield* Effect.flatMap(Trusted.start(sandbox, { argv, cwd: "/", env }), Connection.open)
    const policy = yield* Policy.make(sandbox, { argv, cwd: "/", writable: [], readable, env })
    const ready = yield* Effect.timeoutOption(connection.ready, "60 seconds")
    if (!Option.getOrElse(ready, () => false)) return Option.none()

    const fork = Effect.gen(function* () {
      const folder = yield* Folder.make
      const child = yield* connection.fork({ ...policy, cwd: folder, writable: [...policy.writable, folder] })
      return { folder, child }
    })

    let spare: Forked | undefined
    let closed = false
    const oneAtATime = Effect.unsafeMakeSemaphore(1).withPermits(1)
    const replenish = Effect.gen(function* () {
      if (!closed) spare ??= yield* fork
    }).pipe(oneAtATime, Effect.ignore, Effect.uninterruptible)
    const takeSpare = oneAtATime(
      Effect.sync(() => {
        const taken = spare
        spare = undefined
        return taken
      })
    )
    yield* Effect.addFinalizer(() => {
      closed = true
      return Effect.flatMap(takeSpare, (taken) => (taken === undefined ? Effect.void : discard(taken)))
    })

    const take = Effect.gen(function* () {
      const taken = yield* takeSpare
      if (taken === undefined) return yield* fork
      // In a long wait, something may have killed the child or cleared the temporary folder.
      if (taken.child.isAlive() && (yield* Effect.orElseSucceed(fs.exists(taken.folder), () => false))) return taken
      return yield* Effect.zipRight(discard(taken), fork)
    })
    const launch: Launch = Effect.map(Effect.acquireRelease(take, discard), (forked) => {
      const { folder, run } = toProcess(forked)
      const next = Effect.provideService(replenish, FileSystem.FileSystem, fs)
      return { folder, run: (timeout, onLine) => Effect.zipLeft(run(timeout, onLine), next, { concurrent: true }) }
    })
    return Option.some({ isAlive: connection.isAlive, launch })
  })
