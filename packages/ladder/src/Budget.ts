/** Hard caps on what a search may spend: generations, tokens, money and time. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { Call, Charge, Remaining, Usage } from "./internal/amounts.js"
import * as Ledger from "./internal/ledger.js"

export { type Price, type Call, type Charge, type Usage, type Remaining } from "./internal/amounts.js"

/** The caps of a budget. One that is left out does not limit. */
export interface Limits {
  readonly generations?: number | undefined
  /** Input and output together. */
  readonly tokens?: number | undefined
  /** Counts only calls whose model has a price. */
  readonly costUsd?: number | undefined
  /** From the moment the layer is built. */
  readonly time?: Duration.DurationInput | undefined
}

/** The operations of a budget. Get one from {@link layer}. */
export interface Service {
  /** Atomically grants between 0 and `generations`. Grants none once any cap is reached. */
  readonly reserve: (generations: number) => Effect.Effect<number>
  /**
   * Sets tokens and money aside for one call until the scope closes, so that calls at once cannot overspend together.
   * Gives the number of output tokens that the call may ask for: 0 if even its input is too dear.
   */
  readonly hold: (call: Call) => Effect.Effect<number, never, Scope.Scope>
  readonly charge: (charge: Charge) => Effect.Effect<void>
  readonly remaining: Effect.Effect<Remaining>
  readonly usage: Effect.Effect<Usage>
  /** A budget with its own caps and usage, whose spending also debits this one. */
  readonly nest: (limits: Limits) => Effect.Effect<Service>
}

/** The budget that a search spends. Inside a proposer it is that generation's own, nested in the search's. */
export class Budget extends Context.Tag("@coder/ladder/Budget")<Budget, Service>() {}

const open = (limits: Limits, above: ReadonlyArray<Ledger.Ledger>): Effect.Effect<Service> =>
  Effect.gen(function* () {
    const own = yield* Ledger.make({
      generations: Math.floor(limits.generations ?? Infinity),
      tokens: limits.tokens ?? Infinity,
      costUsd: limits.costUsd ?? Infinity,
      deadline: (yield* Clock.currentTimeMillis) + Duration.toMillis(limits.time ?? Duration.infinity)
    })
    const chain = [own, ...above]
    return {
      reserve: (generations) => Ledger.reserve(chain, generations),
      hold: (call) => Ledger.hold(chain, call),
      charge: (charge) => Ledger.charge(chain, charge),
      remaining: Ledger.remaining(chain),
      usage: Ledger.usage(own),
      nest: (inner) => open(inner, chain)
    }
  })

/**
 * Caps everything beneath it. Provided inside another budget, it also debits that one, so each job of a batch can have
 * its own cap under a shared total.
 *
 * @example Budget.layer({ generations: 6, costUsd: 0.05, time: "5 minutes" })
 */
export const layer = (limits: Limits): Layer.Layer<Budget> =>
  Layer.effect(
    Budget,
    Effect.flatMap(
      Effect.serviceOption(Budget),
      Option.match({ onNone: () => open(limits, []), onSome: (parent) => parent.nest(limits) })
    )
  )

/** Usage as the attributes of a span, under OpenTelemetry's names for generative AI where it has them. */
export const spanAttributes = ({ inputTokens, outputTokens, costUsd }: Usage): Record<string, number> => ({
  ...(inputTokens !== null && { "gen_ai.usage.input_tokens": inputTokens }),
  ...(outputTokens !== null && { "gen_ai.usage.output_tokens": outputTokens }),
  ...(costUsd !== null && { "coder.cost_usd": costUsd })
})
