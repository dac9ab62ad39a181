/** Whether to repair an attempt or to draft again. Pure. */
import type { Failure } from "@coder/verifier/Verdict"
import { type Attempt, isJudged, type Judged } from "../Attempt.js"
import { distinct } from "./ranking.js"

const isCrash = ({ kind }: Failure): boolean => kind === "load" || kind === "error"

/** For code written from nothing: the newest attempt, if it is the best so far and passes half, or only crashes. */
const ofModule = <C>(attempts: ReadonlyArray<Attempt<C>>): Judged<C> | undefined => {
  const [best] = distinct(attempts)
  if (best === undefined || attempts.some((attempt) => attempt.id > best.id)) return undefined
  const { passed, failed } = best.verdict.tests
  // A crash names its own line and cause, whatever it does to the count.
  return best.verdict.failures.every(isCrash) || failed <= Math.max(1, passed) ? best : undefined
}

/** The first line of a test file that a failure names. Other files' lines move with every edit. */
const lineInTest = ({ message }: Failure): number =>
  Number(/(?:test|spec)[\w./-]{0,200}\.\w+(?::|", line )(\d+)/i.exec(message)?.[1])

/** Another wrong value at the same place is no progress. */
const hasMoved = (was: Failure, now: Failure): boolean => now.kind !== was.kind || lineInTest(now) > lineInTest(was)

/** Whether something that failed is gone, gets further, or now stops at a slip that names its own cause. */
const advances = (before: ReadonlyArray<Failure>, after: ReadonlyArray<Failure>): boolean => {
  const left = new Map(after.map((failure) => [failure.id, failure]))
  return before.some((was) => {
    const now = left.get(was.id)
    return now === undefined || hasMoved(was, now)
  })
}

/** For a change to a project, most of whose tests pass whatever it does: the newest attempt, if it got somewhere. */
const ofChange = <C>(attempts: ReadonlyArray<Attempt<C>>, baseline: ReadonlyArray<Failure>): Judged<C> | undefined => {
  const judged = attempts.filter(isJudged).sort((a, b) => b.id - a.id)
  const [newest] = judged
  if (newest?.status !== "failed") return undefined
  const { failures } = newest.verdict
  // Such a run may not have reached the red tests, so their absence says nothing.
  if (failures.some(({ kind, refused }) => kind === "guard" || kind === "timeout" || refused === true)) return undefined
  const parent = judged.find(({ id }) => id === newest.parent)
  if (parent !== undefined && !advances(parent.verdict.failures, failures)) return undefined
  return baseline.length === 0 || advances(baseline, failures) ? newest : undefined
}

/** The attempt, if any, whose repair is likelier to pass than a new draft. `baseline` is what failed before any change. */
export const nearMiss = <C>(
  attempts: ReadonlyArray<Attempt<C>>,
  baseline: ReadonlyArray<Failure> | undefined
): Judged<C> | undefined => (baseline === undefined ? ofModule(attempts) : ofChange(attempts, baseline))

/** The newest attempt, if it is a draft that only crashes or does not compile, and not just as the code did before. */
export const newCrash = <C>(
  attempts: ReadonlyArray<Attempt<C>>,
  baseline: ReadonlyArray<Failure> = []
): Judged<C> | undefined => {
  const newest = attempts.toSorted((a, b) => a.id - b.id).at(-1)
  if (newest === undefined || !isJudged(newest) || newest.status !== "failed" || newest.parent !== null)
    return undefined
  const isNew = (now: Failure): boolean => !baseline.some(({ id, kind }) => id === now.id && kind === now.kind)
  return newest.verdict.failures.every((failure) => isCrash(failure) && isNew(failure)) ? newest : undefined
}
