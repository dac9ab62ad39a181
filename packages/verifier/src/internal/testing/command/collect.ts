/** Gathers the reports that a command left behind. The command could write anything there, so nothing is followed. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { stripVTControlCharacters } from "node:util"
import type { TestResult } from "../../../Check.js"
import type { Outcome } from "../../../Sandbox.js"
import { cargoReport } from "../../../languages/rust/testJson.js"
import { distinct } from "../../reports/distinct.js"
import { goReport } from "../../../languages/go/testJson.js"
import { readJest } from "../../../languages/javascript/project/jest.js"
import { readJunit } from "../../reports/junit.js"
import { readNodeTest } from "../../../languages/javascript/project/nodeTest.js"
import type { ReportStream } from "../../reports/stream.js"
import { Lines } from "../../sandbox/output.js"
import { entries, lstat, orUndefined } from "../../disk.js"
import { isPythonEnvironment, neverSource } from "../../workspace/kinds.js"
import { pytestReport } from "../../../languages/python/project/report.js"

/** One run of a test runner. */
export interface Run {
  readonly runner: string
  /** Files are absolute, or relative to the command's folder. Undefined if the runner ended without a report. */
  readonly tests: ReadonlyArray<TestResult> | undefined
  /** The runner refused its arguments. */
  readonly isMisused?: boolean
}

const Header = Schema.Struct({ runner: Schema.String, cwd: Schema.String, module: Schema.optional(Schema.String) })

const decodeHeader = Schema.decodeUnknownOption(Schema.parseJson(Header))

const MAX_WHOLE_BYTES = 256 * 2 ** 20

const text = (file: string): string => {
  const info = lstat(file)
  return (info?.isFile() && info.size <= MAX_WHOLE_BYTES && orUndefined(() => Fs.readFileSync(file, "utf8"))) || ""
}

const eachLine = (file: string, take: (line: string) => void): void => {
  if (!lstat(file)?.isFile()) return
  const lines = new Lines(take)
  const chunk = Buffer.allocUnsafe(2 ** 16)
  const descriptor = Fs.openSync(file, "r")
  try {
    for (let size; (size = Fs.readSync(descriptor, chunk)) > 0;) lines.add(chunk.subarray(0, size))
    lines.end()
  } finally {
    Fs.closeSync(descriptor)
  }
}

const relayed = (file: string, report: ReportStream): ReadonlyArray<TestResult> => {
  eachLine(file, (line) =>
    line.startsWith("2")
      ? report.line(stripVTControlCharacters(line.slice(1)), "stderr")
      : report.line(line.slice(1), "stdout")
  )
  return report.results()
}

const nodeTests = (stem: string, directory: string): ReadonlyArray<TestResult> => {
  const exited = new Set(text(`${stem}.exits`).split("\n").filter(Boolean))
  const cutShort = [...exited].map((script): TestResult => {
    const file = Path.relative(directory, script)
    return { id: file, file, status: "failed", message: "The process exited before this file's tests had finished." }
  })
  const reported = readNodeTest(text(`${stem}.report`), directory)
  return [...reported.filter(({ id }) => !cutShort.some((file) => file.id === id)), ...cutShort]
}

const read = (stem: string, { runner, cwd, module }: typeof Header.Type, directory: string): Array<Run> => {
  const report = `${stem}.report`
  switch (runner) {
    case "pytest": {
      const pytest = pytestReport()
      eachLine(report, pytest.line)
      const tests = pytest.results()
      return tests === null ? [] : [{ runner, tests, isMisused: pytest.isMisused() }]
    }
    case "jest":
    case "vitest":
      return [{ runner, tests: readJest(text(report), directory) ?? undefined }]
    case "node:test":
      return [{ runner, tests: nodeTests(stem, directory) }]
    case "cargo":
      return [{ runner, tests: relayed(report, cargoReport(directory)) }]
    case "go": {
      const tests = relayed(report, goReport({ module }))
      return [{ runner, tests: tests.map((test) => ({ ...test, file: test.file && Path.join(cwd, test.file) })) }]
    }
    default:
      return []
  }
}

/** The runs that the hooks saw, in the order of their start. `directory` is the command's folder as it saw it. */
export const hookedRuns = (reports: string, directory: string): ReadonlyArray<Run> =>
  Fs.readdirSync(reports)
    .filter((name) => name.endsWith(".run"))
    .sort()
    .flatMap((name) =>
      Option.toArray(decodeHeader(text(Path.join(reports, name)))).flatMap((header) =>
        read(Path.join(reports, Path.basename(name, ".run")), header, directory)
      )
    )

const xmlFiles = (directory: string): Array<string> =>
  (orUndefined(() => entries(directory)) ?? []).flatMap((entry) => {
    const path = `${directory}/${entry.name}`
    if (!entry.isDirectory()) return entry.name.endsWith(".xml") ? [path] : []
    return neverSource.includes(entry.name) || isPythonEnvironment(path) ? [] : xmlFiles(path)
  })

/** The JUnit XML beneath a folder that was written after `since`, a time on the file system's own clock. */
export const junitRuns = (directory: string, since: number): ReadonlyArray<Run> =>
  xmlFiles(directory)
    .filter((file) => (lstat(file)?.ctimeMs ?? 0) > since)
    .sort()
    .flatMap((file) => {
      const tests = readJunit(text(file))
      return tests === null ? [] : [{ runner: "junit", tests }]
    })

/** The results of all runs. Undefined if they say nothing that the exit code does not. */
export const merge = (
  runs: ReadonlyArray<Run>,
  outcome: Outcome,
  isBroken: boolean
): ReadonlyArray<TestResult> | undefined => {
  const tests = runs.flatMap(({ runner, tests }): ReadonlyArray<TestResult> => {
    if (tests !== undefined || outcome.exitCode !== 0) return tests ?? []
    return [{ id: `(${runner})`, status: "failed", message: `${runner} exited before its tests had finished.` }]
  })
  const foundNothing = runs.some((run) => run.tests !== undefined) && (outcome.exitCode === 0 || isBroken)
  return tests.length > 0 || foundNothing ? distinct(tests) : undefined
}
