/** What a generation is told of the patches that failed before it: enough not to repeat one, and too little to copy. */
import { fenced } from "@coder/host/Text"
import type { Judged } from "@coder/ladder/Attempt"
import type { Request } from "@coder/ladder/Proposer"
import { withoutSecretFiles } from "@coder/patch-units/Visibility"
import type { Patch } from "@coder/verifier/Patch"
import { listed } from "./briefing.js"
import { clip } from "./fit.js"
import { failureSection, sections } from "./sections.js"

const MOST_ATTEMPTS = 4
const ATTEMPT_TOKENS = 400
/** In less, neither the change nor its failure can be recognised. */
const LEAST_TOKENS = 120

/** The files' names, each hunk's function, and the lines that differ. */
const changedLines = ({ diff }: Patch): string =>
  withoutSecretFiles(diff)
    .replace(/^--- (?:a\/|"a\/|\/dev\/null).*\n(?=\+\+\+ (?!\/dev\/null))/gm, "")
    .split("\n")
    .filter((line) => /^(?:[+-]|@@ |rename )/.test(line))
    .join("\n")

const summary = ({ candidate, verdict }: Judged<Patch>, tokens: number): string => {
  // A refused patch may touch a forbidden file, whose text its diff would quote.
  const change = verdict.failures.some(({ refused }) => refused === true)
    ? `A change to ${listed(
        candidate.changes.map(({ path }) => path),
        5
      )} was refused:`
    : fenced(clip(changedLines(candidate), tokens * 0.55), "diff")
  return `${change}\n${failureSection(verdict.failures, tokens * 0.45)}`
}

/** The newest failed attempts that the prompt does not show in full, within `tokens`. */
export const triedSection = ({ tried = [], parent, references }: Request<Patch>, tokens: number): string => {
  const inFull = new Set([parent, ...references].map((attempt) => attempt?.id))
  const most = Math.min(MOST_ATTEMPTS, Math.floor(tokens / LEAST_TOKENS))
  const others = tried.filter(({ id }) => !inFull.has(id))
  const shown = others.slice(Math.max(0, others.length - most))
  if (shown.length === 0) return ""
  return sections(
    "# Already tried\nEach of these changes failed as shown. Do not make one of them again.",
    ...shown.map((attempt) => summary(attempt, Math.min(ATTEMPT_TOKENS, tokens / shown.length)))
  )
}
