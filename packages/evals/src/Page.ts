/** The HTML report: one page with no script and nothing to fetch. */
import type * as Outputs from "@coder/jobs/Outputs"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { EvalError } from "./EvalError.js"
import { chart, colour } from "./internal/chart.js"
import { type Markup, markup } from "./internal/markup.js"
import { badge, head } from "./internal/style.js"
import type { Attempt, Row } from "./Row.js"
import * as Summary from "./Summary.js"

/** This page, or that of one run. */
export const KIND: Outputs.Kind = {
  name: "a page",
  matches: (start) => /^<!doctype html>[^]*?<title>coder (eval|run \S+)<\/title>/.test(start)
}

export interface Run {
  readonly name: string
  readonly rows: Stream.Stream<Row, EvalError>
}

/** An attempt, with the repairs of it nested inside. */
const branch = (attempt: Attempt, all: ReadonlyArray<Attempt>): Markup => {
  const repairs = all.filter((other) => other.parent === attempt.id && other.id > attempt.id)
  const failures = (attempt.failures ?? []).map(({ id, message }) => markup`<pre class="bad">${id}\n${message}</pre>`)
  const failing = attempt.failing.length === 0 ? "" : `, ${attempt.failing.length} failing`
  return markup`<details ${attempt.status === "repeat" ? "" : "open"}><summary>#${attempt.id} ${attempt.rung} ${badge(attempt.status)}
<small>${attempt.delegate}${failing}</small></summary>
<pre>${attempt.candidate ?? attempt.error ?? "no candidate"}</pre>${failures}${repairs.map((repair) => branch(repair, all))}</details>`
}

const task = (row: Row): Markup => {
  const verdict =
    row.error !== undefined ? "unscored" : row.passed === null ? "unverified" : row.passed ? "passed" : "failed"
  const holdout =
    row.holdout?.passed === false ? markup`<p>Holdout failures: ${row.holdout.failing.join(", ")}</p>` : ""
  const roots = row.attempts.filter((attempt) => attempt.parent === null)
  return markup`<details><summary>${badge(verdict)} ${row.id} <small>${row.error?.message ?? row.note}</small></summary>
${holdout}${roots.map((root) => branch(root, row.attempts))}</details>\n`
}

const comparison = (runs: ReadonlyArray<Run>, summaries: ReadonlyArray<Summary.Summary>): Markup => {
  const tables = summaries.map(Summary.table)
  const heads = runs.map(({ name }, run) => markup`<th><span style="color: ${colour(run)}">●</span> ${name}</th>`)
  const rows = (tables[0] ?? []).map(
    ([label], index) =>
      markup`<tr><th>${label}</th>${tables.map((table) => markup`<td>${table[index]?.[1] ?? ""}</td>`)}</tr>`
  )
  return markup`<div class="wide"><table><tr><th></th>${heads}</tr>${rows}</table></div>`
}

/** The page, in pieces, so that a large run is never in memory whole. */
export const render = (runs: ReadonlyArray<Run>): Stream.Stream<string, EvalError> =>
  Stream.flatMap(
    Effect.forEach(runs, (run) => Summary.of(run.rows)),
    (summaries) =>
      Stream.concat(
        Stream.make(markup`${head("coder eval")}<h2>Solve rate</h2>${chart(summaries)}${comparison(runs, summaries)}`),
        Stream.flatMap(Stream.fromIterable(runs), ({ name, rows }) =>
          Stream.concat(Stream.make(markup`<h2>Tasks of ${name}</h2>`), Stream.map(rows, task))
        )
      )
  ).pipe(Stream.map((piece) => piece.source))
