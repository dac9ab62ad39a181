/** A linter's findings, which are many and short. They are shown in batches, each with the code that it is about. */
import type { File } from "@coder/patch-units/Briefing"
import { fenced } from "@coder/verifier/unstable/Text"
import type { Failure } from "@coder/verifier/Verdict"
import * as Arr from "effect/Array"
import { estimateTokens } from "../ask.js"
import { clip } from "./fit.js"
import { failureSection, sections } from "./sections.js"

/** The first failure has a line of instruction above its place. */
const PLACE = /^([^\s:][^:\n]*\.\w+):(\d+)\b/m
const GAP = /^\[\.\.\. lines (\d+)-(\d+) left out \.\.\.\]$/gm
/** About as many as one reply can mend. */
const BATCH = 40
const FINDING_TOKENS = 150

/** The file of a finding. A test's message may start with a place too, but its id is not that file and a message. */
export const fileOf = ({ id, message }: Failure): string | undefined => {
  const path = PLACE.exec(message)?.[1]
  return path !== undefined && id.includes(`${path}: `) ? path : undefined
}

export const isFinding = (failure: Failure): boolean => fileOf(failure) !== undefined

const isShown = ({ message }: Failure, files: ReadonlyArray<File>): boolean => {
  const [, path, number] = PLACE.exec(message) ?? []
  const file = files.find((one) => one.path === path)
  const line = Number(number)
  const gaps = file?.truncated === true ? [...file.content.matchAll(GAP)] : []
  return file !== undefined && !gaps.some(([, first, last]) => Number(first) <= line && line <= Number(last))
}

const batchSection = (findings: ReadonlyArray<Failure>, files: ReadonlyArray<File>, tokens: number): string => {
  const entry = ({ message }: Failure) => clip(message.trim(), FINDING_TOKENS)
  const fitting = (some: ReadonlyArray<Failure>) => {
    let left = tokens
    return some.slice(0, BATCH).filter((one, at) => (left -= estimateTokens(entry(one)) + 1) >= 0 || at === 0)
  }
  const all = fitting(findings)
  const inView = all.length === findings.length ? [] : findings.filter((finding) => isShown(finding, files))
  const batch = inView.length === 0 ? all : fitting(inView)
  const more = findings.length - batch.length
  return (
    fenced(batch.map(entry).join("\n"), "text") +
    (more === 0 ? "" : `\nFix these ${batch.length} now. ${more} more remain, and will be shown once these are fixed.`)
  )
}

/** The failures of a repository's checks, within `tokens`. `files` are those that the prompt shows. */
export const checksSection = (failures: ReadonlyArray<Failure>, files: ReadonlyArray<File>, tokens: number): string => {
  const [others, findings] = Arr.partition(failures, isFinding)
  if (findings.length === 0) return failureSection(failures, Math.min(1500, tokens))
  const tests = failureSection(others, Math.min(1500, tokens / 2))
  return sections(tests, batchSection(findings, files, Math.min(3000, tokens - estimateTokens(tests))))
}
