/** Reads what `assets/python/coder_report` writes. */
import { stripVTControlCharacters } from "node:util"
import type { TestResult } from "../../../internal/testing/command/result.js"
import { eventReport } from "../../../internal/testing/events.js"
import type { Reader } from "../../commands.js"

const TESTS_FAILED = "1"
const USAGE_ERROR = "4"

export const readPytest: Reader = ({ eachLine, outcome }) => {
  const report = eventReport()
  eachLine(report.line)
  const [exit] = report.notes("status")
  const [listed] = report.notes("listed")
  const reached = report
    .results()
    .map(({ id, file, status, message = "The run ended during this test." }): TestResult => ({
      id,
      file,
      status,
      message: message || undefined
    }))
  // With -x or --maxfail, pytest stops on purpose after a failure.
  const unreached = (exit === TESTS_FAILED ? [] : report.waiting()).map((test): TestResult => ({
    ...test,
    status: "failed",
    message: "The run ended before this test started."
  }))
  // pytest-xdist ends tests in any order.
  const order = new Map(report.planned().map((id, index) => [id, index]))
  const tests = [...reached, ...unreached].sort((a, b) => (order.get(a.id) ?? -1) - (order.get(b.id) ?? -1))
  if (tests.length > 0) return { tests }
  if (listed !== undefined || (exit === undefined && report.complete())) return undefined

  const isMisused = exit === USAGE_ERROR || (report.notes("exit").length > 0 && !report.ready())
  const said = /^(\S.{0,999}: error: .*|ERROR: (?!usage).*)/m.exec(stripVTControlCharacters(outcome.output))?.[0]
  const refusal = isMisused ? (said ?? "pytest refused its arguments") : undefined
  return { tests: exit === undefined ? undefined : [], refusal, failsWhenEmpty: true }
}
