/** Reads unified diffs as models write them. Diff libraries trust the counts in hunk headers, which models get wrong. */
import * as Either from "effect/Either"
import type { Edit, Read, Replacement } from "./edit.js"
import { isBlank, quote } from "./markers.js"
import type { Exists } from "./paths.js"

const NO_FILE = "/dev/null"
const GIT_HEADER = /^(?:index |(?:new|deleted) file mode|(?:dis)?similarity index|rename (?:from|to) )/
const NOT_TEXT = /^(?:(?:old|new) mode |copy (?:from|to) |GIT binary patch|Binary files )/

const startsFile = (lines: ReadonlyArray<string>, at: number): boolean =>
  lines[at]?.startsWith("diff --git ") === true ||
  (lines[at]?.startsWith("--- ") === true && lines[at + 1]?.startsWith("+++ ") === true)

export const startsHunk = (line = ""): boolean => /^@@(?:\s|$)/.test(line)

export const startsDiff = (lines: ReadonlyArray<string>, at: number): boolean =>
  startsFile(lines, at) || startsHunk(lines[at])

/** Without its timestamp, and without git's quotes and octal escapes. */
const headerPath = (text: string): string => {
  const path = text.replace(/\t.*|\s+\d{4}-\d\d-\d\d .*/, "").trim()
  if (!/^".*"$/.test(path)) return path
  const bytes = Buffer.from(path.slice(1, -1)).toString("latin1")
  const unescaped = bytes.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : code
  )
  return Buffer.from(unescaped, "latin1").toString()
}

/** The `def a():` of `@@ def a():`, `@@ def a(): @@` or `@@ -3 +3 @@ def a():`. */
const anchorOf = (header: string): ReadonlyArray<string> => {
  const text = header.replace(/^@@(?:[-+,.\d\s]*@@)?|@@\s*$/g, "").trim()
  return /\p{L}/u.test(text) ? [text] : []
}

/** `headers` are the `@@` lines above `body`, of which `apply_patch` allows several. */
export const toHunk = (headers: ReadonlyArray<string>, body: ReadonlyArray<string>): Replacement => {
  const lines = body.slice(0, body.findLastIndex((line) => line !== "") + 1)
  const side = (other: string) =>
    lines.filter((line) => !line.startsWith(other) && !line.startsWith("\\ ")).map((line) => line.replace(/^[-+ ]/, ""))
  const before = side("+")
  const number = /^@@ -(\d+)/.exec(headers.at(-1) ?? "")?.[1]
  const marker = lines.findLastIndex((line) => line.startsWith("\\ "))
  return {
    before,
    after: side("-"),
    // A hunk that only adds is numbered by the line before it.
    line: number === undefined ? undefined : Number(number) - (before.length > 0 ? 1 : 0),
    anchors: headers.flatMap(anchorOf),
    finalNewline: marker === -1 ? undefined : lines[marker - 1]?.startsWith("-")
  }
}

/**
 * One file's diff, from line `start`. Inside a fence, `ends` tells its closing line, and a line with no sign is
 * context that lost its space; outside one, such a line ends the diff.
 */
export const readDiff = (
  lines: ReadonlyArray<string>,
  start: number,
  ends: ((line: string) => boolean) | undefined,
  exists: Exists
): Either.Either<Read, string> => {
  let at = start
  const git = /^diff --git ("?a\/.+?) ("?b\/.+)$/.exec(lines[at] ?? "")
  let [from, to] = [git?.[1], git?.[2]].map((path) => (path === undefined ? undefined : headerPath(path)))
  if (lines[at]?.startsWith("diff --git ") === true) at++
  let renamed = false
  for (; GIT_HEADER.test(lines[at] ?? ""); at++) {
    if (lines[at]?.startsWith("new file") === true) from = NO_FILE
    if (lines[at]?.startsWith("deleted file") === true) to = NO_FILE
    renamed ||= lines[at]?.startsWith("rename") === true
  }
  if (NOT_TEXT.test(lines[at] ?? ""))
    return Either.left(
      `A diff can only change, create, delete and rename text files. Leave out ${quote(lines[at] ?? "")}.`
    )
  if (lines[at]?.startsWith("--- ") === true && startsFile(lines, at)) {
    ;[from, to] = lines.slice(at, at + 2).map((line) => headerPath(line.slice(4)))
    at += 2
  }

  const inHunk = (line: string | undefined): line is string =>
    line !== undefined && !startsDiff(lines, at) && (ends === undefined ? /^(?:[-+ \\]|$)/.test(line) : !ends(line))
  // With no fence, a blank line and then a bullet is the explanation that follows the diff.
  const atBullet = () => ends === undefined && lines[at] === "" && /^- [A-Z`*]/.test(lines[at + 1] ?? "")
  const hunks: Array<Replacement> = []
  while (startsHunk(lines[at]) || (hunks.length === 0 && /^[-+ ]/.test(lines[at] ?? "") && inHunk(lines[at]))) {
    const headers: Array<string> = []
    while (startsHunk(lines[at])) headers.push(lines[at++] ?? "")
    const first = at
    while (inHunk(lines[at]) && !atBullet()) at++
    const body = lines.slice(first, at)
    // At the end of a reply, the closing fence may share the last line.
    if (ends !== undefined && at === lines.length)
      body.push(...body.splice(-1).map((line) => line.replace(/(?<=\S)```$/, "")))
    hunks.push(toHunk(headers, body))
  }
  // With no fence, a line of context that lost its space would end the diff early.
  const isElse = (line: number) =>
    isBlank(lines[line]) || /^[`<*-]{3}/.test(lines[line] ?? "") || startsDiff(lines, line)
  const resumes = (line: string) => /^(?:\+(?!\+\+ )|-(?!--| \S))/.test(line)
  for (let rest = at; ends === undefined && !isElse(rest); rest++) {
    if (resumes(lines[rest] ?? ""))
      return Either.left(`In a diff each line starts with a space, - or +. This does not: ${quote(lines[at] ?? "")}`)
  }

  const paired = from !== to && /^(?:a\/|\/dev\/null)/.test(from ?? "") && /^(?:b\/|\/dev\/null)/.test(to ?? "")
  const [source, path] = [from, to].map((name) =>
    name === undefined || (!paired && exists(name)) ? name : name.replace(/^[ab]\//, "")
  )
  const read = (...edits: ReadonlyArray<Edit>) => Either.right({ edits, next: Math.max(at, start + 1) })
  if (source === undefined || path === undefined) return read({ kind: "diff", hunks, creates: false })
  if (path === NO_FILE) return read({ kind: "delete", target: { path: source } })
  const change: Edit = { kind: "diff", target: { path }, hunks, creates: source === NO_FILE }
  const moves = source !== path && (renamed || (exists(source) && !exists(path)))
  return moves ? read({ kind: "rename", target: { path: source }, to: path }, change) : read(change)
}
