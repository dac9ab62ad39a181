/** One run's record as a page, in the style of the eval report. */
import type { Run } from "@coder/jobs/Records"
import { usageWords } from "@coder/jobs/Reports"
import { structuredPatch } from "diff"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Markup, markup } from "./internal/markup.js"
import { badge, head } from "./internal/style.js"

type Attempt = Run["attempts"][number]

const STYLE = new Markup(`<style>
p, td, h1 { overflow-wrap: anywhere } pre { margin: .4rem 0 } .text { white-space: pre-wrap; overflow-wrap: anywhere }
.diff > span { display: block; min-width: fit-content } .diff .good { background: #1a8f4a22 } .diff .bad { background: #d0452f22 }
.attempt { margin-top: .8rem } .faint { opacity: .6 }
@media (max-width: 40rem) { details details, details p { margin-left: 0 } pre { font-size: 12px } }
</style>`)

/** A rewrite is easier to read whole, and comparing takes time by the square of this. */
const MOST_LINES_CHANGED = 400
/** Deeper repairs stand beside their parents, so that a long chain still fits a phone. */
const DEEPEST = 3

/** What an attempt changed: its patch, a repair's difference from its parent, or else the whole module. */
export const change = (
  run: Run,
  { candidate, parent }: Attempt
): { readonly text: string; readonly isDiff: boolean } => {
  const whole = { text: candidate ?? "", isDiff: run.command === "fix" }
  const before = run.attempts.find(({ id }) => id === parent)?.candidate ?? null
  if (whole.isDiff || before === null || candidate === null) return whole
  const patch = structuredPatch("", "", before, candidate, "", "", { context: 2, maxEditLength: MOST_LINES_CHANGED })
  const lines = patch?.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines
  ])
  return lines === undefined ? whole : { text: lines.join("\n"), isDiff: true }
}

const TONES: Record<string, string> = { "+": "good", "-": "bad", "@": "faint" }

const coloured = (diff: string): Markup => {
  let inHunk = false
  const lines = diff
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => {
      inHunk = line.startsWith("@@") || (inHunk && !line.startsWith("diff "))
      return markup`<span class="${inHunk ? (TONES[line.charAt(0)] ?? "") : "faint"}">${line || " "}</span>`
    })
  return markup`<pre class="diff">${lines}</pre>`
}

const text = (content: string): Markup => markup`<pre class="text">${content}</pre>`

const folded = (label: string, hint: string, body: Markup): Markup =>
  markup`<details><summary>${label} <small>${hint}</small></summary>${body}</details>`

const start = (content: string): string => content.trim().slice(0, 70).split("\n", 1)[0] ?? ""

const decodeFields = Schema.decodeOption(Schema.parseJson(Schema.Record({ key: Schema.String, value: Schema.Unknown })))

/** One block an argument, since a file's text cannot be read as JSON. */
const fields = (json: string): Markup =>
  Option.match(decodeFields(json), {
    onNone: () => text(json),
    onSome: (values) =>
      markup`${Object.entries(values).map(
        ([name, value]) =>
          markup`<small>${name}</small>${text(typeof value === "string" ? value : JSON.stringify(value))}`
      )}`
  })

const LABELS: Record<string, string> = { system: "Instructions", user: "Prompt", assistant: "Reply", tool: "Tool" }

const message = ({ role, content, reasoning, tool_calls = [] }: Attempt["messages"][number]): ReadonlyArray<Markup> => [
  ...(reasoning === undefined ? [] : [folded("Reasoning", start(reasoning), text(reasoning))]),
  ...(content === "" && tool_calls.length > 0 ? [] : [folded(LABELS[role] ?? role, start(content), text(content))]),
  ...tool_calls.map((call) => folded(`Call to ${call.name}`, start(call.arguments), fields(call.arguments)))
]

const failure = ({ id, message: why }: Attempt["failures"][number]): Markup =>
  markup`<pre class="bad text">${id}\n${why}</pre>`

const body = (run: Run, attempt: Attempt): Markup => {
  const { candidate, error, messages } = attempt
  const [first, ...others] = attempt.failures
  const changed = change(run, attempt)
  const parts = [
    changed.text !== "" && (changed.isDiff ? coloured(changed.text) : markup`<pre>${changed.text}</pre>`),
    error !== null && markup`<pre class="bad text">${error}</pre>`,
    first !== undefined && failure(first),
    others.length > 0 && folded("More failures", String(others.length), markup`${others.map(failure)}`),
    candidate !== null && candidate !== changed.text && folded("The whole module", "", markup`<pre>${candidate}</pre>`),
    messages.length > 0 && folded("Conversation", `${messages.length} messages`, markup`${messages.map(message)}`)
  ]
  return markup`${parts.filter((part) => part !== false)}`
}

const branch = (run: Run, attempt: Attempt, depth: number): Markup => {
  const { id, rung, parent, status, delegate, tests, usage } = attempt
  const total = tests === null ? 0 : tests.passed + tests.failed
  const facts = [delegate, ...(total === 0 ? [] : [`${tests?.passed}/${total} tests passed`]), ...usageWords(usage)]
  const repairs = run.attempts
    .filter((one) => one.parent === id && one.id > id)
    .map((one) => branch(run, one, depth + 1))
  const [inside, beside] = depth < DEEPEST ? [repairs, []] : [[], repairs]
  return markup`<details class="attempt" ${status === "repeat" ? "" : "open"}>
<summary>#${id} ${rung}${parent === null ? "" : ` of #${parent}`} ${badge(status)} <small>${facts.join(", ")}</small></summary>
${body(run, attempt)}${inside}</details>${beside}\n`
}

/** The attempts that repair no other. */
export const roots = ({ attempts }: Run): ReadonlyArray<Attempt> =>
  attempts.filter(({ id, parent }) => !attempts.some((one) => one.id === parent && one.id < id))

export const render = (run: Run): string => {
  const facts = {
    Command: `coder ${run.command}`,
    Folder: run.directory,
    Started: run.started.replace(/T(\d\d:\d\d).*/, " $1 UTC"),
    Spent: [`${run.gens_spent} ${run.gens_spent === 1 ? "generation" : "generations"}`, ...usageWords(run.usage)].join(
      ", "
    )
  }
  const rows = Object.entries(facts).map(([label, value]) => markup`<tr><th>${label}</th><td>${value}</td></tr>`)
  const cut = run.truncated
    ? markup`<p class="other">The record reached its limit on size, and leaves things out.</p>`
    : ""
  const task = run.task.length > 600 ? folded("Task", start(run.task), text(run.task)) : text(run.task)
  return markup`${head(`coder run ${run.run_id}`)}${STYLE}<p>${badge(run.status)} ${run.note}</p>${run.other_failures.map(failure)}${task}<table>${rows}</table>${cut}
<h2>Attempts</h2>${run.attempts.length === 0 ? markup`<p>None.</p>` : roots(run).map((root) => branch(run, root, 0))}`
    .source
}
