/** Reads the `*** Begin Patch` envelope of OpenAI's `apply_patch`, whose grammar is in Codex's `apply-patch` crate. */
import * as Either from "effect/Either"
import { startsHunk, toHunk } from "./diff.js"
import type { Edit, Read, Replacement } from "./edit.js"
import { BEGIN_PATCH, END_PATCH, FILE_HEADER, filled, isBlank, quote } from "./markers.js"

const MOVE = /^\s*\*{3} Move to: *(\S.*)$/
const END_OF_FILE = /^\s*\*{3} End of File\s*$/

const hunksOf = (body: ReadonlyArray<string>): ReadonlyArray<Replacement> => {
  const hunks: Array<Replacement> = []
  for (let at = 0; at < body.length;) {
    const headers: Array<string> = []
    while (startsHunk(body[at])) headers.push(body[at++] ?? "")
    const first = at
    while (at < body.length && !startsHunk(body[at]) && !END_OF_FILE.test(body[at] ?? "")) at++
    const lines = body.slice(first, at)
    const atEnd = END_OF_FILE.test(body[at] ?? "")
    if (atEnd) at++
    if (filled(lines).length > 0) hunks.push({ ...toHunk(headers, lines), atEnd })
  }
  return hunks
}

const section = (action: string, path: string, body: ReadonlyArray<string>): Either.Either<Read["edits"], string> => {
  if (action === "Delete") return Either.right([{ kind: "delete", target: { path } }])
  if (action === "Add") {
    const unsigned = body.find((line) => !isBlank(line) && !line.startsWith("+") && !END_OF_FILE.test(line))
    if (unsigned !== undefined)
      return Either.left(`Each line of the new file ${path} must start with +. This does not: ${quote(unsigned)}`)
    const lines = body.slice(0, body.findLastIndex((line) => line.startsWith("+")) + 1).map((line) => line.slice(1))
    return Either.right([{ kind: "whole", target: { path }, lines, closed: true }])
  }
  const to = MOVE.exec(body[0] ?? "")?.[1]?.trim()
  const hunks = hunksOf(to === undefined ? body : body.slice(1))
  const change: Edit = { kind: "diff", target: { path: to ?? path }, hunks, creates: false }
  if (to !== undefined && to !== path) return Either.right([{ kind: "rename", target: { path }, to }, change])
  return hunks.length > 0 ? Either.right([change]) : Either.left(`The patch for ${path} has no hunk.`)
}

export const startsEnvelope = (line = ""): boolean => BEGIN_PATCH.test(line) || FILE_HEADER.test(line)

/** The envelope that starts at `start`. Only its last line shows it to be whole, so that line is required. */
export const readEnvelope = (lines: ReadonlyArray<string>, start: number): Either.Either<Read, string> =>
  Either.gen(function* () {
    // With a sign or a space before it, a marker is a line of a file, unless the whole envelope is indented.
    const margin = /^\s*/.exec(lines[start] ?? "")?.[0] ?? ""
    const lineAt = (at: number) => (lines[at] ?? "").replace(margin === "" ? /^/ : new RegExp(`^${margin}`), "")
    const edits: Array<Edit> = []
    let at = BEGIN_PATCH.test(lineAt(start)) ? start + 1 : start
    while (at < lines.length && !END_PATCH.test(lineAt(at))) {
      const line = lineAt(at++)
      if (isBlank(line)) continue
      const [, action, path] = FILE_HEADER.exec(line) ?? []
      if (action === undefined || path === undefined)
        return yield* Either.left(`${quote(line)} is not "*** Add File:", "*** Update File:" or "*** Delete File:".`)
      const body: Array<string> = []
      while (at < lines.length && !FILE_HEADER.test(lineAt(at)) && !END_PATCH.test(lineAt(at))) body.push(lineAt(at++))
      if (at === lines.length) break
      edits.push(...(yield* section(action, path.trim(), body)))
    }
    if (at >= lines.length) return yield* Either.left('The patch has no "*** End Patch" line, so it may be incomplete.')
    return { edits, next: at + 1 }
  })
