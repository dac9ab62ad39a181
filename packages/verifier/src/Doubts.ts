/** What coder doubts of green checks, and what that does to a verdict. Nothing that it doubts is a pass. */
import { digest } from "@coder/host/Text"
import { describe } from "@coder/syntax/Concerns"
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Concern, Failure, ReviewItem, Verdict } from "./Verdict.js"

/** The ids of the items that the user has accepted. Nothing inside a change can set them. */
export class Accepted extends Context.Reference<Accepted>()("@coder/verifier/Accepted", {
  defaultValue: (): ReadonlySet<string> => new Set()
}) {}

/** Shows items to the user, and gives the ids that they accept. By default there is nobody to ask. */
export class Asker extends Context.Reference<Asker>()("@coder/verifier/Asker", {
  defaultValue: (): ((items: ReadonlyArray<ReviewItem>) => Effect.Effect<ReadonlyArray<string>>) => () =>
    Effect.succeed([])
}) {}

/** Runs `effect` with these ids accepted too. */
export const accepting =
  (ids: ReadonlyArray<string>) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.flatMap(Accepted, (known) => Effect.provideService(effect, Accepted, new Set([...known, ...ids])))

/**
 * Gives an item its id, which stays when lines shift and lapses when what is shown changes. The message of an item with
 * two forms may quote a run, so it is left out. `content` is more that the id should stand for.
 */
export const item = (fields: Omit<ReviewItem, "id">, content = ""): ReviewItem => {
  const { kind, file, message, before, after } = fields
  const shown = before === undefined && after === undefined ? [kind, message] : [before, after]
  return { id: digest(JSON.stringify([file, ...shown, content]), 12), ...fields }
}

/** Honest code often has these, so they are only reported. */
const MERE_CONCERNS = new Set(["catch-all", "suppression", "silenced-file", "runner-config", "not-read"])

/** The concerns that need a person. `sourceOf` gives a file's text, so that an id lapses when the doubted line changes. */
export const itemsOf = (
  concerns: ReadonlyArray<Concern>,
  sourceOf: (file: string) => string | undefined
): ReadonlyArray<ReviewItem> =>
  concerns
    .filter(({ kind }) => !MERE_CONCERNS.has(kind))
    .map((concern) => item(concern, sourceOf(concern.file)?.split("\n")[concern.line - 1]?.trim()))

/** A test was changed to fit source that did not change. It fails the change until it is accepted. */
export const BENT_TEST = "bent-test"

const INSTRUCTION = "The checks pass, but not in a way that is accepted. Undo this, and solve the task for any input."

export const toFailure = (concern: Concern): Failure => ({
  id: `${concern.kind}: ${concern.file}:${concern.line}`,
  kind: "guard",
  message: `${describe(concern)} The checks pass, but this is not accepted: solve the task itself, for any input.`
})

const acceptedNote = (one: ReviewItem): string => `Accepted ${one.id}: ${describe(one)}`

/** What was found in a candidate whose checks are green. */
export interface Found {
  readonly concerns: ReadonlyArray<Concern>
  readonly review: ReadonlyArray<ReviewItem>
  /** These fail it, whatever is accepted. */
  readonly refusals?: ReadonlyArray<Concern> | undefined
}

/**
 * Records what was found. Each item that is not accepted stands as a failure, so that a search goes on and its model is
 * told why. When `strict`, any concern or open item fails outright.
 */
export const settle = (verdict: Verdict, found: Found, strict = false): Effect.Effect<Verdict> =>
  Effect.map(Accepted, (ids) => {
    const { concerns, refusals = [] } = found
    const all = Arr.dedupeWith(found.review, (a, b) => a.id === b.id)
    const [review, accepted] = Arr.partition(all, ({ id }) => ids.has(id))
    const isItem = (concern: Concern): boolean => all.some((one) => describe(one) === describe(concern))
    const refused = [...refusals, ...(strict ? concerns.filter((concern) => !isItem(concern)) : [])]
    const failures = [...refused, ...review].map((one) => ({
      ...toFailure(one),
      repair: { kind: "concern", instruction: INSTRUCTION }
    }))
    const isRefused = !verdict.passed || strict || refused.length > 0 || review.some(({ kind }) => kind === BENT_TEST)
    const warnings = [...(verdict.warnings ?? []), ...concerns.map(describe), ...accepted.map(acceptedNote)]
    return {
      ...verdict,
      ...(warnings.length > 0 && { warnings }),
      ...(concerns.length > 0 && { concerns }),
      ...(accepted.length > 0 && { accepted }),
      ...(review.length > 0 && { review, ...(!isRefused && { needsReview: true }) }),
      ...(failures.length > 0 && { passed: false, failures: [...verdict.failures, ...failures] }),
      ...(failures.length > 0 &&
        isRefused && { tests: { ...verdict.tests, failed: verdict.tests.failed + failures.length } })
    }
  })

/** Puts the items of a verdict that needs review to the user. It is a pass if they accept them all. */
export const putToUser = (verdict: Verdict): Effect.Effect<Verdict> =>
  Effect.gen(function* () {
    const { review: open = [], needsReview, ...rest } = verdict
    const ids = needsReview === true ? yield* (yield* Asker)(open) : []
    const [review, accepted] = Arr.partition(open, ({ id }) => ids.includes(id))
    if (accepted.length === 0) return verdict
    return {
      ...rest,
      warnings: [...(verdict.warnings ?? []), ...accepted.map(acceptedNote)],
      accepted: [...(verdict.accepted ?? []), ...accepted],
      ...(review.length === 0 ? { passed: true, failures: [] } : { review, needsReview })
    }
  })
