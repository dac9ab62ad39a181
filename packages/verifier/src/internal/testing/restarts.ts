/** Runs one candidate's tests to the end: after a test hangs or ends its process, a new one takes up the rest. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Result } from "../../Results.js"
import { Timeout } from "../../Timeout.js"
import type { Step } from "./runner.js"

/** A candidate that ends its process in every test would otherwise cost a process for each. */
const MAX_PROCESSES = 50

/** What one process added to the results, and whether another could add more. */
export interface Progress {
  readonly results: ReadonlyArray<Result>
  readonly again: boolean
}

/** `runProcess` is given the results so far, and the time that is left for all the tests. */
export const withRestarts = (
  runProcess: (earlier: ReadonlyArray<Result>, left: Duration.Duration) => Step<Progress>
): Step<ReadonlyArray<Result>> =>
  Effect.gen(function* () {
    const deadline = performance.now() + Duration.toMillis((yield* Timeout).verify)
    let all: ReadonlyArray<Result> = []
    for (let count = 0; count < MAX_PROCESSES && performance.now() < deadline; count++) {
      const left = Duration.millis(Math.max(1, Math.ceil(deadline - performance.now())))
      const { results, again } = yield* runProcess(all, left)
      all = [...all, ...results]
      if (!again) break
    }
    return all
  })
