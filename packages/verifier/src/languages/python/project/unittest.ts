/** Reads what `assets/python/coder_report/coder_unittest.py` writes: a report for each load, and one for each run. */
import type { TestResult } from "../../../internal/testing/command/result.js"
import { eventReport } from "../../../internal/testing/events.js"
import type { Reader } from "../../commands.js"

export const readUnittest: Reader = ({ eachLine }) => {
  const report = eventReport()
  eachLine(report.line)
  const reached = report.results().map(({ id, file, status, message }): TestResult => ({
    id,
    file,
    status,
    message: message || (status === "failed" ? "The run ended during this test." : undefined)
  }))
  if (report.complete()) return report.ready() ? { tests: reached, failsWhenEmpty: true } : undefined
  const unreached = report
    .waiting()
    .map((test): TestResult => ({ ...test, status: "failed", message: "The run ended before this test started." }))
  const tests = [...reached, ...unreached]
  return { tests: tests.length > 0 ? tests : undefined }
}
