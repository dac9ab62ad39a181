/** Gathers the reports that a command left behind. The command could write anything there, so nothing is followed. */
import { fromJson } from "@coder/host/Decode"
import { entriesIfAny, lstat, orUndefined, within } from "@coder/host/Disk"
import { Lines } from "@coder/host/Output"
import type { Outcome } from "@coder/host/Sandbox"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Ended, Run } from "../../../languages/commands.js"
import { projects } from "../../../Runners.js"
import type { FindingsReport } from "../../reports/findings.js"
import { readJunit } from "../../reports/junit.js"
import { distinct, type Finding, type TestResult } from "../../reports/result.js"
import type { Copy } from "../../workspace/handles.js"
import { installedFor, neverSource } from "../../workspace/kinds.js"

const Header = Schema.Struct({ runner: Schema.String, cwd: Schema.String, module: Schema.optional(Schema.String) })

const decodeHeader = fromJson(Header)

const MAX_WHOLE_BYTES = 256 * 2 ** 20

const text = (file: string): string => {
  const info = lstat(file)
  return (info?.isFile() && info.size <= MAX_WHOLE_BYTES && orUndefined(() => Fs.readFileSync(file, "utf8"))) || ""
}

export const eachLine = (file: string, take: (line: string) => void): void => {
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

const read = (stem: string, { runner, ...header }: typeof Header.Type, command: Ended): Array<Run> => {
  const readers = new Map(projects.flatMap(({ commands }) => Object.entries(commands.readers ?? {})))
  const run = readers.get(runner)?.({
    ...command,
    ...header,
    text: (extension = "report") => text(`${stem}.${extension}`),
    eachLine: (take) => eachLine(`${stem}.report`, take)
  })
  return run === undefined ? [] : [{ ...run, runner }]
}

/** The runs that the hooks saw, in the order of their start. */
const hookedRuns = (reports: string, command: Ended): ReadonlyArray<Run> =>
  Fs.readdirSync(reports)
    .filter((name) => name.endsWith(".run"))
    .sort()
    .flatMap((name) => {
      const header = decodeHeader(text(Path.join(reports, name)))
      return header === undefined ? [] : read(Path.join(reports, Path.basename(name, ".run")), header, command)
    })

/** The error that one of our own reporters died of, or nothing. */
export const crashIn = (reports: string): string => text(Path.join(reports, "crash"))

/** The files outside the project that the command's interpreters said they loaded. */
export const loadedIn = (reports: string, project: ReadonlyArray<string>): ReadonlyArray<string> => {
  const paths = new Set<string>()
  eachLine(Path.join(reports, "loaded"), (line) => paths.add(line))
  return [...paths].filter((path) => !project.some((folder) => within(folder, path)))
}

const xmlFiles = (directory: string): Array<string> =>
  entriesIfAny(directory).flatMap((entry) => {
    const path = `${directory}/${entry.name}`
    if (!entry.isDirectory()) return entry.name.endsWith(".xml") ? [path] : []
    return neverSource.includes(entry.name) || installedFor(path, true) ? [] : xmlFiles(path)
  })

/** The JUnit XML beneath a folder that was written after `since`, a time on the file system's own clock. */
const junitRuns = (directory: string, since: number): ReadonlyArray<Run> =>
  xmlFiles(directory)
    .filter((file) => (lstat(file)?.ctimeMs ?? 0) > since)
    .sort()
    .flatMap((file) => {
      const tests = readJunit(text(file))
      return tests === null ? [] : [{ runner: "junit", tests }]
    })

/** The runs of a command that started at `since`, and whose hooks wrote in `reports`. */
export const collect = (command: Ended, reports: string, since: number): ReadonlyArray<Run> => {
  const hooked = hookedRuns(reports, command)
  const found = hooked.length > 0 ? hooked : junitRuns(command.directory, since)
  return projects.reduce((runs, { commands }) => commands.amend?.(runs, command) ?? runs, found)
}

/** The results of all runs. Undefined if they say nothing that the exit code does not. */
export const merge = (
  runs: ReadonlyArray<Run>,
  outcome: Outcome,
  isBroken: boolean
): ReadonlyArray<TestResult> | undefined => {
  const tests = runs.flatMap(({ runner, tests }): ReadonlyArray<TestResult> => {
    if (tests !== undefined || outcome.exitCode !== 0) return tests ?? []
    const message = `${runner} exited before its tests had finished.`
    return [{ id: `(${runner})`, status: "failed", message, wholeRun: true }]
  })
  const foundNothing = runs.some((run) => run.tests !== undefined) && (outcome.exitCode === 0 || isBroken)
  return tests.length > 0 || foundNothing ? distinct(tests) : undefined
}

/** The findings that lie in the project's own files. A copy's output names paths as if the command had run in the user's folder. */
export const findingsIn = (copy: Copy, report: FindingsReport): ReadonlyArray<Finding> => {
  const { directory } = copy.origin
  const locate = (printed: string): string | undefined => {
    const path = Path.resolve(directory, printed)
    const file = Path.relative(directory, path)
    const isOwn = within(directory, path) && !file.split(Path.sep).some((name) => neverSource.includes(name))
    const exists = isOwn && lstat(Path.join(copy.directory, file))?.isFile()
    return exists ? file.replaceAll(Path.sep, "/") : undefined
  }
  return report.results({ locate, fatal: projects.flatMap(({ commands }) => commands.fatal ?? []) })
}
