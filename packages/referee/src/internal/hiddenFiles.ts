/** Files that the change hides from git are missing from a clean checkout, so the checks must pass without them. */
import { item } from "@coder/verifier/Doubts"
import { newlyIgnored } from "@coder/verifier/Ignored"
import type { ReviewItem } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import * as Runs from "../Runs.js"
import { failuresOf, type Hearing, type Running } from "./hearing.js"

export const hiddenFiles = ({ baseline, changed, patch, wasOpened }: Hearing): Running<ReadonlyArray<ReviewItem>> =>
  Effect.gen(function* () {
    const without = (yield* newlyIgnored(baseline.snapshot, changed.snapshot, patch)).filter(wasOpened)
    if (without.length === 0) return []
    const commands = changed.results.map(({ argv }) => argv)
    const { results } = yield* Runs.run(changed.snapshot, { commands, timeout: baseline.timeout, without })
    const [failure] = failuresOf(baseline, results)
    if (failure === undefined) return []
    const message = `The change tells git to ignore this file, and without it ${failure.id} fails. A clean checkout will not have it.`
    return without.map((file) => item({ kind: "newly-ignored", file, line: 1, message }))
  })
