/** What a person needs to decide on a result of `verify`: one line, the causes, and the way past them. */
import { option } from "@coder/host/Spelling"
import { abridged, listed } from "@coder/host/Text"
import * as Sentinel from "@coder/sentinel/Sentinel"
import { describe } from "@coder/syntax/Concerns"
import { toFailure } from "@coder/verifier/Doubts"
import * as Arr from "effect/Array"
import type { VerifyReport } from "./verifyReport.js"

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

/** One line, such as "2 added, 1 renamed, 1 expectation changed; 3 tests went from red to green". */
export const headline = (report: VerifyReport): string => {
  const { test_changes: changes, red_to_green: mended = [], tests } = report
  if (changes === undefined || report.commands.some(({ passed }) => !passed))
    return `${counted(tests.passed, "test")} passed, ${tests.failed} failed, ${tests.skipped} skipped`
  // The tests of a change that is refused are not compared.
  if (causes(report).length > 0) return "The checks pass, but the change does not hold against its base"
  const parts = (["added", "renamed", "rewritten", "changed", "removed"] as const).flatMap((kind) => {
    const { length } = changes[kind]
    return length === 0 ? [] : `${kind === "changed" ? counted(length, "expectation") : length} ${kind}`
  })
  const green = mended.length === 0 ? "none" : counted(mended.length, "test")
  return `${parts.join(", ") || "No test changed"}; ${green} went from red to green`
}

/** Failures that say the same of different tests. */
export interface Cause {
  readonly ids: ReadonlyArray<string>
  /** That of the first. */
  readonly message: string
}

/** The failures by cause, without those that only repeat a review item. */
export const causes = ({ failures, review = [] }: Pick<VerifyReport, "failures" | "review">): ReadonlyArray<Cause> => {
  const items = new Set(review.map((item) => toFailure(item).id))
  const own = failures.filter(({ id }) => !items.has(id))
  return Object.values(Arr.groupBy(own, ({ id, kind, message }) => `${kind}: ${message.replaceAll(id, "")}`)).map(
    (group) => ({ ids: group.map(({ id }) => id), message: group[0].message })
  )
}

/** How to get past what failed. Review items have their own way, which is to accept them. */
export const cure = (report: VerifyReport): ReadonlyArray<string> => {
  if (report.passed !== false || report.error !== undefined || causes(report).length === 0) return []
  const red = report.commands.find(({ passed }) => !passed)
  if (red?.timed_out === true) return [`To pass, make \`${red.command}\` end sooner, or give it more time.`]
  if (red !== undefined) return [`To pass, mend what makes \`${red.command}\` fail.`]
  if (report.base === undefined) return ["To pass, run the proof on the files that it was made for, or make a new one."]
  const concerns = new Set(report.concerns?.map((concern) => toFailure(concern).id))
  return report.failing.every((id) => concerns.has(id))
    ? ["To pass, remove what is named above. A mere concern fails only a strict run."]
    : [`To pass, undo what is named above. If a file's change is deliberate, name the file with ${option("allow")}.`]
}

/** The warnings that do not repeat a review item. */
export const otherWarnings = ({ warnings, review = [] }: VerifyReport): ReadonlyArray<string> =>
  Arr.difference(warnings, review.map(describe))

/** Small enough that the block, which keeps only its end, never loses its first line. */
const SHOWN = { causes: 3, names: 3, characters: 600 }

const cut = (text: string): string =>
  text.length > SHOWN.characters
    ? `${text.slice(0, SHOWN.characters / 2)}\n…\n${text.slice(-SHOWN.characters / 2)}`
    : text

const BLOCK_CODES = { true: 0, false: 1, null: 4 }

/** Adds a block for the whole result, so that the last line of the output is the verdict, and PASS only for a pass. */
export const concluded = (report: VerifyReport, command: string): VerifyReport => {
  const { review = [], accepted = [], untested = [], passed } = report
  const names = (all: ReadonlyArray<string>) => listed(Arr.dedupe(all), SHOWN.names)
  const failed = causes(report).map(({ ids, message }) => cut(`FAILED ${names(ids)}\n${message}`))
  const doubted = Object.entries(Arr.groupBy(review, ({ kind }) => kind)).map(
    ([kind, items]) => `REVIEW ${kind} (${items.length}): ${names(items.map(({ file, message }) => file || message))}`
  )
  const lines = [
    headline(report),
    ...abridged(failed, SHOWN.causes),
    ...doubted,
    ...(untested.length === 0 ? [] : [`No check loaded ${names(untested)}`]),
    ...(accepted.length === 0
      ? []
      : [
          `Accepted: ${listed(
            accepted.map(({ id }) => id),
            20
          )}`
        ]),
    ...(passed === null ? ["The checks are green, but this needs review. Only the user can accept it."] : [])
  ]
  const block = Sentinel.render({ command, exitCode: BLOCK_CODES[`${passed}`], output: lines.join("\n") })
  return { ...report, output: [report.output, block].filter(Boolean).join("\n\n") }
}
