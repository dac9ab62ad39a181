/** Interpreters and warm workers, shared between the calls that need the same one. */
import { once } from "@coder/host/Once"
import * as Sandbox from "@coder/host/Sandbox"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as RcMap from "effect/RcMap"
import type * as Scope from "effect/Scope"
import * as ScopedRef from "effect/ScopedRef"
import type { VerifierError } from "../../../Verifier.js"
import * as Interpreter from "./interpreter.js"
import * as Launch from "./launch.js"
import * as Worker from "./worker.js"

type Using<A, R = never> = Effect.Effect<A, VerifierError, FileSystem | R>

/** Gives a live worker, which it starts on first use and again when it has died. None when one cannot start. */
const makeSupervisor = Effect.gen(function* () {
  const current = yield* ScopedRef.make((): Option.Option<Worker.Worker> | undefined => undefined)
  const lock = yield* Effect.makeSemaphore(1)
  const currentOr = (start: Effect.Effect<Option.Option<Worker.Worker>, VerifierError>) =>
    Effect.flatMap(current, (known) =>
      known === undefined || Option.exists(known, (worker) => !worker.isAlive()) ? start : Effect.succeed(known)
    )
  return (python: Interpreter.Interpreter, sandbox: Sandbox.Service) => {
    const start = Effect.gen(function* () {
      yield* ScopedRef.set(current, Effect.interruptible(Worker.start(python, sandbox)))
      return (yield* current) ?? Option.none()
    })
    return currentOr(lock.withPermits(1)(currentOr(start)))
  }
})

/** Choosing a level starts processes, as asking an interpreter does, so the two overlap. Nothing is installed without one. */
const find = (choice: Interpreter.Choice): Using<Interpreter.Interpreter> =>
  Effect.gen(function* () {
    const isolation = (yield* Sandbox.Sandbox).isolation
    const facts = yield* Effect.zipRight(isolation, Effect.exit(Interpreter.describe(choice)), { concurrent: true })
    return yield* Effect.flatMap(facts, Interpreter.resolve)
  })

export interface Pool {
  readonly interpreter: (choice: Interpreter.Choice) => Using<Interpreter.Interpreter>
  /** A way to start processes under the current sandbox, good for the scope. */
  readonly launcher: (python: Interpreter.Interpreter, warm: boolean) => Using<Launch.Launch, Scope.Scope>
}

/** A worker lasts while any caller's scope holds it, and then for `idleTimeToLive`. */
export const make = (idleTimeToLive?: Duration.DurationInput): Effect.Effect<Pool, never, Scope.Scope> =>
  Effect.map(RcMap.make({ lookup: (_key: string) => makeSupervisor, idleTimeToLive }), (supervisors) => {
    const interpreters = new Map<string, Using<Interpreter.Interpreter>>()
    const interpreter = (choice: Interpreter.Choice): Using<Interpreter.Interpreter> =>
      Effect.flatMap(Interpreter.key(choice), (key) => {
        const resolve = interpreters.get(key) ?? once(find(choice))
        interpreters.set(key, resolve)
        return resolve
      })

    return {
      interpreter,
      launcher: (python, warm) =>
        Effect.gen(function* () {
          const sandbox = yield* Sandbox.Sandbox
          const level = yield* sandbox.isolation
          const cold = Launch.cold(python, sandbox)
          // Only Linux enforces the memory limit of a worker's children. Elsewhere a cold run is watched instead.
          if (!warm || !python.canFork || process.platform !== "linux") return cold

          const supervisor = yield* RcMap.get(supervisors, JSON.stringify([python, level, sandbox.options]))
          // Started here, so that a candidate's time limit does not pay for it.
          yield* supervisor(python, sandbox)
          return Effect.flatMap(supervisor(python, sandbox), (worker) =>
            Option.isSome(worker) ? worker.value.launch : cold
          )
        })
    }
  })

/** The pool of `Pytest.layer`. */
export class Shared extends Context.Reference<Shared>()("@coder/verifier/Pytest/Pool", {
  defaultValue: (): Pool | undefined => undefined
}) {}
