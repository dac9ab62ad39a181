/** The lines of a record, put together as attempts. */
import * as Schema from "effect/Schema"
import { AttemptReport, Counts, FailureReport, totalUsage, UsageReport } from "../../Reports.js"
import { CANCELLED, type Place } from "../replay/step.js"
import { EXHAUSTED, type Line, type Stored, VERSION } from "./format.js"
import { isRunning } from "./store.js"

const Message = Schema.Struct({
  /** `system`, `user`, `assistant` or `tool`. */
  role: Schema.String,
  content: Schema.String,
  reasoning: Schema.optional(Schema.String),
  tool_calls: Schema.optional(Schema.Array(Schema.Struct({ name: Schema.String, arguments: Schema.String })))
})

const Attempt = Schema.Struct({
  /** Its `status` is as in a result, or `unfinished`. */
  ...AttemptReport.omit("failing", "error").fields,
  /** A module's source, or a diff. */
  candidate: Schema.NullOr(Schema.String),
  tests: Schema.NullOr(Counts),
  failures: Schema.Array(FailureReport),
  error: Schema.NullOr(Schema.String),
  usage: UsageReport,
  messages: Schema.Array(Message)
})
type Attempt = typeof Attempt.Type

export const Summary = Schema.Struct({
  run_id: Schema.String,
  command: Schema.String,
  directory: Schema.String,
  task: Schema.String,
  started: Schema.String,
  /** That of its result, or `error`, `interrupted`, `killed` or `running`. More may be added. */
  status: Schema.String,
  note: Schema.String,
  gens_spent: Schema.Number,
  usage: UsageReport
})

export const Run = Schema.Struct({
  version: Schema.Number,
  ...Summary.fields,
  /** Whether something was left out, to keep within the bound on size. */
  truncated: Schema.Boolean,
  attempts: Schema.Array(Attempt),
  /** Those of the result that no attempt has: of the holdout tests, say, or of the last run of the whole suite. */
  other_failures: Schema.Array(FailureReport),
  /** What the job returned, if it got that far. */
  result: Schema.NullOr(Schema.Record({ key: Schema.String, value: Schema.Unknown }))
})

const UNJUDGED = { status: "unfinished", candidate: null, tests: null, failures: [], error: null }

const placed = ({ attempt: id, rung, parent, delegate }: Place, before: Attempt | undefined): Attempt => ({
  usage: totalUsage([]),
  messages: [],
  ...before,
  ...UNJUDGED,
  id,
  rung,
  parent,
  delegate
})

const updated = (before: Attempt | undefined, line: Extract<Line, { attempt: number }>): Attempt | undefined => {
  if (line.kind === "judged") {
    // A replay that was cut short says less than is known already.
    if (before === undefined || (line.verdict === undefined && before.status !== UNJUDGED.status)) return before
    return { ...before, ...line.verdict, status: line.status, error: line.error ?? null, usage: totalUsage([line]) }
  }
  const attempt = placed(line, before)
  if (line.kind === "said") return { ...attempt, messages: [...attempt.messages, ...line.messages] }
  const usage = totalUsage([line])
  if (line.kind === "reply") {
    const { text: content, reasoning, toolCalls } = line.reply
    const tool_calls = toolCalls?.map((call) => ({ name: call.name, arguments: call.arguments }))
    const message = {
      role: "assistant",
      content,
      ...(reasoning && { reasoning }),
      ...(tool_calls?.length && { tool_calls })
    }
    return { ...attempt, usage, messages: [...attempt.messages, message] }
  }
  const { outcome } = line
  if ("reason" in outcome) {
    return outcome.reason === CANCELLED
      ? { ...attempt, usage, status: CANCELLED }
      : { ...attempt, usage, status: "error", error: outcome.message }
  }
  return {
    ...attempt,
    usage,
    candidate: typeof outcome.candidate === "string" ? outcome.candidate : outcome.candidate.diff
  }
}

/** Numbered through the searches, as in a result. */
const attemptsOf = (lines: ReadonlyArray<Line>): ReadonlyArray<Attempt> => {
  const searches = new Map<string, Map<number, Attempt>>()
  for (const line of lines) {
    if (!("attempt" in line)) continue
    const search = searches.get(line.search) ?? new Map<number, Attempt>()
    const attempt = updated(search.get(line.attempt), line)
    if (attempt !== undefined) searches.set(line.search, search.set(line.attempt, attempt))
    if (line.kind === "judged" && line.status === EXHAUSTED) search.delete(line.attempt)
  }
  let offset = 0
  return [...searches.values()].flatMap((search) => {
    const [before, own] = [offset, [...search.values()].sort((a, b) => a.id - b.id)]
    offset += own.at(-1)?.id ?? 0
    return own.map((one) => ({ ...one, id: one.id + before, parent: one.parent === null ? null : one.parent + before }))
  })
}

const hasFailures = Schema.is(Schema.Struct({ failures: Schema.Array(FailureReport) }))
const failuresOf = (result: unknown) => (hasFailures(result) ? result.failures : [])

export const runOf = (stored: Stored): typeof Run.Type => {
  const { id, header, lines } = stored
  const last = lines.findLast(({ kind }) => kind === "start" || kind === "stop")
  const stop = last?.kind === "stop" ? last : undefined
  const attempts = attemptsOf(lines)
  const seen = new Set(attempts.flatMap(({ failures }) => failures.map((failure) => failure.id)))
  const spenders = attempts.map(({ usage }) => ({
    usage: { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens, costUsd: usage.cost_usd }
  }))
  return {
    version: VERSION,
    run_id: id,
    command: header.command,
    directory: header.directory,
    task: header.task,
    started: header.at,
    status: stop?.status ?? (isRunning(stored) ? "running" : "killed"),
    note: stop?.note ?? "",
    gens_spent: attempts.length,
    usage: totalUsage(spenders),
    truncated: lines.some(({ kind }) => kind === "cut"),
    attempts,
    other_failures: failuresOf(stop?.result).filter(({ id: test }) => !seen.has(test)),
    result: stop?.result ?? null
  }
}
