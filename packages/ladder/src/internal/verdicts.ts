/** Verifies each different candidate once. */
import type { Verdict } from "@coder/verifier/Verdict"
import type { Verifier, VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"

export interface Judgement {
  readonly verdict: Verdict
  readonly repeat: boolean
}

export type Judge<C> = (candidate: C) => Effect.Effect<Judgement, VerifierError>

interface Slot {
  /** Makes an equal candidate wait for the run under way, and take over if that run is cancelled. */
  readonly turn: Effect.Semaphore
  verdict?: Verdict
}

export const make = <C, R>(verifier: Verifier<C, R>): Effect.Effect<Judge<C>, never, R> =>
  Effect.map(Effect.context<R>(), (context) => {
    const fingerprint = verifier.fingerprint ?? ((candidate: C) => JSON.stringify(candidate))
    const slots = new Map<string, Slot>()
    return (candidate) =>
      Effect.suspend(() => {
        const key = fingerprint(candidate)
        const slot = slots.get(key) ?? { turn: Effect.unsafeMakeSemaphore(1) }
        slots.set(key, slot)
        return slot.turn.withPermits(1)(
          Effect.gen(function* () {
            if (slot.verdict !== undefined) return { verdict: slot.verdict, repeat: true }
            slot.verdict = yield* verifier.verify(candidate).pipe(Effect.withSpan("coder.verify"))
            return { verdict: slot.verdict, repeat: false }
          })
        )
      }).pipe(Effect.provide(context))
  })
