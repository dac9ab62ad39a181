/** Completes the JUnit XML of Maven and Gradle, which names no files and says nothing of code that did not compile. */
import { child, entriesIfAny } from "@coder/host/Disk"
import { fileOfId } from "@coder/syntax/Java"
import * as Path from "node:path"
import { stripVTControlCharacters } from "node:util"
import { excerpt } from "../../../internal/reports/excerpt.js"
import type { TestResult } from "../../../internal/reports/result.js"
import { isRed } from "../../../Results.js"
import type { Ended, Run } from "../../commands.js"

/** `[ERROR] /p/A.java:[3,9] ...` from Maven or `/p/A.java:3: error: ...` from javac, with the indented lines below. */
const COMPILER_ERROR =
  /^(?:\[ERROR\] (\S.*?\.java):\[\d+,\d+\]|(\S.*?\.java):\d+: error:).*(?:\n(?:\[ERROR\] )?[ \t]+\S.*|\n.*\n *\^$)*/gm

/** The frames of the JDK, the runner and the build tool, which are most of a trace. */
const FOREIGN_FRAME =
  /^\s*at (?:\S*\/)?(?:java|jdk|sun|junit|worker|org\.(?:junit|gradle|assertj|hamcrest|apache\.maven))\..*\n?/gm

const sources = (top: string, folder = ""): ReadonlyArray<string> =>
  entriesIfAny(Path.join(top, folder)).flatMap((entry) => {
    const path = child(folder, entry.name)
    if (!entry.isDirectory()) return entry.name.endsWith(".java") ? [path] : []
    const isOutput = /^(target|build)$/.test(entry.name) && !folder.split("/").includes("src")
    return isOutput || entry.name.startsWith(".") ? [] : sources(top, path)
  })

const loadErrors = (
  errors: ReadonlyArray<RegExpExecArray>,
  files: ReadonlyArray<string>
): ReadonlyArray<TestResult> => {
  const byFile = new Map<string, Map<string, string>>()
  for (const [said, fromMaven, path = fromMaven ?? ""] of errors) {
    const file = files.filter((one) => `/${path}`.endsWith(`/${one}`)).toSorted((a, b) => b.length - a.length)[0]
    if (file === undefined) continue
    const message = said.replaceAll("[ERROR] ", "").replace(path, () => file)
    // Maven says each error twice.
    byFile.set(file, (byFile.get(file) ?? new Map()).set(message.split("\n", 1)[0], message))
  }
  return Array.from(byFile, ([file, messages]) => ({
    id: file,
    file,
    status: "load-error",
    message: excerpt([...messages.values()].join("\n"))
  }))
}

export const amend = (runs: ReadonlyArray<Run>, { outcome, directory }: Ended): ReadonlyArray<Run> => {
  const isUnexplained = outcome.exitCode !== 0 && !runs.some(({ tests }) => tests?.some(isRed))
  const errors = isUnexplained ? [...stripVTControlCharacters(outcome.output).matchAll(COMPILER_ERROR)] : []
  if (errors.length === 0 && !runs.some(({ runner }) => runner === "junit")) return runs

  const files = sources(directory)
  const byName = new Map<string, Array<string>>()
  for (const file of files) byName.set(Path.basename(file), [...(byName.get(Path.basename(file)) ?? []), file])
  const located = (test: TestResult): TestResult => {
    const file = test.file === undefined ? fileOfId(test.id, (name) => byName.get(name) ?? []) : undefined
    if (file === undefined) return test
    return { ...test, file, ...(test.message && { message: test.message.replace(FOREIGN_FRAME, "").trim() }) }
  }
  const unloaded = loadErrors(errors, files)
  return [
    ...runs.map((run) => (run.runner === "junit" ? { ...run, tests: run.tests?.map(located) } : run)),
    ...(unloaded.length > 0 ? [{ runner: "junit", tests: unloaded }] : [])
  ]
}
