/** Reads the edits in a reply, in any mix of forms. What asks for a change and cannot be read is refused. */
import * as Either from "effect/Either"
import { type Opening, opening, withoutMargin } from "../extract/fences.js"
import { deletion, harmless, meant } from "./commands.js"
import { readDiff, startsDiff } from "./diff.js"
import type { Edit, Of, Read, Target } from "./edit.js"
import { readEnvelope, startsEnvelope } from "./envelope.js"
import { type Body, fenceBody, isMarkup, pageOf } from "./extent.js"
import { CUT, filled, FORMS, isBlank, SEARCH } from "./markers.js"
import { type Exists, pathInInfo, pathInTag, pathOnLine, targetOf } from "./paths.js"
import { readSearch } from "./search.js"

/** Each edit is sought in whole files, so a reply that loops is refused before that. */
const MOST_EDITS = 500

const DIFF_TAG = /^(?:u?diff|patch)$/
const TOOL_CALL = /^\s*(?:<(?:write_to_file|replace_in_file|apply_diff)>|apply_patch\b)/
const LOOKS_LIKE_CODE = /^\s*(?:import |from \S+ import|\S+ = |.*[(){};]:?$)/

/** With no path above the fence, its first line may be one, bare or in a comment. */
const wholeFile = (edit: Of<"whole">, exists: Exists): Of<"whole"> => {
  const [first = "", ...rest] = edit.lines
  const path = rest.length > 0 ? pathOnLine(first, exists) : undefined
  if (path === undefined || (edit.target !== undefined && edit.target.doubtful !== true)) return edit
  return exists(path) || /^(?:#|\/\/) /.test(first)
    ? { ...edit, target: { path, mentioned: exists(path) }, lines: rest }
    : edit
}

/** Gives a line of its own to a marker that shares one with a fence. */
const separated = (answer: string): string =>
  answer
    .trimEnd()
    .replace(/^([ \t]*`{3,}\w* ?)(?=<{4,} ?SEARCH|-{4,} SEARCH|\*{3} Begin Patch)/gm, "$1\n")
    .replace(/^([>+]{4,} ?REPLACE|\*{3} End Patch) ?(?=`{3,}$)/gm, "$1\n")

/** The edits in order, or why the reply cannot be read. `truncated`: it stopped at the token limit. */
export const parse = (answer: string, truncated: boolean, exists: Exists): Either.Either<ReadonlyArray<Edit>, string> =>
  Either.gen(function* () {
    const page = pageOf(separated(answer))
    const lines = [...page.lines]
    const edits: Array<Edit> = []
    /** What the line just above names. */
    let above: Target | undefined
    /** The last path that stood alone, while no edit has followed it. */
    let heading: Target | undefined
    /** The last file that any line named. */
    let current: Target | undefined
    /** The last line of prose since the last edit. */
    let caption = ""
    /** A path that was followed by something other than prose or an edit. */
    let unread: string | undefined
    /** The fence round the SEARCH blocks or diffs that are being read. */
    let wrapper: Opening | undefined
    let at = 0

    const closesWrapper = (line: string) =>
      wrapper !== undefined && line.trimEnd() === wrapper.lead.replace(/\S/g, " ") + wrapper.marker
    const startsEdit = (fence: number) =>
      SEARCH.test(lines[fence + 1] ?? "") ||
      startsDiff(lines, fence + 1) ||
      pathOnLine(lines[fence - 1] ?? "", exists) !== undefined
    const take = ({ edits: found, next }: Read) => {
      edits.push(...found)
      const last = found.at(-1)?.target
      if (last !== undefined && last.doubtful !== true) current = last
      if (unread === last?.path) unread = undefined
      ;[above, heading, caption, at] = [undefined, undefined, "", next]
    }

    const searchBlock = (): Either.Either<Read, string> =>
      Either.mapBoth(readSearch(lines, at), {
        onLeft: (why) =>
          truncated && why === "cut"
            ? CUT
            : `SEARCH/REPLACE block ${edits.filter(({ kind }) => kind === "search").length + 1} is incomplete. It needs the lines <<<<<<< SEARCH, ======= and >>>>>>> REPLACE, once each and in that order.`,
        onRight: ({ readings, next }) => {
          // A block that quotes nothing fits any file, so it must be given its own.
          const adds = readings.some(({ before }) => filled(before).length === 0)
          const named = above?.doubtful === true && /^[A-Z][a-z]+$/.test(above.path) ? undefined : above
          const target = adds ? (named ?? heading ?? (caption === "" ? current : undefined)) : current
          return { edits: [{ kind: "search", target, readings }], next }
        }
      })

    /** Whether the fence at `at` holds edits, rather than a file or an example. */
    const holdsEdits = (open: Opening, path: string, body: Either.Either<Body, string>): boolean => {
      const inner = Either.isRight(body) ? body.right.lines : lines.slice(at + 1, at + 4)
      const first = inner.findIndex((line) => !isBlank(line) && pathOnLine(line, exists) === undefined)
      const head = inner[first] ?? ""
      if (/\.(?:diff|patch)$/.test(path)) return SEARCH.test(head)
      if (startsEnvelope(head) || TOOL_CALL.test(head) || startsDiff(inner, first)) return true
      if (DIFF_TAG.test(open.info) || (path === "" && deletion(head, exists) !== undefined)) return true
      return (isMarkup(path) ? [head] : inner).some((line) => SEARCH.test(line))
    }

    const fence = (open: Opening): Either.Either<void, string> =>
      Either.gen(function* () {
        const named = pathInInfo(open.info, exists) ?? pathOnLine(open.lead, exists)
        const target = named === undefined ? (targetOf(open.lead, exists) ?? above ?? heading) : { path: named }
        const isFile = target !== undefined && target.mentioned !== true && target.doubtful !== true
        const path = isFile || isMarkup(target?.path ?? "") ? target?.path : undefined
        const read = fenceBody(page, at + 1, open, path, startsEdit)
        if (holdsEdits(open, path ?? "", read)) {
          const margin = open.lead.replace(/[^\s>]/g, " ")
          const end = open.lead === "" ? at : lines.indexOf(margin + open.marker, at + 1)
          const inner = end > at ? withoutMargin(lines.slice(at + 1, end + 1).join("\n"), open.lead).split("\n") : []
          for (const [offset, line] of inner.entries()) lines[at + 1 + offset] = line
          wrapper = { ...open, lead: "" }
          if (target !== undefined && target.doubtful !== true) current = target
          above = target
          at++
          return
        }
        const { lines: body, closed, next } = yield* read
        if (truncated && !closed) return yield* Either.left(CUT)
        const edit = wholeFile({ kind: "whole", target, lines: body, closed, tag: open.info, caption }, exists)
        if (!isFile && edit.target === target) {
          if (!closed && filled(body).length === 0 && caption !== "" && edits.at(-1)?.kind === "whole")
            return yield* Either.left("The code fences do not pair up. Close each block before the next path.")
          yield* Either.all(body.map((line) => harmless(line, exists)))
        }
        // The block may be an example, so the path still waits for another.
        const waiting = target === heading ? heading : undefined
        take({ edits: [edit], next })
        heading = waiting
      })

    const content = (target: Target): Either.Either<Read, string> => {
      const end = lines.findIndex((line, index) => index > at && line.trim() === "</content>")
      const edit: Edit = { kind: "whole", target: { path: target.path }, lines: lines.slice(at + 1, end), closed: true }
      if (end !== -1) return Either.right({ edits: [edit], next: end + 1 })
      return Either.left(truncated ? CUT : `The content of ${target.path} has no end. ${FORMS}`)
    }

    const prose = (line: string): void => {
      const tagged = pathInTag(line)
      const isTag = tagged === undefined && /^\s*<\/?\w+>\s*$/.test(line)
      if (isBlank(line) || isTag) return
      const named = tagged === undefined ? targetOf(line, exists) : { path: tagged }
      const isHeading = named !== undefined && named.mentioned !== true && named.doubtful !== true
      if (heading !== undefined && above?.path === heading.path && !isHeading && LOOKS_LIKE_CODE.test(line))
        unread ??= heading.path
      if (tagged !== undefined) unread ??= tagged
      if (isHeading) heading = { ...named, apart: true }
      else if (named?.mentioned === true && (heading === undefined || exists(heading.path))) heading = undefined
      // A new file's description may well mention the files that use it.
      above = named?.mentioned === true && heading !== undefined ? undefined : named
      if (above !== undefined && above.doubtful !== true) current = above
      caption = line
    }

    while (at < lines.length) {
      if (edits.length > MOST_EDITS)
        return yield* Either.left(`The reply has over ${MOST_EDITS} blocks. Give each edit once.`)
      const line = lines[at] ?? ""
      const open = opening(line)
      const deleted = deletion(line, exists)
      if (SEARCH.test(line)) take(yield* searchBlock())
      else if (startsEnvelope(line))
        take(yield* Either.mapLeft(readEnvelope(lines, at), (why) => (truncated ? CUT : why)))
      else if (startsDiff(lines, at) || (DIFF_TAG.test(wrapper?.info ?? "") && /^[-+ ]./.test(line))) {
        const diff = yield* readDiff(lines, at, wrapper === undefined ? undefined : closesWrapper, exists)
        if (truncated && diff.next >= lines.length) return yield* Either.left(CUT)
        take({ ...diff, edits: diff.edits.map((edit) => (edit.kind === "diff" ? { target: current, ...edit } : edit)) })
      } else if (open !== undefined && wrapper !== undefined && open.info === "") {
        wrapper = undefined
        at++
      } else if (open !== undefined) {
        wrapper = undefined
        yield* fence(open)
      } else if (line.trim() === "<content>" && heading !== undefined) take(yield* content(heading))
      else if (deleted !== undefined) {
        yield* meant(deleted, caption)
        take({ edits: [{ kind: "delete", target: { path: deleted } }], next: at + 1 })
      } else {
        if (edits.at(-1)?.kind === "diff" && /^\+(?! [A-Z])/.test(line))
          return yield* Either.left(`A line of a diff stands outside it: ${line.slice(0, 100)}`)
        yield* harmless(line, exists)
        prose(line)
        at++
      }
    }
    if (truncated && (wrapper !== undefined || (heading !== undefined && above !== undefined)))
      return yield* Either.left(CUT)
    if (unread !== undefined && edits.length > 0)
      return yield* Either.left(`The change to ${unread} is in a form that is not read. ${FORMS}`)
    return edits
  })
