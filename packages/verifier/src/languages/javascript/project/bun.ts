/** Reads what `assets/node/checks/bun.cjs` leaves: bun's JUnit XML, and its output for what the XML lacks. */
import * as Path from "node:path"
import { stripVTControlCharacters } from "node:util"
import { excerpt, extend, withoutPath } from "../../../internal/reports/excerpt.js"
import { readJunit } from "../../../internal/reports/junit.js"
import { distinct, type TestResult } from "../../../internal/reports/result.js"
import type { Reader, Report } from "../../commands.js"

const FILE = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/
const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/
const UNHANDLED = "# Unhandled error between tests"

/** What was printed before each failure, by test id, and for each error outside a test, by file. */
const printed = ({ eachLine, seenAt }: Report) => {
  const failures = new Map<string, string>()
  const unhandled = new Map<string, string>()
  let [file, since, hasEnded] = ["", "", false]
  const take = () => {
    const text = excerpt(withoutPath(since, seenAt))
    if (since.includes(UNHANDLED)) unhandled.set(file, text)
    since = ""
    return text
  }
  eachLine((marked) => {
    const line = stripVTControlCharacters(marked.slice(1))
    const [, heading] = FILE.exec(line) ?? []
    const [, status, name] = RESULT.exec(line) ?? []
    hasEnded ||= /^Ran \d+ tests? across |^No tests found/.test(line)
    if (heading === undefined && name === undefined) return void (since = extend(since, `${line}\n`))
    const text = take()
    if (status === "fail" && !failures.has(`${file} > ${name}`)) failures.set(`${file} > ${name}`, text)
    file = heading ?? file
  })
  take()
  return { failures, unhandled, hasEnded }
}

/** Ids are such as `src/a.test.ts > suite > name`. */
export const readBun: Reader = (report) => {
  const { failures, unhandled, hasEnded } = printed(report)
  const cases = readJunit(report.text("xml"), ({ suites, name }) => [...suites, name].join(" > "))
  const folder = Path.relative(report.seenAt, report.cwd).replaceAll(Path.sep, "/")
  const located = (test: TestResult): TestResult => ({
    ...test,
    id: folder === "" ? test.id : `${folder}/${test.id}`,
    file: test.file && Path.resolve(report.cwd, test.file)
  })
  const errors = [...unhandled].map(([file, message]): TestResult => {
    const hasLoaded = cases?.some((test) => test.file === file) === true
    return { id: file, file, status: hasLoaded ? "failed" : "load-error", message }
  })
  const tests = (cases ?? []).map((test) => ({ ...test, message: failures.get(test.id) || test.message }))
  // With no test, bun writes no XML.
  if (cases === null && !hasEnded) return { tests: undefined }
  return {
    tests: distinct([...tests, ...(report.outcome.exitCode === 0 ? [] : errors)].map(located)),
    failsWhenEmpty: true
  }
}
