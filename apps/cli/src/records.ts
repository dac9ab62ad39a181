/** The flags `--resume` and `--no-record`. */
import * as Records from "@coder/jobs/Records"
import * as Effect from "effect/Effect"
import { Spent } from "./render/spent.js"

/** Has the job inside keep a record, or go on from one. */
export const recording =
  ({ record, resume }: { readonly record: boolean; readonly resume?: string | undefined }) =>
  <A, E, R>(job: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.flatMap(Spent, (spent) => {
      const onStart = (id: string) => Effect.sync(() => void (spent.runId = id))
      return record ? Effect.provide(job, Records.layer({ resume, onStart })) : job
    })
