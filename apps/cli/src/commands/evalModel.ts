/** Names the default embedded model, so that a row says which made it and a resumed run keeps to it. */
import * as Results from "@coder/evals/Results"
import type * as Delegate from "@coder/jobs/Delegate"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { type Choice, inUse, isDefaultModel } from "../config/choice.js"

const isEmbedded = Schema.is(Schema.Struct({ type: Schema.Literal("local"), model: Schema.optional(Schema.String) }))

/** The delegates of the last scored row, in order. A file that cannot be read is the batch's to report. */
const delegatesIn = (out: string): Effect.Effect<ReadonlyArray<unknown>> =>
  Results.read(out).pipe(
    Stream.filter((row) => row.error === undefined),
    Stream.runLast,
    Effect.map(Option.match({ onNone: () => [], onSome: ({ setup }) => [setup["source"], setup["fusion"]].flat() })),
    Effect.orElseSucceed(() => [])
  )

/** `out` is the results file to go on from. */
export const namingDefaults =
  (out?: string) =>
  (choice: Choice): Effect.Effect<Choice, never, FileSystem> =>
    Effect.gen(function* () {
      if (!inUse(choice).some(isDefaultModel)) return choice
      const DefaultModel = yield* Effect.promise(() => import("@coder/delegates/DefaultModel"))
      const earlier = out === undefined ? [] : yield* delegatesIn(out)
      const named = (delegate: Delegate.Config, before: unknown): Effect.Effect<Delegate.Config, never, FileSystem> => {
        if (!isDefaultModel(delegate)) return Effect.succeed(delegate)
        const name = isEmbedded(before) ? DefaultModel.after(before.model) : DefaultModel.current
        return Effect.map(name, (model) => ({ ...delegate, model }))
      }
      return {
        main: yield* named(choice.main, earlier[0]),
        fusion: yield* Effect.forEach(choice.fusion, (one, at) => named(one, earlier[at + 1]))
      }
    })
