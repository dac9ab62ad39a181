/** Reads what `assets/node/checks/mocha.cjs` writes. */
import * as Path from "node:path"
import { withoutPath } from "../../../internal/reports/excerpt.js"
import type { TestResult } from "../../../internal/testing/command/result.js"
import { eventReport } from "../../../internal/testing/events.js"
import { isRed } from "../../../Results.js"
import type { Reader } from "../../commands.js"
import { errorExcerpt } from "../errorExcerpt.js"

const wholeRun = (message: string): TestResult => ({ id: "(mocha)", status: "failed", message, wholeRun: true })

/** Ids are such as `test/a.js > suite > name`. */
export const readMocha: Reader = ({ eachLine, seenAt, cwd }) => {
  const tidy = (said: string) => errorExcerpt(withoutPath(said, seenAt))
  const report = eventReport({ tidy })
  eachLine(report.line)
  const tests = report.results().map(({ id, file: given, status, message }): TestResult => {
    const file = given && Path.relative(seenAt, Path.resolve(cwd, given)).replaceAll(Path.sep, "/")
    const said = message ?? (status === "failed" ? "The run ended during this test." : undefined)
    return file || id
      ? { id: [file, id].filter(Boolean).join(" > "), file, status, message: said }
      : wholeRun(said ?? "")
  })
  const all = [...tests, ...report.notes("uncaught").map(tidy).map(wholeRun)]
  if (report.complete() || all.some(isRed)) return { tests: all }
  return { tests: all.length === 0 ? undefined : [...all, wholeRun("mocha exited before its tests had finished.")] }
}
