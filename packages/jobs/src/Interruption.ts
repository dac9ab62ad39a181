/** What a search had spent when it was interrupted, since its own result is then lost. */
import type { Attempt } from "@coder/ladder/Attempt"
import { type Event, Progress } from "@coder/ladder/Progress"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { attemptReport, byDelegate, failureReport, type SearchReport, totalUsage } from "./Reports.js"

/** Runs a job of one search. `keep` hears of an interruption, if a generation had started. */
export const reporting = <A, E, R>(
  job: Effect.Effect<A, E, R>,
  keep: (report: SearchReport) => Effect.Effect<void>
): Effect.Effect<A, E, R> =>
  Effect.gen(function* () {
    const around = yield* Progress
    const started = yield* Clock.currentTimeMillis
    const latest = new Map<number, Attempt<unknown>>()
    const report = (event: Event) =>
      Effect.suspend(() => {
        latest.set(event.attempt.id, event.attempt)
        return around.report(event)
      })
    const interrupted = Effect.flatMap(Clock.currentTimeMillis, (now) => {
      const attempts = [...latest.values()].filter(({ error }) => error?.reason !== "exhausted")
      if (attempts.length === 0) return Effect.void
      const candidates = attempts.filter(({ candidate }) => candidate !== undefined).length
      return keep({
        ...failureReport({ kind: "interrupted", message: "interrupted" }, { generations: attempts.length, candidates }),
        usage: totalUsage(attempts),
        by_delegate: byDelegate(attempts),
        attempts: attempts.map(attemptReport),
        elapsed_ms: now - started
      })
    })
    return yield* Effect.onInterrupt(Effect.provideService(job, Progress, { report }), () => interrupted)
  })
