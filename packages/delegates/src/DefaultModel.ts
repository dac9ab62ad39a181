/** Which model the embedded one is when none is named, for work whose results must all come from one. */
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { DEFAULT, display, FORMER, type Offer } from "./internal/local/reference.js"
import { findCached, firstOffered } from "./internal/local/weights.js"

const nameOf = (offer: Offer): Effect.Effect<string, never, FileSystem> =>
  Effect.gen(function* () {
    const cached = yield* findCached(offer)
    if (cached !== undefined) return display(cached.model)
    // A hub that cannot be reached is the first generation's to report.
    return yield* Effect.match(firstOffered(offer.choices), {
      onFailure: () => display(offer.choices[0]),
      onSuccess: ({ model }) => model
    })
  })

/** The name of the model that a first call would use. */
export const current: Effect.Effect<string, never, FileSystem> = nameOf(DEFAULT)

/** The default that goes on from work done with `model`. The first release's results name none. */
export const after = (model: unknown): Effect.Effect<string, never, FileSystem> => {
  if (model === undefined) return nameOf(FORMER)
  const same = [...DEFAULT.choices, ...FORMER.choices].map(display).find((name) => name === model)
  return same === undefined ? current : Effect.succeed(same)
}
