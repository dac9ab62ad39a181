/** How large a pack has to be when failures say where to look. */
import { sumAll } from "effect/Number"
import type { Corpus } from "./corpus.js"
import type { Ranking } from "./ranking.js"

/** The share of the ranking's likelihood that a pack is sized for. */
const COVERAGE = 0.8
/** A piece is shown with its margins, a gap and the first lines of the definitions round it. */
const OVERHEAD_BYTES = 200
/** For the next likeliest pieces. Even a sure ranking errs, and asking for more costs a second prompt. */
const SPARE_BYTES = 15_000

/** Small where the lines are given or a few pieces stand out, and large where many are as likely as each other. */
export const neededBytes = ({ scenes, pieces, isExact }: Ranking, corpus: Corpus): number => {
  const best = pieces[0]?.score ?? 0
  const likelihoods = pieces.map(({ score }) => Math.exp(score - best))
  let wanted = COVERAGE * sumAll(likelihoods)
  const count = isExact ? 0 : likelihoods.findIndex((likelihood) => (wanted -= likelihood) <= 0) + 1
  const needed = new Set([...pieces.slice(0, count), ...scenes].flatMap(({ span }) => corpus.piecesIn(span)))
  return SPARE_BYTES + sumAll(Array.from(needed, ({ bytes }) => bytes + OVERHEAD_BYTES))
}
