/** Tells a command that cannot work from one that fails because the code is not right yet. */
import { stripVTControlCharacters } from "node:util"
import type { Outcome } from "../../../Sandbox.js"
import type { Run } from "./collect.js"

const INSTALL = "Install it, or correct the command."
const CORRECT = "Correct the command."
const DOWNLOAD = "Commands have no network, so fetch the project's dependencies first."
const NO_TESTS = "It found no tests. Check the folder, the paths and any filter."

/** What programs say when they cannot start their work, each with the cure. These never decide a pass. */
const complaints: ReadonlyArray<readonly [RegExp, string]> = [
  [/^\S*sh(: (line )?\d+)?: (exec: )?[^\s/]+: (command )?not found$/m, INSTALL],
  [/^(\S*make(\[\d+\])?|\S*env): \S+: (No such file or directory|Command not found)$/m, INSTALL],
  [/^pyenv: \S+: command not found$/m, INSTALL],
  [/^\S[^\n:]*python[\d.]*: No module named \w+$/m, INSTALL],
  [/^npm (error|ERR!) (could not determine executable|npx canceled|code ENOTCACHED).*/m, INSTALL],
  [/^error: no such (sub)?command: .*/m, INSTALL],
  [/^(npm (error|ERR!) |.*ERR_PNPM_NO_SCRIPT.*)Missing script: .*/m, CORRECT],
  [/^npm (error|ERR!) (enoent Could not read package\.json|No workspaces found)|^Unknown command: .*/m, CORRECT],
  [/^(error Command ".*" not found|Usage Error: Couldn't find a script named .*)/m, CORRECT],
  [/^Error: no test specified$/m, "Give package.json a test script, or name the test runner."],
  [/^\S*make: \*\*\* (No rule to make target [`'][^']*'\.|No targets specified and no makefile found)/m, CORRECT],
  [/^\S*make: (unrecognized|invalid) option.*/m, CORRECT],
  [/^\S[^\n:]*python[\d.]*: can't open file .*/m, CORRECT],
  [/^\S*sh: (\d+: cannot open .*|[^\s:]+: No such file or directory)$/m, CORRECT],
  [/^\S*node: bad option: .*|^Could not find '.*'$/m, CORRECT],
  [/^(CACError: .*|● Unrecognized CLI Parameters?)/m, CORRECT],
  [/^(No test files found|No tests found|NO TESTS RAN).*/m, "Check the folder, the paths and any filter."],
  [/^(flag provided but not defined: .*|go \S+: unknown command|invalid value ".*" for flag .*)/m, CORRECT],
  [/^(go: )?(go\.mod file not found|cannot find main module|no Go files in |no packages to test).*/m, CORRECT],
  [/^(pattern \S+: .*|stat .*: directory not found)$/m, CORRECT],
  [/^error: (unexpected argument|no (test|bin|example|bench) target|could not find `Cargo\.toml`).*/m, CORRECT],
  [/^error: (Unrecognized option|package ID specification|manifest path).*/m, CORRECT],
  [/^.*module lookup disabled by GOPROXY=off/m, DOWNLOAD],
  [/^.*(you're using offline mode|but --offline was specified).*/m, DOWNLOAD]
]

const quoted = (line: string, cure: string): string => `${line.trim().slice(0, 300).replace(/\.$/, "")}. ${cure}`

/** Some commands are meant to pass without running a test. */
const mayBeEmpty = (argv: ReadonlyArray<string>): boolean =>
  argv.some((word) => word === "--passWithNoTests" || /^(-run=)?\^\$$/.test(word))

export const diagnose = (argv: ReadonlyArray<string>, outcome: Outcome, runs: ReadonlyArray<Run>): string | null => {
  const tests = runs.flatMap((run) => run.tests ?? [])
  // Go reports a test program that rejects a flag as a failure of the package, which has no test's name in it.
  const hasRunTests = tests.some(
    ({ status, message }) => status !== "load-error" && !message?.startsWith("flag provided but not defined")
  )
  if (outcome.timedOut || hasRunTests) return null
  const output = stripVTControlCharacters(outcome.output).replaceAll(/^(.{1000}).+$/gm, "$1")
  const foundNothing = runs.length > 0 && runs.every((run) => run.tests?.length === 0)
  if (outcome.exitCode === 0) return foundNothing && !mayBeEmpty(argv) ? NO_TESTS : null

  if (runs.some((run) => run.isMisused)) {
    const said = /^(\S.*: error: .*|ERROR: (?!usage).*)/m.exec(output)?.[0]
    return quoted(said ?? "pytest refused its arguments", CORRECT)
  }
  const [program = ""] = argv
  const isAboutProgram = output.trim().split("\n").length === 1 && output.includes(program)
  if (outcome.exitCode === 127 && isAboutProgram) return quoted(output, INSTALL)
  if (outcome.exitCode === 126 && isAboutProgram) return quoted(output, "Make it executable, or correct the command.")
  // The text of a test file that did not load could say anything.
  if (runs.some((run) => run.runner !== "go" && run.tests?.length)) return null
  for (const [pattern, cure] of complaints) {
    const said = pattern.exec(output)?.[0]
    if (said !== undefined) return quoted(said, cure)
  }
  return foundNothing && runs.every(({ runner }) => runner === "pytest") && outcome.exitCode !== -1 ? NO_TESTS : null
}
