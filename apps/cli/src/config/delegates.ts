/** Turns chosen delegates into models and agents that jobs can share. */
import * as Delegate from "@coder/jobs/Delegate"
import type { JobError } from "@coder/jobs/JobError"
import { typeOf } from "@coder/jobs/unstable/DelegateTypes"
import * as Errors from "@coder/jobs/unstable/Errors"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { SharedFlags } from "../flags.js"
import { transferView } from "../render/progress.js"
import { Screen } from "../render/screen.js"
import { type Choice, choose } from "./choice.js"
import type { Settings } from "./settings.js"

/** A cap on money that could not count an endpoint's calls would be no cap. */
export const requirePrices = ({ main, fusion }: Choice): Effect.Effect<void, JobError> => {
  const unpriced = [main, fusion].find((one) => one !== undefined && typeOf(one).needsPrice && one.price === undefined)
  if (unpriced === undefined) return Effect.void
  return Errors.config(
    `a cap on money needs the price of ${unpriced.name}. Give its delegate \`price: { input, output }\` in US dollars for a million tokens, or cap tokens.`
  )
}

/** Chooses the run's delegates and says which they are. Nothing is started or sent until a job asks. */
export const open = (
  flags: SharedFlags,
  settings: Settings
): Effect.Effect<Delegate.Delegates & { readonly choice: Choice }, JobError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const choice = yield* choose(flags, settings.file)
    const { main, fusion } = choice
    if (settings.search.maxCostUsd !== undefined) yield* requirePrices(choice)
    const chosen = [main, fusion].filter((one) => one !== undefined)
    yield* Effect.logInfo(`Using ${chosen.map((one) => typeOf(one).describe(one)).join(", then ")}.`)
    const options = { onProgress: transferView(yield* Screen) }
    return {
      choice,
      model: yield* Delegate.open(main, options),
      fusion: fusion && (yield* Delegate.open(fusion, options))
    }
  })
