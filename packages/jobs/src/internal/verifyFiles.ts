/** The files of `coder verify --report`. */
import { block, list, text } from "@coder/host/Markdown"
import { option } from "@coder/host/Spelling"
import { abridged, listed } from "@coder/host/Text"
import { describe } from "@coder/syntax/Concerns"
import type { ReviewItem } from "@coder/verifier/Verdict"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import * as Errors from "../Errors.js"
import { LIMITS, makeFolder } from "../Files.js"
import type { JobError } from "../JobError.js"
import * as Outputs from "../Outputs.js"
import type { VerifyReport } from "./verifyReport.js"
import { causes, cure, headline } from "./verifySummary.js"

export const REPORT_FILES = { json: "verify.json", markdown: "verify.md" } as const

const SHOWN = { ids: 10, causes: 10, items: 5, lines: 12 }

const linesOf = (form = ""): ReadonlyArray<string> =>
  form.trim() === "" ? [] : abridged(form.trimEnd().split("\n"), SHOWN.lines)

const itemBlocks = ({ id, file, line, message, before, after }: ReviewItem): ReadonlyArray<string> => {
  const [old, now] = [linesOf(before), linesOf(after)]
  const rows = (old.length > now.length ? old : now).map(
    (_, at) => `| ${text(old[at] ?? "")} | ${text(now[at] ?? "")} |`
  )
  return [
    `**${id}** ${text(line > 0 ? `${file}:${line}` : file)} ${text(message)}`,
    ...(rows.length === 0 ? [] : [["| Before | After |", "| --- | --- |", ...rows].join("\n")])
  ]
}

const reviewBlocks = ({ review = [], accepted = [] }: VerifyReport): ReadonlyArray<string> => {
  if (review.length === 0) return []
  const groups = Object.entries(Arr.groupBy(review, ({ kind }) => kind)).flatMap(([kind, items]) => [
    `## ${text(kind)} (${items.length})`,
    ...items.slice(0, SHOWN.items).flatMap(itemBlocks),
    ...(items.length > SHOWN.items ? [`And ${items.length - SHOWN.items} more, which ${REPORT_FILES.json} lists.`] : [])
  ])
  const ids = [...accepted, ...review].map(({ id }) => id).join(" ")
  return [
    ...groups,
    "If that is what you want, run the same command with:",
    block(`${option("accept")} ${ids}`, "text")
  ]
}

const ANSWERS = { true: "passed", false: "failed", null: "needs review" }

const markdown = (report: VerifyReport): string => {
  const { tests, base, error, review = [] } = report
  const concerns = (report.concerns ?? []).map(describe)
  const facts = [
    ...(base === undefined ? [] : [`Base: ${base}`]),
    ...report.commands.map(({ command, passed }) => `${command}: ${passed ? "passed" : "failed"}`),
    `Tests: ${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`,
    `Isolation: ${report.isolation ?? "nothing was run"}`
  ]
  const failed = causes(report)
  const blocks = [
    `# coder verify: ${ANSWERS[`${report.passed}`]}`,
    text(error === undefined ? headline(report) : `Error: ${error.message}`),
    ...failed
      .slice(0, SHOWN.causes)
      .flatMap(({ ids, message }) => [`## ${text(listed(ids, 3))}`, block(message, "text")]),
    ...list(
      "Also failing",
      failed.slice(SHOWN.causes).flatMap(({ ids }) => ids),
      SHOWN.ids
    ),
    ...cure(report).map(text),
    ...reviewBlocks(report),
    "## What ran",
    facts.map((fact) => `- ${text(fact)}`).join("\n"),
    ...list("From red to green", report.red_to_green ?? [], SHOWN.ids),
    ...list("Loaded by no check", report.untested ?? [], SHOWN.ids),
    ...list("Concerns", Arr.difference(concerns, review.map(describe)), SHOWN.ids),
    ...list("Warnings", Arr.difference(report.warnings, concerns), SHOWN.ids)
  ]
  return `${blocks.join("\n\n")}\n`
}

const storedReport = Schema.decodeOption(
  Schema.parseJson(
    Schema.Struct({ version: Schema.Number, failing: Schema.Array(Schema.String), output: Schema.String })
  )
)

const KINDS = {
  json: { name: "a report", matches: (json) => Option.isSome(storedReport(json)), bytes: LIMITS.proof },
  markdown: { name: "a report", matches: (start) => /^# coder verify: (passed|failed|needs review)\n/.test(start) }
} satisfies Record<string, Outputs.Kind>

/** Refuses a folder that cannot take the report, before anything runs. */
export const prepareReportFolder = (folder: string): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    yield* makeFolder(folder)
    yield* Outputs.check(Path.join(folder, REPORT_FILES.json), KINDS.json)
    yield* Outputs.check(Path.join(folder, REPORT_FILES.markdown), KINDS.markdown)
  })

/** The report, with an `error` if it could not be written. */
export const writeReport = (folder: string, report: VerifyReport): Effect.Effect<VerifyReport, never, FileSystem> =>
  Outputs.write([
    { path: Path.join(folder, REPORT_FILES.json), kind: KINDS.json, text: `${JSON.stringify(report, null, 2)}\n` },
    { path: Path.join(folder, REPORT_FILES.markdown), kind: KINDS.markdown, text: markdown(report) }
  ]).pipe(
    Effect.match({
      onSuccess: () => report,
      onFailure: (error) => ({ ...report, error: report.error ?? Errors.describe(error) })
    })
  )
