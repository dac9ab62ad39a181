/** Where the sandbox's results are not the user's. */
import { aligned } from "@coder/referee/ChangingIds"
import * as Check from "@coder/verifier/Check"
import * as Arr from "effect/Array"
import * as Schema from "effect/Schema"

const Status = Schema.Literal("passed", "failed", "skipped", "load-error", "absent")

export const Difference = Schema.Struct({
  /** A test, or a command that ended differently though no test did. */
  id: Schema.String,
  outside: Status,
  inside: Status,
  /** What the run in the sandbox said of it. */
  message: Schema.optional(Schema.String)
})
export type Difference = typeof Difference.Type

const lastLines = (output: string) => output.slice(-1000).split("\n").filter(Boolean).slice(-4).join("\n")

const ending = ({ exitCode }: Check.Result) => (exitCode === 0 ? "passed" : "failed")

const between = (plain: Check.Result, confined: Check.Result): ReadonlyArray<Difference> => {
  const byId = ({ tests }: Check.Result) => new Map(tests?.map((test) => [test.id, test]))
  const [outside, inside] = [byId(aligned(plain, confined)), byId(confined)]
  const tests = [...new Set([...inside.keys(), ...outside.keys()])]
    .map((id): Difference => ({
      id,
      outside: outside.get(id)?.status ?? "absent",
      inside: inside.get(id)?.status ?? "absent",
      message: inside.get(id)?.message
    }))
    .filter((test) => test.outside !== test.inside)
  if (ending(plain) === ending(confined) || tests.some((test) => test.inside !== "absent")) return tests
  const message = confined.timedOut ? "It timed out." : (confined.broken ?? lastLines(confined.output))
  return [{ id: Check.display(confined.argv), outside: ending(plain), inside: ending(confined), message }, ...tests]
}

/** Each list has the results of the same commands. */
export const differences = (
  plain: ReadonlyArray<Check.Result>,
  confined: ReadonlyArray<Check.Result>
): ReadonlyArray<Difference> => Arr.zipWith(plain, confined, between).flat()
