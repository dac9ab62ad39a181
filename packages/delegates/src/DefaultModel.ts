/** Which model the embedded one is when none is named, for work whose results must all come from one. */
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { DEFAULT, display } from "./internal/local/reference.js"
import { findCached, firstOffered } from "./internal/local/weights.js"

/** The name of the model that a first call would use. */
export const current: Effect.Effect<string, never, FileSystem> = Effect.gen(function* () {
  const cached = yield* findCached(DEFAULT)
  if (cached !== undefined) return display(cached.model)
  // A hub that cannot be reached is the first generation's to report.
  return yield* Effect.match(firstOffered(DEFAULT.choices), {
    onFailure: () => display(DEFAULT.choices[0]),
    onSuccess: ({ model }) => model
  })
})
