/** The existing tests from which a draft should take its style and place. */
import type { Baseline } from "@coder/referee/Baseline"
import { testsOf } from "@coder/referee/Runs"
import { isTestFile } from "@coder/syntax/FileKinds"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"
import { posix } from "node:path"

const SHOWN = 2
const READ = 300

const wordsOf = (text: string): ReadonlySet<string> => new Set(text.toLowerCase().match(/[a-z\d]{3,}/g))

/** `sources` are the files that the task is likeliest to be about, best first. */
export const nearestTests = (
  { snapshot, results }: Baseline,
  task: string,
  sources: ReadonlyArray<string>
): Effect.Effect<ReadonlyArray<string>, VerifierError> =>
  Effect.gen(function* () {
    const ran = new Set(testsOf(results).map(({ file }) => file))
    const tests = (yield* snapshot.files).map(({ path }) => path).filter((path) => isTestFile(path) || ran.has(path))
    const hasRun = (path: string): boolean => ran.has(path) || ran.has(posix.dirname(path))
    // A word counts for as much as it is rare, so that "test" and "src" count for nothing.
    const overlaps = (texts: ReadonlyArray<string>, query: string): ReadonlyArray<number> => {
      const documents = texts.map(wordsOf)
      const weights = [...wordsOf(query)].map((word) => {
        const count = documents.filter((words) => words.has(word)).length
        return { word, weight: count === 0 ? 0 : Math.log(documents.length / count) }
      })
      const sums = documents.map((words) =>
        weights.reduce((sum, { word, weight }) => sum + (words.has(word) ? weight : 0), 0)
      )
      const most = sums.reduce((a, b) => Math.max(a, b), 1)
      return sums.map((sum) => sum / most)
    }
    const byName = sources.slice(0, 3).map((source) => overlaps(tests, source))
    const named = tests
      .map((path, at) => ({
        path,
        score: byName.reduce((sum, scores, rank) => sum + (scores[at] ?? 0) / 2 ** rank, hasRun(path) ? 3 : 0)
      }))
      .sort((a, b) => b.score - a.score)
      .slice(0, READ)
    const texts = yield* readText(
      snapshot,
      named.map(({ path }) => path)
    )
    const byText = overlaps(
      named.map(({ path }) => texts.get(path) ?? ""),
      task
    )
    return named
      .map(({ path, score }, at) => ({ path, score: score + (byText[at] ?? 0) }))
      .sort((a, b) => b.score - a.score)
      .slice(0, SHOWN)
      .map(({ path }) => path)
  })
