/** How a repair is shown the files as they now are, after a first pack that stays as it was for the provider's cache. */
import { fenced } from "@coder/host/Text"
import type { File } from "@coder/patch-units/Briefing"
import type { Failure } from "@coder/verifier/Verdict"
import { oneLine, sections } from "./sections.js"

/** Lines on each side of a change, for a SEARCH block to hold on to. */
const CONTEXT = 4
const GAP = "[... as above ...]"

/** Each line with the one before it, so that a deletion shows too. The numbers in a gap's mark move with any edit. */
const pairsOf = (content: string): ReadonlyArray<string> => {
  const lines = content.split("\n").map((line) => (line.startsWith("[... lines ") ? "[...]" : line))
  return lines.map((line, at) => `${lines[at - 1] ?? ""}\n${line}`)
}

/** The parts of `now` that `was` does not show. */
const differences = (was: string, now: string): string => {
  const known = new Set(pairsOf(was))
  const isNew = pairsOf(now).map((pair) => !known.has(pair))
  if (!isNew.includes(true)) return ""
  const isShown = (at: number) => isNew.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).includes(true)
  return now
    .split("\n")
    .flatMap((line, at) => (isShown(at) ? [line] : at === 0 || isShown(at - 1) ? [GAP] : []))
    .join("\n")
}

/** What `now` has beyond `shown`, in the files that were changed or that a failure names; and all the files then seen. */
export const updateSection = (
  shown: ReadonlyArray<File>,
  now: ReadonlyArray<File>,
  changed: ReadonlyArray<string>,
  failures: ReadonlyArray<Failure>
): { readonly text: string; readonly files: ReadonlyArray<File> } => {
  const matters = ({ path }: File) =>
    changed.includes(path) || failures.some(({ id, message }) => id.includes(path) || message.includes(path))
  const updates = now.filter(matters).map((file) => ({ file, was: shown.find(({ path }) => path === file.path) }))
  const listings = updates.map(({ file: { path, content, truncated }, was }) => {
    const text = was === undefined ? content : differences(was.content, content)
    const note = was !== undefined ? " (where it differs from above)" : truncated ? " (excerpts)" : ""
    return text === "" ? "" : `${oneLine(path)}${note}\n${fenced(text.replace(/^\ufeff/, ""))}`
  })
  const text = sections(...listings)
  return {
    text: text === "" ? "" : sections("# The files now", text),
    files: [...shown, ...updates.flatMap(({ file, was }) => (was === undefined ? [file] : []))]
  }
}
