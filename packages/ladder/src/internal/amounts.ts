/** What is spent, and what is left. */
import * as Duration from "effect/Duration"

/** US dollars for a million tokens. */
export interface Price {
  readonly input: number
  readonly output: number
  /** For input that the provider read from its cache. Default: `input`. */
  readonly cached?: number | undefined
  /** For input that the provider says it wrote to its cache. Default: 1.25 times `input`. */
  readonly cacheWrite?: number | undefined
}

/** The size of one call to a model. */
export interface Call {
  readonly inputTokens: number
  readonly outputTokens: number
  readonly price?: Price | undefined
}

/** What a call used. Leave out what the provider did not report. */
export interface Charge {
  readonly inputTokens?: number | undefined
  readonly outputTokens?: number | undefined
  /** The part of `inputTokens` that the provider read from its cache. */
  readonly cachedTokens?: number | undefined
  /** The part of `inputTokens` that it wrote to its cache. */
  readonly cacheWriteTokens?: number | undefined
  readonly price?: Price | undefined
  /** The cost, when the provider states it. It takes the place of `price`. */
  readonly costUsd?: number | undefined
  /** A guess, because the provider gave no count. It debits the caps but stays out of {@link Usage}. */
  readonly estimated?: boolean | undefined
}

/** The sum of what providers reported. Null means that none did. */
export interface Usage {
  readonly inputTokens: number | null
  readonly outputTokens: number | null
  readonly costUsd: number | null
}

/** What is left under this budget and all those above it. `Infinity` where there is no cap. */
export interface Remaining {
  readonly generations: number
  readonly tokens: number
  readonly costUsd: number
  readonly time: Duration.Duration
}
