/** Names the default embedded model, so that a row says which made it and a run with another is refused. */
import type * as Delegate from "@coder/jobs/Delegate"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { type Choice, isDefaultModel } from "../config/choice.js"

const named = (delegate: Delegate.Config): Effect.Effect<Delegate.Config, never, FileSystem> =>
  isDefaultModel(delegate)
    ? Effect.promise(() => import("@coder/delegates/DefaultModel")).pipe(
        Effect.flatMap(({ current }) => current),
        Effect.map((model) => ({ ...delegate, model }))
      )
    : Effect.succeed(delegate)

export const namingDefaults = ({ main, fusion }: Choice): Effect.Effect<Choice, never, FileSystem> =>
  Effect.all({ main: named(main), fusion: Effect.forEach(fusion, named) })
