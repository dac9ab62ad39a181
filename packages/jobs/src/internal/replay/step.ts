/** What a job has paid for, as plain data, and what a list of it says about each generation. Pure. */
import * as Schema from "effect/Schema"

const maybe = Schema.optional
const Opaque = maybe(Schema.Record({ key: Schema.String, value: Schema.Unknown }))
const Count = maybe(Schema.Number)

export const ToolCall = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  arguments: Schema.String,
  opaque: Opaque
})

export const Reply = Schema.Struct({
  text: Schema.String,
  reasoning: maybe(Schema.String),
  toolCalls: maybe(Schema.Array(ToolCall)),
  opaque: Opaque,
  truncated: maybe(Schema.Boolean),
  usage: maybe(
    Schema.Struct({
      inputTokens: Schema.Number,
      outputTokens: Schema.Number,
      cachedTokens: Count,
      cacheWriteTokens: Count,
      costUsd: Count
    })
  )
})

const Charge = Schema.Struct({
  inputTokens: Count,
  outputTokens: Count,
  cachedTokens: Count,
  cacheWriteTokens: Count,
  price: maybe(Schema.Struct({ input: Schema.Number, output: Schema.Number, cached: Count, cacheWrite: Count })),
  costUsd: Count,
  estimated: maybe(Schema.Boolean)
})

const Change = Schema.Struct({
  path: Schema.String,
  status: Schema.Literal("added", "modified", "deleted"),
  oldMode: Schema.NullOr(Schema.String),
  newMode: Schema.NullOr(Schema.String),
  linesAdded: Schema.Number,
  linesRemoved: Schema.Number,
  binary: Schema.Boolean
})

export const Candidate = Schema.Union(
  Schema.String,
  Schema.Struct({ diff: Schema.String, changes: Schema.Array(Change) })
)
export type Candidate = typeof Candidate.Type

/** Where a generation stands in its job. Prompts differ from run to run, and this does not. */
export const Place = Schema.Struct({
  /** `tests 1`, `code 1`, `code 2`: what the search was for, and how many such had begun. */
  search: Schema.String,
  attempt: Schema.Int,
  rung: Schema.String,
  parent: Schema.NullOr(Schema.Int),
  delegate: Schema.String
})
export type Place = typeof Place.Type

const Figure = Schema.NullOr(Schema.Number)
export const Usage = Schema.Struct({ inputTokens: Figure, outputTokens: Figure, costUsd: Figure })

/** A secret was taken out of it, so its text is fit to show but not to use. */
export const masked = maybe(Schema.Boolean)

const paid = {
  ...Place.fields,
  masked,
  /** What the generation was charged since its last step. */
  charges: Schema.Array(Charge),
  /** What it has used in all. */
  usage: Usage
}

const Answered = Schema.Struct({
  kind: Schema.Literal("reply"),
  ...paid,
  /** How many replies the generation had before this one. */
  turn: Schema.NonNegativeInt,
  /** Whether the model was offered tools. */
  tools: Schema.Boolean,
  reply: Reply
})
export type Answered = typeof Answered.Type

const Ended = Schema.Struct({
  kind: Schema.Literal("end"),
  ...paid,
  outcome: Schema.Union(
    Schema.Struct({ candidate: Candidate }),
    Schema.Struct({ reason: Schema.String, message: Schema.String })
  )
})
export type Outcome = (typeof Ended.Type)["outcome"]

const Passed = Schema.Struct({ kind: Schema.Literal("passed"), search: Schema.String })

export const Step = Schema.Union(Answered, Ended, Passed)
export type Step = typeof Step.Type

export const CANCELLED = "cancelled"

export interface Generation extends Place {
  readonly charges: ReadonlyArray<typeof Charge.Type>
  readonly replies: ReadonlyArray<Answered>
  /** Undefined if it has yet to be finished. */
  readonly outcome: Outcome | undefined
}

export const isAnswer = (outcome: Outcome | undefined): boolean =>
  outcome !== undefined && ("candidate" in outcome || ["unusable", "contradiction"].includes(outcome.reason))

const outcomeOf = ({ outcome, masked: isMasked }: typeof Ended.Type): Outcome =>
  isMasked === true && "candidate" in outcome
    ? { reason: "unusable", message: "it held the value of a secret, so the record lacks it" }
    : outcome

/**
 * The generations of one search, by their ids. One that ended with no answer is to be made again, unless the search
 * had left it behind.
 */
export const generations = (steps: ReadonlyArray<Step>, search: string): ReadonlyMap<number, Generation> => {
  const own = steps.filter((step) => step.search === search)
  const found = new Map<number, Generation>()
  for (const step of own) {
    if (step.kind === "passed") continue
    const { attempt, rung, parent, delegate } = step
    const before = found.get(attempt)
    const kept = before?.delegate === delegate && before.parent === parent ? before.replies : []
    found.set(attempt, {
      search,
      attempt,
      rung,
      parent,
      delegate,
      charges: [...(before?.charges ?? []), ...step.charges],
      replies: step.kind === "reply" ? [...kept.slice(0, step.turn), step] : kept,
      outcome: step.kind === "end" ? outcomeOf(step) : undefined
    })
  }
  if (own.some(({ kind }) => kind === "passed")) return found
  const last = Math.max(0, ...[...found.values()].map(({ attempt, outcome }) => (isAnswer(outcome) ? attempt : 0)))
  for (const [id, generation] of found) {
    const { outcome } = generation
    if (outcome === undefined || "candidate" in outcome || isAnswer(outcome)) continue
    if (outcome.reason === CANCELLED || id > last) found.set(id, { ...generation, outcome: undefined })
  }
  return found
}

/** How many generations the steps hold finished. */
export const finished = (steps: ReadonlyArray<Step>): number =>
  [...new Set(steps.map(({ search }) => search))]
    .flatMap((search) => [...generations(steps, search).values()])
    .filter(({ outcome }) => outcome !== undefined).length

/** The same steps for a replay, without the replies of generations that have their answer. */
export const compact = (steps: ReadonlyArray<Step>): ReadonlyArray<Step> => {
  const key = ({ search, attempt }: Place) => `${search} ${attempt}`
  const done = new Set(steps.flatMap((step) => (step.kind === "end" && isAnswer(step.outcome) ? [key(step)] : [])))
  return steps.map((step) => (step.kind === "reply" && done.has(key(step)) ? { ...step, reply: { text: "" } } : step))
}
