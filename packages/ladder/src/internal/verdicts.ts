/** Verifies each different candidate once. */
import type { Verdict } from "@coder/verifier/Verdict"
import type { Verifier, VerifierError } from "@coder/verifier/Verifier"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { ParentSpan } from "effect/Tracer"

export interface Judgement {
  readonly verdict: Verdict
  readonly repeat: boolean
}

export type Judge<C> = (candidate: C) => Effect.Effect<Judgement, VerifierError>

export const statusOf = ({ passed, needsReview }: Verdict): string =>
  passed ? "passed" : needsReview === true ? "needs-review" : "failed"

interface Slot {
  /** Makes an equal candidate wait for the run under way, and take over if that run is cancelled. */
  readonly turn: Effect.Semaphore
  verdict?: Verdict
}

/** The services in force, to provide again elsewhere. Not the span, or all that ran there would be its child. */
export const servicesOf = <R>(): Effect.Effect<Context.Context<R>, never, R> =>
  Effect.map(Effect.context<R>(), (context) => Context.omit(ParentSpan)(context) as Context.Context<R>)

export const traced = <E, R>(verdict: Effect.Effect<Verdict, E, R>): Effect.Effect<Verdict, E, R> =>
  verdict.pipe(
    Effect.tap(({ passed, tests }) =>
      Effect.annotateCurrentSpan({
        "coder.passed": passed,
        "coder.tests.passed": tests.passed,
        "coder.tests.failed": tests.failed
      })
    ),
    Effect.withSpan("coder.verdict")
  )

export const make = <C, R>(verifier: Verifier<C, R>): Effect.Effect<Judge<C>, never, R> =>
  Effect.map(servicesOf<R>(), (context) => {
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
            slot.verdict = yield* traced(verifier.verify(candidate))
            return { verdict: slot.verdict, repeat: false }
          })
        )
      }).pipe(Effect.provide(context))
  })
