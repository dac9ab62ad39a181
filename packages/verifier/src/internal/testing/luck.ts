/** A pass that may be owed to chance has to be repeated under other seeds. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { isRed } from "../../Results.js"
import type { Run, Runner, ScopedStep } from "./runner.js"

/** The sources of random values in all the languages, with the names that bring them in. */
const RANDOM = /random|\brand\b|shuffle|\bsecrets\b|\buuid/i

const FOR_CHANCE = 10
export const FOR_ORDER = 5

/** Slow tests get the least number of reruns, and then no more once this time has gone. */
const PATIENCE = { reruns: 2, millis: 15_000 }

export const rerunsFor = (candidate: string, isUnordered: boolean): number =>
  RANDOM.test(candidate) ? FOR_CHANCE : isUnordered ? FOR_ORDER : 0

const WHY =
  "The tests passed once, and this one then failed under other hash and random seeds. " +
  "The result must depend neither on chance nor on the order of a set or a hash table."

/** The first run of a candidate, or else the rerun that it failed. */
export const runSteadily = (runner: Runner, candidate: string): ScopedStep<Run> =>
  Effect.gen(function* () {
    const first = yield* runner.run(candidate)
    const reruns = first.results.some(isRed) ? 0 : runner.reruns(candidate)
    const deadline = (yield* Clock.currentTimeMillis) + PATIENCE.millis
    for (let round = 1; round <= reruns; round++) {
      if (round > PATIENCE.reruns && (yield* Clock.currentTimeMillis) > deadline) break
      const again = yield* runner.run(candidate, round)
      if (!again.results.some(isRed)) continue
      const results = again.results.map((one) =>
        isRed(one) ? { ...one, message: `${one.message ?? ""}\n${WHY}` } : one
      )
      return { ...again, results }
    }
    return first
  })
