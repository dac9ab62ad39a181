/** Reads what `assets/python/coder_report` writes for pytest and unittest. */
import { stripVTControlCharacters } from "node:util"
import type { TestResult } from "../../../internal/reports/result.js"
import { type EventReport, eventReport } from "../../../internal/testing/events.js"
import type { Reader } from "../../commands.js"

const TESTS_FAILED = "1"
const USAGE_ERROR = "4"

const reached = (report: EventReport): ReadonlyArray<TestResult> =>
  report.results().map(({ id, file, status, message }) => ({
    id,
    file,
    status,
    message: message || (status === "failed" ? "The run ended during this test." : undefined)
  }))

const unreached = (report: EventReport): ReadonlyArray<TestResult> =>
  report.waiting().map((test) => ({ ...test, status: "failed", message: "The run ended before this test started." }))

export const readPytest: Reader = ({ eachLine, outcome }) => {
  const report = eventReport()
  eachLine(report.line)
  const [exit] = report.notes("status")
  const [listed] = report.notes("listed")
  // With -x or --maxfail, pytest stops on purpose after a failure.
  const waiting = exit === TESTS_FAILED ? [] : unreached(report)
  // pytest-xdist ends tests in any order.
  const order = new Map(report.planned().map((id, index) => [id, index]))
  const tests = [...reached(report), ...waiting].sort((a, b) => (order.get(a.id) ?? -1) - (order.get(b.id) ?? -1))
  if (tests.length > 0) return { tests }
  if (listed !== undefined || (exit === undefined && report.complete())) return undefined

  const isMisused = exit === USAGE_ERROR || (report.notes("exit").length > 0 && !report.ready())
  const said = /^(\S.{0,999}: error: .*|ERROR: (?!usage).*)/m.exec(stripVTControlCharacters(outcome.output))?.[0]
  const refusal = isMisused ? (said ?? "pytest refused its arguments") : undefined
  return { tests: exit === undefined ? undefined : [], refusal, failsWhenEmpty: true }
}

/** `coder_unittest.py` writes a report for each load, and one for each run. */
export const readUnittest: Reader = ({ eachLine }) => {
  const report = eventReport()
  eachLine(report.line)
  if (report.complete()) return report.ready() ? { tests: reached(report), failsWhenEmpty: true } : undefined
  const tests = [...reached(report), ...unreached(report)]
  return { tests: tests.length > 0 ? tests : undefined }
}
