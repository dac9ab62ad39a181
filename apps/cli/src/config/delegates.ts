/** Turns chosen delegates into models and agents that jobs can share. */
import * as Delegate from "@coder/jobs/Delegate"
import { isModel, typeOf } from "@coder/jobs/DelegateTypes"
import * as Errors from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import * as Search from "@coder/jobs/Search"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { SharedFlags } from "../flags.js"
import { activityView, transferView } from "../render/progress.js"
import { Screen } from "../render/screen.js"
import { confirm, terminal } from "../terminal.js"
import { type Choice, choose, inUse, UNCHOSEN } from "./choice.js"
import type { Settings } from "./settings.js"

/** A cap on money that could not count an endpoint's calls would be no cap. */
export const requirePrices = (choice: Choice): Effect.Effect<void, JobError> => {
  const unpriced = inUse(choice).find((one) => typeOf(one).needsPrice && !("price" in one && one.price))
  if (unpriced === undefined) return Effect.void
  return Errors.config(
    `a cap on money needs the price of ${unpriced.name}. Give its delegate \`price: { input, output }\` in US dollars for a million tokens, or cap tokens.`
  )
}

/** The budget is hard, so it never grows to fit a cascade. */
const warnOfUnreached = ({ fusion }: Choice, search: Search.Settings): Effect.Effect<void> => {
  const unreached = fusion.find((_, before) => Search.budgetFor(search, before) >= search.budget)
  if (unreached === undefined || search.fusionK === 0) return Effect.void
  const enough = Search.budgetFor(search, fusion.length)
  return Effect.logWarning(
    `a budget of ${search.budget} can run out before ${unreached.name} is tried. --budget ${enough} gives every delegate its turn.`
  )
}

const ELSEWHERE = "For a stronger model, name an endpoint with --url URL --model NAME."

/** Nobody expects gigabytes from a default. Naming the embedded model is consent, and off a terminal nobody can be asked. */
const askBeforeDownload = (
  embedded: Delegate.Config,
  taskFile: string | undefined
): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    const user = terminal(taskFile)
    if (Option.isNone(user)) return
    const Local = yield* Effect.promise(() => import("@coder/delegates/Local"))
    const model = embedded.type === "local" ? embedded.model : undefined
    // A hub that cannot be reached is the first generation's to report.
    const download = yield* Effect.orElseSucceed(Local.pendingDownload({ model }), () => undefined)
    if (download === undefined) return
    const size = `${(download.bytes / 1e9).toFixed(1)} GB`
    const question = `No model is configured. The embedded one, ${download.model}, is a download of ${size}.\n${ELSEWHERE}\nDownload it?`
    if (yield* confirm(user.value, question)) return
    return yield* Errors.config(`nothing was downloaded. ${ELSEWHERE} --delegate local downloads without asking.`)
  })

export interface Opened extends Delegate.Delegates {
  readonly choice: Choice
  /** The choice before it was settled. */
  readonly given: Choice
}

/** Chooses the run's delegates and says which they are. Nothing is started or sent until a job asks. */
export const open = (
  flags: SharedFlags & { readonly taskFile?: string | undefined },
  settings: Settings,
  settle: (choice: Choice) => Effect.Effect<Choice, never, FileSystem> = Effect.succeed,
  chosen: Effect.Effect<Choice, JobError, FileSystem> = choose(flags, settings.file)
): Effect.Effect<Opened, JobError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const given = yield* chosen
    if (settings.search.maxCostUsd !== undefined) yield* requirePrices(given)
    const choice = yield* settle(given)
    const { main, fusion } = choice
    if (given.main === UNCHOSEN) yield* askBeforeDownload(main, flags.taskFile)
    yield* Effect.logInfo(
      `Using ${inUse(choice)
        .map((one) => typeOf(one).describe(one))
        .join(", then ")}.`
    )
    yield* warnOfUnreached(choice, settings.search)
    const options = { onProgress: transferView(yield* Screen), onActivity: activityView(yield* Screen) }
    return {
      choice,
      given,
      model: yield* Delegate.open(main, options),
      fusion: yield* Effect.forEach(fusion, (one) => Delegate.open(one, options))
    }
  })

/** Refuses delegates that a batch could not hold to a cap on money, or could not record. */
export const ensure = (
  delegates: Opened,
  needs: { readonly prices: boolean; readonly replies: boolean }
): Effect.Effect<void, JobError> =>
  Effect.gen(function* () {
    if (needs.prices) yield* requirePrices(delegates.choice)
    if (needs.replies && ![delegates.model, ...Search.stronger(delegates)].every(isModel)) {
      return yield* Errors.usage("--record keeps a model's replies, and an agent has none. Leave it out.")
    }
  })
