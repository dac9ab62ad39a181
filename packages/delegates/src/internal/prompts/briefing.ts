/** The parts of a prompt that describe a change to a repository. */
import { fenced, listed as firstOf } from "@coder/host/Text"
import type { Judged } from "@coder/ladder/Attempt"
import type { Request } from "@coder/ladder/Proposer"
import { mayExtend } from "@coder/patch-units/AddedTests"
import { type Briefing, type File, mayBeDone } from "@coder/patch-units/Briefing"
import { DONE_RULE } from "../alreadyDone.js"
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import * as Planner from "@coder/patch-units/Planner"
import * as Policy from "@coder/patch-units/Policy"
import { withoutSecretFiles } from "@coder/patch-units/Visibility"
import * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import { estimateTokens } from "../ask.js"
import { checksSection } from "./findings.js"
import { clip } from "./fit.js"
import { oneLine, sections } from "./sections.js"

export const listed = (items: ReadonlyArray<string>, most = 30): string => firstOf(items.map(oneLine), most)

/** Every unit forbids these, and a model is never shown such a file, so naming them would only fill the prompt. */
const SECRETS = new Set(Planner.single({ task: "" }).forbidden_files)

const boundsSection = (briefing: Briefing): string => {
  const { unit } = briefing
  const { allowed_tests: tests = [], after_edit: afterEdit = [] } = unit
  const forbidden = unit.forbidden_files.filter((glob) => !SECRETS.has(glob))
  const commands = unit.verification_commands.map(Check.display)
  const rules = [
    unit.allowed_files.includes("**") ? "" : `Change only: ${listed(unit.allowed_files)}`,
    unit.kind === undefined || unit.allowed_files.includes("**")
      ? ""
      : "If the goal cannot be reached without another file, change that too, and the user will be asked.",
    forbidden.length === 0 ? "" : `Never change: ${listed(forbidden)}`,
    tests.length === 0
      ? "Leave existing tests and test configuration as they are, unless they are named above as files to change. New tests may be added."
      : `Where the goal changes what an existing test or snapshot in ${listed(tests)} expects, change it to match. Change no other test, and no test configuration. New tests may be added.`,
    ...afterEdit.map((argv) => `This runs after your edits, so leave to it what it writes: ${Check.display(argv)}`),
    unit.max_files_changed === undefined ? "" : `Most files changed: ${unit.max_files_changed}`,
    unit.max_lines_changed === undefined ? "" : `Most lines added and removed: ${unit.max_lines_changed}`,
    ...commands.map((command) =>
      unit.partial === true
        ? `Break nothing in this, and leave other steps' failures: ${command}`
        : `This must pass: ${command}`
    ),
    mayBeDone(briefing) ? DONE_RULE : "",
    ...unit.acceptance_criteria.filter(
      (criterion) => !commands.some((command) => criterion === `\`${command}\` passes`)
    )
  ]
  return ["# Rules", ...rules.filter((rule) => rule !== "").map((rule) => `- ${oneLine(rule)}`)].join("\n")
}

const draftSection = (unit: PatchUnit): string => {
  const forbidden = unit.forbidden_files.filter((glob) => !SECRETS.has(glob))
  return [
    "# Rules",
    "- Write only tests for that goal, and do not reach it: the code is changed later, to pass your tests.",
    "- Follow the style and the place of the nearest existing tests: add to their file, or put a new file beside it.",
    "- Change no existing test, no other code and no configuration.",
    "- A test must fail now: by an assertion, by the exception that is reported, or for want of a name that the goal asks for.",
    "- If the goal asks for something new and gives it no name, name it from the goal's own words, in the project's style.",
    "- A test must pass once the goal is reached in any sound way. Assert only what the goal states, in a few short tests.",
    ...(forbidden.length === 0 ? [] : [`- Never change: ${listed(forbidden)}`]),
    ...unit.verification_commands.map(
      (argv) => `- The checks, which must run your tests: ${oneLine(Check.display(argv))}`
    )
  ].join("\n")
}

/** Less of a file than this is not worth showing. */
const LEAST_FILE_TOKENS = 200

export const isWritable = (unit: PatchUnit, path: string): boolean =>
  Policy.refusal(unit, path, { exists: true }) === undefined

const fitFiles = ({ unit, files }: Briefing, tokens: number): ReadonlyArray<File> => {
  const sizeOf = ({ path, content }: File) => estimateTokens(path + content) + 20
  const shown = new Map<File, File>()
  let left = tokens
  // A file that may change is worth more than one that is only read.
  const byWorth = files.toSorted((a, b) => Number(isWritable(unit, b.path)) - Number(isWritable(unit, a.path)))
  for (const file of byWorth) {
    const share = file === byWorth.at(-1) ? left : left * 0.8
    if (sizeOf(file) > left && share < LEAST_FILE_TOKENS) continue
    const fitted = sizeOf(file) <= left ? file : { ...file, content: clip(file.content, share - 60), truncated: true }
    shown.set(file, fitted)
    left -= sizeOf(fitted)
  }
  return files.flatMap((file) => shown.get(file) ?? [])
}

/** As many of the outline's first lines as fit. */
const outlineSection = (outline: string, tokens: number): string => {
  let left = tokens
  const lines = outline.split("\n").filter((line) => line !== "" && (left -= estimateTokens(line) + 1) >= 0)
  return lines.length === 0 ? "" : `# Not shown, with line numbers\n${fenced(lines.join("\n"), "text")}`
}

/** The briefing within `tokens`, and its files as they were shown. */
export const fitBriefing = (
  briefing: Briefing,
  tokens: number
): { readonly text: string; readonly files: ReadonlyArray<File> } => {
  const { unit, failures } = briefing
  const rules = briefing.draftTests === true ? draftSection(unit) : clip(boundsSection(briefing), tokens / 6)
  const head = sections(`# Goal\n${clip(unit.goal.trim(), tokens / 4)}`, rules)
  const failing = (files: ReadonlyArray<File>) =>
    failures.length === 0 ? "" : `# Failing before any change\n${checksSection(failures, files, tokens / 5)}`
  const outline = outlineSection(briefing.outline ?? "", tokens / 6)
  const files = fitFiles(briefing, tokens - estimateTokens(head + failing(briefing.files) + outline))
  // The best-ranked files are the likeliest to change, so they go last, and a repair shares all that is before them.
  const listings = files.toReversed().map(({ path, content, truncated }) => {
    const limit = briefing.draftTests === true && mayExtend(unit, path, content) ? "only add tests" : "read only"
    const notes = [isWritable(unit, path) ? [] : limit, truncated ? "excerpts" : []].flat().join(", ")
    return `${oneLine(path)}${notes === "" ? "" : ` (${notes})`}\n${fenced(content.replace(/^\ufeff/, ""))}`
  })
  return { text: sections(head, files.length === 0 ? "" : "# Files", ...listings, outline, failing(files)), files }
}

/** The goal, its bounds, the files, and what fails at first. */
export const briefingSection = (briefing: Briefing, tokens: number): string => fitBriefing(briefing, tokens).text

const attemptSection = (
  heading: string,
  { candidate, verdict }: Judged<Patch>,
  tokens: number,
  files: ReadonlyArray<File>
): string => {
  const refused = verdict.failures.flatMap(({ id, repair }) => (repair?.kind === "out-of-scope" ? [id] : []))
  const diff = clip(
    withoutSecretFiles(candidate.diff, refused).replace(/^(?:diff --git|index) .*\n(?=index |--- )/gm, ""),
    tokens * 0.6
  )
  return sections(
    `# ${heading}\n${fenced(diff, "diff")}`,
    "With that change, this fails:",
    checksSection(verdict.failures, files, tokens - estimateTokens(diff))
  )
}

/** The patch to repair, or the best failed ones, each with its failures. Empty for a fresh draft. `files` are as the parent left them. */
export const patchFeedbackSection = (
  { parent, references }: Request<Patch>,
  tokens: number,
  files: ReadonlyArray<File> = []
): string => {
  if (parent !== undefined) return attemptSection("The last attempt", parent, tokens, files)
  const shown = references.slice(0, Math.min(3, Math.max(1, Math.floor(tokens / 400))))
  return sections(
    ...shown.map((one, index) => attemptSection(`Failed attempt ${index + 1}`, one, tokens / shown.length, []))
  )
}
