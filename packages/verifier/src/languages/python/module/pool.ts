/** Interpreters and warm workers, shared between the calls that need the same one. */
import type * as FileSystem from "@effect/platform/FileSystem"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import * as Sandbox from "../../../Sandbox.js"
import type { VerifierError } from "../../../Verifier.js"
import * as Interpreter from "./interpreter.js"
import * as Launch from "./launch.js"
import * as Worker from "./worker.js"

type Using<A, R = never> = Effect.Effect<A, VerifierError, FileSystem.FileSystem | R>

/** The place of one worker, which is filled on first use and again when the worker has died. */
interface Slot {
  users: number
  /** None when a worker cannot start. */
  readonly worker: Using<Option.Option<Worker.Worker>>
  readonly close: Effect.Effect<void>
}

const makeSlot = (python: Interpreter.Interpreter, sandbox: Sandbox.Service): Slot => {
  let scope: Scope.CloseableScope | undefined
  let current: Option.Option<Worker.Worker> | undefined

  const close = Effect.suspend(() => {
    const closing = scope
    scope = current = undefined
    return closing === undefined ? Effect.void : Scope.close(closing, Exit.void)
  }).pipe(Effect.uninterruptible)

  const worker = Effect.gen(function* () {
    if (current !== undefined && !Option.exists(current, (each) => !each.isAlive())) return current
    yield* close
    scope = yield* Scope.make()
    current = yield* Scope.extend(Worker.start(python, sandbox), scope)
    return current
  })
  return { users: 0, close, worker: Effect.unsafeMakeSemaphore(1).withPermits(1)(worker) }
}

export interface Pool {
  /** A way to start processes under the current sandbox, good for the scope. */
  readonly launcher: (
    options: Interpreter.Choice & { readonly warm?: boolean | undefined }
  ) => Using<Launch.Launch, Scope.Scope>
}

/** A worker lasts while any caller's scope holds it, and for `lifetime` if that is given. */
export const make = (lifetime?: Scope.Scope): Pool => {
  const interpreters = new Map<string, Interpreter.Interpreter>()
  const slots = new Map<string, Slot>()
  const resolving = Effect.unsafeMakeSemaphore(1)

  const interpreter = (choice: Interpreter.Choice): Using<Interpreter.Interpreter> => {
    const key = Interpreter.key(choice)
    const resolve = Effect.gen(function* () {
      const python = interpreters.get(key) ?? (yield* Interpreter.resolve(choice))
      interpreters.set(key, python)
      return python
    })
    return interpreters.has(key) ? resolve : resolving.withPermits(1)(resolve)
  }

  const hold = (key: string, create: () => Slot): Effect.Effect<Slot, never, Scope.Scope> =>
    Effect.acquireRelease(
      Effect.sync(() => {
        const slot = slots.get(key) ?? create()
        slots.set(key, slot)
        slot.users++
        return slot
      }),
      (slot) => {
        if (--slot.users > 0) return Effect.void
        slots.delete(key)
        return slot.close
      }
    )

  return {
    launcher: (options) =>
      Effect.gen(function* () {
        const sandbox = yield* Sandbox.Sandbox
        const [python, level] = yield* Effect.all([interpreter(options), sandbox.isolation], { concurrency: 2 })
        const cold = Launch.cold(python, sandbox)
        if (options.warm === false || !python.canFork) return cold

        const key = JSON.stringify([python, level, sandbox.options])
        const held = hold(key, () => makeSlot(python, sandbox))
        if (lifetime !== undefined && !slots.has(key)) yield* Scope.extend(held, lifetime)
        const slot = yield* held
        // Started here, so that a candidate's time limit does not pay for it.
        yield* slot.worker
        return Effect.flatMap(slot.worker, (worker) => (Option.isSome(worker) ? worker.value.launch : cold))
      })
  }
}

/** The pool of `Pytest.layer`. */
export class Shared extends Context.Reference<Shared>()("@coder/verifier/Pytest/Pool", {
  defaultValue: (): Pool | undefined => undefined
}) {}
