/** Tells a command that cannot work from one that fails because the code is not right yet. */
import { stripVTControlCharacters } from "node:util"
import type { Complaint, Ended, Run } from "../../../languages/commands.js"
import { projects } from "../../../Runners.js"
import type { Breakage } from "../../reports/result.js"

export interface Diagnosis {
  readonly kind: Breakage
  readonly message: string
}

const CURES: Readonly<Record<Breakage, string>> = {
  "no-tests": "Check the folder, the paths and any filter.",
  "missing-program": "Install it, or correct the command.",
  "not-executable": "Make it executable, or correct the command.",
  "bad-arguments": "Correct the command.",
  "missing-dependency": "Commands have no network, so fetch the project's dependencies first.",
  "reporter-crashed": "That is a fault in coder, so please report it. Another version of the test runner may avoid it."
}

/** What the shell and make say. */
const general: ReadonlyArray<Complaint> = [
  [/^\S*sh(: (line )?\d+)?: (exec: )?[^\s/]+: (command )?not found$/m, "missing-program"],
  [/^(\S*make(\[\d+\])?|\S*env): \S+: (No such file or directory|Command not found)$/m, "missing-program"],
  [
    /^\S*make: \*\*\* (No rule to make target [`'][^']*'\.|No targets specified and no makefile found)/m,
    "bad-arguments"
  ],
  [/^\S*make: (unrecognized|invalid) option.*/m, "bad-arguments"],
  [/^\S*sh: (\d+: cannot open .*|[^\s:]+: No such file or directory)$/m, "bad-arguments"]
]

const quoted = (line: string, kind: Breakage, cure = CURES[kind]): Diagnosis => ({
  kind,
  message: `${line.trim().slice(0, 300).replace(/\.$/, "")}. ${cure}`
})

const NO_TESTS = quoted("It found no tests", "no-tests")

export const diagnose = ({ argv, outcome }: Ended, runs: ReadonlyArray<Run>, crash = ""): Diagnosis | undefined => {
  if (crash !== "" && outcome.exitCode !== 0)
    return quoted(`coder's own test reporter crashed: ${crash}`, "reporter-crashed")
  const languages = projects.map(({ commands }) => commands)
  const tests = runs.flatMap((run) => (run.mayNotHaveStarted ? [] : (run.tests ?? [])))
  if (outcome.timedOut || tests.some(({ status }) => status !== "load-error")) return undefined
  const output = stripVTControlCharacters(outcome.output).replaceAll(/^(.{1000}).+$/gm, "$1")
  const foundNothing = runs.length > 0 && runs.every((run) => run.tests?.length === 0)
  const mayBeEmpty = languages.some(({ allowsNoTests }) => argv.some((word) => allowsNoTests?.test(word)))
  if (outcome.exitCode === 0) return foundNothing && !mayBeEmpty ? NO_TESTS : undefined

  const [refusal] = runs.flatMap((run) => run.refusal ?? [])
  if (refusal !== undefined) return quoted(refusal, "bad-arguments")
  const [program = ""] = argv
  const isAboutProgram = output.trim().split("\n").length === 1 && output.includes(program)
  if (outcome.exitCode === 127 && isAboutProgram) return quoted(output, "missing-program")
  if (outcome.exitCode === 126 && isAboutProgram) return quoted(output, "not-executable")
  // The text of a test file that did not load could say anything.
  if (tests.length > 0) return undefined
  for (const [pattern, kind, cure] of [...general, ...languages.flatMap(({ complaints = [] }) => complaints)]) {
    const said = pattern.exec(output)?.[0]
    if (said !== undefined) return quoted(said, kind, cure)
  }
  return foundNothing && runs.every((run) => run.failsWhenEmpty) && outcome.exitCode !== -1 ? NO_TESTS : undefined
}
