/** Which attempt is best, and which is most worth repairing. Pure. */
import type { Verdict } from "@coder/verifier/Verdict"
import * as Arr from "effect/Array"
import * as Order from "effect/Order"
import { type Attempt, isJudged, type Judged } from "../Attempt.js"

const most = <A>(of: (a: A) => number | boolean): Order.Order<A> => Order.mapInput(Order.number, (a) => -Number(of(a)))

const has = (verdict: Verdict, kind: string): boolean => verdict.failures.some((failure) => failure.kind === kind)

/** Better first. Findings are counted last, and failures never, since a hang or a crash can hide any number of them. */
const byMerit: Order.Order<Verdict> = Order.combineAll([
  most((verdict: Verdict) => verdict.passed),
  most((verdict: Verdict) => (verdict.needsReview === true ? -(verdict.review?.length ?? 0) : -Number.MAX_VALUE)),
  // Among green ones the earliest wins, since it is the one that a resumed search meets first once its items are accepted.
  most((verdict: Verdict) => (verdict.needsReview === true ? 0 : verdict.tests.passed)),
  most((verdict: Verdict) => !has(verdict, "guard")),
  most((verdict: Verdict) => !has(verdict, "load")),
  most((verdict: Verdict) => !has(verdict, "timeout")),
  most((verdict: Verdict) => -(verdict.findings?.after ?? Infinity))
])

const byPromise: Order.Order<Attempt<unknown>> = Order.combineAll<Attempt<unknown>>([
  most((attempt) => isJudged(attempt)),
  (a, b) => (isJudged(a) && isJudged(b) ? byMerit(a.verdict, b.verdict) : 0),
  most((attempt) => attempt.candidate !== undefined),
  most((attempt) => attempt.status !== "repeat"),
  most((attempt) => -attempt.id)
])

export const rank = <C>(attempts: ReadonlyArray<Attempt<C>>): ReadonlyArray<Attempt<C>> => Arr.sort(attempts, byPromise)

/** The different candidates that have a verdict, best first. */
export const distinct = <C>(attempts: ReadonlyArray<Attempt<C>>): ReadonlyArray<Judged<C>> =>
  rank(attempts)
    .filter(isJudged)
    .filter((attempt) => attempt.status !== "repeat")

const improves = (child: Judged<unknown>, parent: Judged<unknown>): boolean =>
  child.status !== "repeat" && byMerit(child.verdict, parent.verdict) < 0

/** How many repairs from this attempt got nowhere, counting the one that made it. */
const stalls = (attempt: Judged<unknown>, all: ReadonlyArray<Judged<unknown>>): number => {
  const parent = all.find((other) => other.id === attempt.parent)
  const children = all.filter((other) => other.parent === attempt.id)
  const inherited = parent === undefined || improves(attempt, parent) ? 0 : 1
  // A parent with a better child is not repaired again: the child is.
  return inherited + children.length
}

/** The best attempt on the branches that have stalled least. */
export const mostPromising = <C>(attempts: ReadonlyArray<Attempt<C>>): Judged<C> | undefined => {
  const judged = attempts.filter(isJudged)
  return Arr.sortWith(distinct(attempts), (attempt) => stalls(attempt, judged), Order.number)[0]
}

const MOST_TRIES = 3

/** The best attempt, if it has mended some findings. They go a batch at a time, and a new draft would lose that one. */
export const underWay = <C>(attempts: ReadonlyArray<Attempt<C>>): Judged<C> | undefined => {
  const [best] = distinct(attempts)
  const { before = 0, after = 0 } = best?.verdict.findings ?? {}
  return after < before && attempts.filter(({ parent }) => parent === best?.id).length < MOST_TRIES ? best : undefined
}
