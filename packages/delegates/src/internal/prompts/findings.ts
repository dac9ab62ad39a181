/** A linter's findings, which are many and short. They are shown in batches, each with the code that it is about. */
import { fenced } from "@coder/host/Text"
import type { File } from "@coder/patch-units/Briefing"
import { type Failure, instruction } from "@coder/verifier/Verdict"
import * as Arr from "effect/Array"
import { estimateTokens } from "../ask.js"
import { clip, CUT } from "./fit.js"
import { failureSection, sections } from "./sections.js"

const PLACE = /^([^\s:][^:\n]*\.\w+):(\d+)\b/m
const GAP = /^\[\.\.\. lines \d+-(\d+) left out \.\.\.\]$/
/** About as many as one reply can mend. */
const BATCH = 40
const FINDING_TOKENS = 150
const LINE_TOKENS = 50

/** The file of a finding. A test's message may start with a place too, but its id is not that file and a message. */
export const fileOf = ({ id, message }: Failure): string | undefined => {
  const path = PLACE.exec(message)?.[1]
  return path !== undefined && id.includes(`${path}: `) ? path : undefined
}

export const isFinding = (failure: Failure): boolean => fileOf(failure) !== undefined

/** The lines of a file that the prompt shows, by their numbers. Those after a cut of unknown length have none. */
const numbered = ({ content, truncated }: File): ReadonlyMap<number, string> => {
  const lines = new Map<number, string>()
  let number = 1
  for (const line of ((truncated ? content.split(CUT)[0] : content) ?? "").split("\n")) {
    const last = truncated ? GAP.exec(line)?.[1] : undefined
    if (last === undefined) lines.set(number++, line)
    else number = Number(last) + 1
  }
  return lines
}

const batchSection = (findings: ReadonlyArray<Failure>, files: ReadonlyArray<File>, tokens: number): string => {
  const shown = new Map(files.map((file) => [file.path, numbered(file)]))
  const lineOf = ({ message }: Failure): string | undefined => {
    const [, path = "", number] = PLACE.exec(message) ?? []
    return shown.get(path)?.get(Number(number))
  }
  // The files have no line numbers, since edits copy from them, so each finding quotes its line.
  const entry = (finding: Failure) => {
    const line = lineOf(finding)?.trim()
    return clip(finding.message.trim(), FINDING_TOKENS) + (line ? `\n  > ${clip(line, LINE_TOKENS)}` : "")
  }
  const fitting = (some: ReadonlyArray<Failure>) => {
    let left = tokens
    return some.slice(0, BATCH).filter((one, at) => (left -= estimateTokens(entry(one)) + 1) >= 0 || at === 0)
  }
  const all = fitting(findings)
  const inView = all.length === findings.length ? [] : findings.filter((one) => lineOf(one) !== undefined)
  const batch = inView.length === 0 ? all : fitting(inView)
  const more = findings.length - batch.length
  return (
    fenced(batch.map(entry).join("\n"), "text") +
    (more === 0 ? "" : `\nFix these ${batch.length} now. ${more} more remain, and will be shown once these are fixed.`)
  )
}

/** The failures of a repository's checks, within `tokens`. `files` are those shown, as they were checked. */
export const checksSection = (failures: ReadonlyArray<Failure>, files: ReadonlyArray<File>, tokens: number): string => {
  const [others, findings] = Arr.partition(failures, isFinding)
  if (findings.length === 0) return sections(instruction(failures), failureSection(failures, Math.min(1500, tokens)))
  const tests = failureSection(others, Math.min(1500, tokens / 2))
  return sections(
    instruction(failures),
    tests,
    batchSection(findings, files, Math.min(4000, tokens - estimateTokens(tests)))
  )
}
