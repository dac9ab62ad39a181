/** Records on the screen: the list of them, and one run's tree of attempts. */
import { change, roots } from "@coder/evals/RunPage"
import type { Run, Summary } from "@coder/jobs/Records"
import { usageWords } from "@coder/jobs/Reports"
import { gist } from "./gist.js"
import { diffText } from "./patch.js"
import { type Colour, headline, paint, plain, plural } from "./style.js"

type Attempt = Run["attempts"][number]

const CHANGE_LINES = 20
const WIDTH = 160
/** A long chain of repairs would otherwise walk off the screen. */
const DEEPEST = 6

const COLOURS: Record<string, Colour> = { passed: "green", usable: "green", failed: "red", error: "red" }

const status = (word: string): string => paint(COLOURS[word.trim()] ?? "yellow", plain(word), process.stdout)
const dim = (text: string): string => paint("dim", text, process.stdout)
const clipped = (line: string, most = WIDTH): string => (line.length > most ? `${line.slice(0, most - 1)}…` : line)

/** In the user's own time zone. */
const when = (iso: string): string => new Date(iso).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" })

export const runTable = (runs: ReadonlyArray<Summary>): ReadonlyArray<string> => {
  if (runs.length === 0) return []
  const rows = [
    ["ID", "STARTED", "COMMAND", "STATUS", "GENS", "FOLDER", "TASK"],
    ...runs.map((run) => [
      run.run_id,
      when(run.started),
      headline(run.command),
      headline(run.status),
      String(run.gens_spent),
      clipped(headline(run.directory.split(/[\\/]/).at(-1) ?? ""), 20),
      clipped(headline(run.task), 50)
    ])
  ]
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0))
  return rows.map((row, index) =>
    row
      .map((cell, column) => cell.padEnd(width(column)))
      .map((cell, column) => (column === 3 && index > 0 ? status(cell) : cell))
      .join("  ")
      .trimEnd()
  )
}

const changeLines = (run: Run, attempt: Attempt): ReadonlyArray<string> => {
  const { text, isDiff } = change(run, attempt)
  if (text === "" || attempt.status === "repeat") return []
  const all = text.trimEnd().split(/\r?\n/)
  const shown = plain(
    all
      .slice(0, CHANGE_LINES)
      .map((line) => clipped(line))
      .join("\n")
  )
  const rest = all.length > CHANGE_LINES ? [dim(`and ${plural(all.length - CHANGE_LINES, "more line")}`)] : []
  return [...(isDiff ? diffText(shown) : shown).split("\n").map((line) => `${dim("│")} ${line}`.trimEnd()), ...rest]
}

const branch = (run: Run, attempt: Attempt, depth: number): ReadonlyArray<string> => {
  const { id, rung, parent, delegate, tests, failures, error, usage, messages } = attempt
  const total = tests === null ? 0 : tests.passed + tests.failed
  const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls).length
  const facts = [
    status(rung === "draft" && attempt.status === "passed" ? "usable" : attempt.status),
    ...(total === 0 ? [] : [`${tests?.passed}/${total} tests passed`]),
    ...(calls === 0 ? [] : [plural(calls, "tool call")]),
    ...usageWords(usage)
  ]
  const [first] = failures
  const why = first === undefined ? error && clipped(headline(error)) : gist(first)
  const indent = "    ".repeat(Math.min(depth, DEEPEST))
  return [
    "",
    `${indent}#${id} ${headline(rung)}${parent === null ? "" : ` of #${parent}`} (${headline(delegate)}): ${facts.join(", ")}`,
    ...[...changeLines(run, attempt), ...(why ? [paint("red", why, process.stdout)] : [])].map(
      (line) => `${indent}  ${line}`
    ),
    ...run.attempts.filter((one) => one.parent === id && one.id > id).flatMap((one) => branch(run, one, depth + 1))
  ]
}

export const runLines = (run: Run): ReadonlyArray<string> => [
  `Run ${run.run_id}: ${headline(run.command)} in ${headline(run.directory)}, ${when(run.started)}`,
  `Task: ${clipped(headline(run.task))}`,
  ...roots(run).flatMap((root) => branch(run, root, 0)),
  "",
  `${status(run.status)}${run.note && `: ${headline(run.note)}`} (${[plural(run.gens_spent, "generation"), ...usageWords(run.usage)].join(", ")})`,
  ...run.other_failures.slice(0, 1).map((failure) => `  ${paint("red", gist(failure), process.stdout)}`),
  ...(run.truncated ? ["The record reached its limit on size, and leaves things out."] : [])
]
