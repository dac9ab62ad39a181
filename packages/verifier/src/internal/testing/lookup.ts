/** Notices a solution that holds a table of the tests' own inputs and answers. */

const LITERAL = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?<![\w.])\d+(?:\.\d+)?/g
const FEWEST_CASES = 3
const SHARE_OF_CASES = 2 / 3

const literals = (text: string): ReadonlyArray<string> =>
  (text.match(LITERAL) ?? []).map((literal) => literal.replace(/^["']|["']$/g, ""))

/** A warning if, for most cases, the last input and the expected value stand side by side in the candidate too. */
export const lookupWarnings = (tests: string, candidate: string): ReadonlyArray<string> => {
  const cases = new Set(
    tests
      .split("\n")
      .map((line) => literals(line).slice(-2))
      .filter((pair) => pair.length === 2 && pair[0] !== pair[1])
      .map((pair) => JSON.stringify(pair))
  )
  const written = literals(candidate)
  const neighbours = new Set(written.map((literal, index) => JSON.stringify([written[index - 1], literal])))
  const found = [...cases].filter((pair) => neighbours.has(pair)).length
  return found >= FEWEST_CASES && found >= cases.size * SHARE_OF_CASES
    ? [`The solution seems to look up the expected values of ${found} test cases. Check it with --holdout tests.`]
    : []
}
