/** Reads what `assets/python/coder_report` writes. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { stripVTControlCharacters } from "node:util"
import type { TestResult } from "../../../Check.js"
import { excerpt } from "../../../internal/reports/excerpt.js"
import type { Reader } from "../../commands.js"

const Test = Schema.Struct({
  event: Schema.Literal("test"),
  id: Schema.String,
  file: Schema.String,
  status: Schema.Literal("waiting", "running", "passed", "failed", "skipped", "load-error"),
  message: Schema.String
})

const Finished = Schema.Struct({ event: Schema.Literal("finished"), status: Schema.Number, listing: Schema.Boolean })

const Milestone = Schema.Struct({ event: Schema.Literal("configured", "returned", "exit") })

const decode = Schema.decodeUnknownOption(Schema.parseJson(Schema.Union(Test, Finished, Milestone)))

const TESTS_FAILED = 1
const USAGE_ERROR = 4

export const readPytest: Reader = ({ eachLine, outcome }) => {
  const tests = new Map<string, typeof Test.Type>()
  const reached = new Set<string>()
  let finished: typeof Finished.Type | undefined

  const result = ({ id, file, status, message }: typeof Test.Type): ReadonlyArray<TestResult> => {
    if (status === "running") return [{ id, file, status: "failed", message: "The run ended during this test." }]
    if (status !== "waiting") return [{ id, file, status, message: excerpt(message) || undefined }]
    // With -x or --maxfail, pytest stops on purpose after a failure.
    const isDeliberate = finished?.status === TESTS_FAILED
    return isDeliberate ? [] : [{ id, file, status: "failed", message: "The run ended before this test started." }]
  }

  eachLine((text) => {
    const event = Option.getOrUndefined(decode(text))
    if (event === undefined) return
    if (event.event === "finished") finished = event
    else if (event.event !== "test") reached.add(event.event)
    else if (event.status !== "waiting" || !tests.has(event.id)) tests.set(event.id, event)
  })
  if (tests.size > 0) return { tests: [...tests.values()].flatMap(result), failsWhenEmpty: true }
  if (finished?.listing ?? reached.has("returned")) return undefined
  const isMisused = finished?.status === USAGE_ERROR || (reached.has("exit") && !reached.has("configured"))
  const said = /^(\S.{0,999}: error: .*|ERROR: (?!usage).*)/m.exec(stripVTControlCharacters(outcome.output))?.[0]
  const refusal = isMisused ? (said ?? "pytest refused its arguments") : undefined
  return { tests: finished && [], refusal, failsWhenEmpty: true }
}
