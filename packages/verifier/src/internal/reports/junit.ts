/** Reads JUnit XML, which most test runners can write. */
import * as Predicate from "effect/Predicate"
import { XMLParser } from "fast-xml-parser"
import { excerpt } from "./excerpt.js"
import type { TestResult } from "./result.js"

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  parseTagValue: false,
  htmlEntities: true,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute
})

const children = (element: unknown, name: string): ReadonlyArray<unknown> => {
  const found = Predicate.hasProperty(element, name) ? element[name] : undefined
  return Array.isArray(found) ? found : []
}

const field = (element: unknown, name: string): string | undefined => {
  const found = Predicate.hasProperty(element, name) ? element[name] : undefined
  return typeof found === "string" && found !== "" ? found : undefined
}

const describe = (problem: unknown): string => {
  if (typeof problem === "string") return problem
  const [summary = "", text = ""] = [field(problem, "@message"), field(problem, "#text")]
  return text.includes(summary) ? text : `${summary}\n${text}`
}

/** Makes a test's id. `suites` are the names of those around it, outermost first. */
type Naming = (test: {
  readonly suites: ReadonlyArray<string>
  readonly classname: string | undefined
  readonly name: string
}) => string

const byClass: Naming = ({ suites, classname, name }) => [classname ?? suites.at(-1), name].filter(Boolean).join("::")

const caseResult = (test: unknown, suite: unknown, id: string): TestResult => {
  const file = field(test, "@file") ?? field(suite, "@file")
  const status = field(test, "@status") ?? ""
  const problems = [...children(test, "failure"), ...children(test, "error")]
  if (problems.length > 0 || status.startsWith("fail")) {
    const message = excerpt(problems.map(describe).join("\n")) || "It failed without a message."
    const unloaded = problems.some((problem) => field(problem, "@message") === "collection failure")
    return { id, file, status: unloaded ? "load-error" : "failed", message }
  }
  const skipped = children(test, "skipped").length > 0 || ["notrun", "disabled", "skipped"].includes(status)
  return { id, file, status: skipped ? "skipped" : "passed" }
}

const suitesIn = (element: unknown) => [...children(element, "testsuites"), ...children(element, "testsuite")]

const suiteResults = (suite: unknown, suites: ReadonlyArray<string>, idOf: Naming): ReadonlyArray<TestResult> => [
  ...children(suite, "testcase").map((test) =>
    caseResult(test, suite, idOf({ suites, classname: field(test, "@classname"), name: field(test, "@name") ?? "" }))
  ),
  ...children(suite, "testsuites").flatMap((inner) => suiteResults(inner, suites, idOf)),
  ...children(suite, "testsuite").flatMap((inner) =>
    suiteResults(inner, [...suites, field(inner, "@name") ?? ""], idOf)
  )
]

/** The results in a report, with ids such as `classname::name`. Null if the text is not well-formed JUnit XML. */
export const readJunit = (text: string, idOf: Naming = byClass): ReadonlyArray<TestResult> | null => {
  try {
    const document: unknown = parser.parse(text, true)
    return suitesIn(document).length === 0 ? null : suiteResults(document, [], idOf)
  } catch {
    return null
  }
}
