/** Judges a changed file by its structure: what it lost, and what got into it. */
import * as Languages from "@coder/syntax/Languages"
import * as NodePath from "node:path"
import { isElision } from "../extract/elision.js"
import { filled, isBlank, quote, syntaxKind } from "./markers.js"
import { codeOf, type Defined, definitions, likeness, unquoted, wordsOf } from "./outline.js"

export interface Change {
  readonly path: string
  readonly before: ReadonlyArray<string>
  readonly after: ReadonlyArray<string>
  /** It was written out whole, so a line may be missing by mere neglect. */
  readonly isRewrite: boolean
  /** Lines whose loss is no accident: an edit named them for removal alone, or only the last attempt had them. */
  readonly expendable: ReadonlySet<string>
}

const REMOVES =
  /\b(?:remov|delet|drop|renam|replac|inlin|merg|mov(?:e|ing)\b|split|extract|rewrit|refactor|consolidat|get rid|unused|dead code|no longer)/i
const NO_CODE = /^[\s{}();:,]*(?:(?:pass|\.\.\.|…)[\s{}();,]*)?$/
const ELLIPSIS = /^\W*(?:\.\.\.|…)(?![\w$[{(])|^\s*(?:#|\/\/|\/\*|<!--)\W*(?:\.\.\.|…)/
/** A body that does nothing but fail. */
const STUB = /^[\s:{]*(?:raise|throw|panic|todo|unimplemented)\b.*[\s}]*$/
const UNWRITTEN = /not.?implemented|unimplemented|\btodo\b/i
const ENTITY = /(?:\s|[-=])&(?:lt|gt);|&amp;&amp;|&quot;/
const IMPORT = /^(?:import|from|use)\b/
/** A rename is found by comparing each lost definition with each new one. Past this many pairs, none is looked for. */
const MOST_PAIRS = 250_000
const WRITE_IT = "Write every line, or use SEARCH/REPLACE blocks for only the lines that change."

const trimmed = (lines: ReadonlyArray<string>): ReadonlySet<string> => new Set(lines.map((line) => line.trim()))

/** Whether one sentence of the task both names `name` and speaks of taking something away. */
const asksToRemove = (task: string, name: string): boolean =>
  task
    .split(/[.;!?]\s|\n\n/)
    .some((part) => REMOVES.test(part) && (wordsOf(part).includes(name) || (name.includes(".") && part.includes(name))))

/** Edit syntax is welcome only where the file quotes it, or already has its kind. */
const strayMarker = ({ path, before, after }: Change): string | undefined => {
  const isCode = Languages.ofPath(path) !== undefined
  const kinds = new Set(before.map(syntaxKind))
  const pairs = new Set(before.map((line, at) => `${before[at - 1]}\n${line}`))
  const isSuspect = (line: string, at: number) => {
    // A title's underline may look like the divider.
    if (line.trim() === "=======") return after[at - 1]?.trim().length !== 7 && !pairs.has(`${after[at - 1]}\n${line}`)
    if (isCode && /^\s*(?:```|={3,}\s*$)/.test(line)) return !before.includes(line)
    return !kinds.has(syntaxKind(line)) && syntaxKind(line) !== -1 && !/\.(?:diff|patch)$/.test(path)
  }
  if (!after.some(isSuspect)) return undefined
  const bare = unquoted(path, after)
  // Backticks would start a string in some languages, and so hide themselves.
  const found = after.find((line, at) => isSuspect(line, at) && (/[^\s"]/.test(bare[at] ?? "") || (at === 0 && isCode)))
  return found && `would get the line ${quote(found)}, which is edit syntax. Give each block its three markers once.`
}

/** Code that went through XML on its way. */
const escaped = ({ path, before, after }: Change): string | undefined => {
  if (Languages.ofPath(path) === undefined || !after.some((line) => ENTITY.test(line))) return undefined
  const found = after[unquoted(path, after).findIndex((line) => ENTITY.test(line))]
  if (found === undefined || before.includes(found)) return undefined
  return `would get the line ${quote(found)}, which is escaped as HTML. Write each character as it is.`
}

/** Lines of the old file, and those that stand in their place: all that lies between two lines that both have once. */
interface Gap {
  readonly old: readonly [number, number]
  readonly now: readonly [number, number]
}

const gaps = ({ before, after }: Change): ReadonlyArray<Gap> => {
  const places = (lines: ReadonlyArray<string>) => {
    const found = new Map<string, number>()
    for (const [at, line] of lines.entries()) found.set(line.trim(), found.has(line.trim()) ? -1 : at)
    return found
  }
  const [was, is] = [places(before), places(after)]
  const found: Array<Gap> = []
  let [old, now] = [0, 0]
  for (let at = 0; at <= after.length; at++) {
    const text = after[at]?.trim()
    const twin = text === undefined ? before.length : is.get(text) === at && text !== "" ? (was.get(text) ?? -1) : -1
    if (twin < old) continue
    if (twin > old || at > now) found.push({ old: [old, twin], now: [now, at] })
    ;[old, now] = [twin + 1, at + 1]
  }
  return found
}

/** A change with what is needed to tell lost code from moved code. */
interface Reading extends Change {
  readonly oldCode: ReadonlyArray<string>
  readonly newCode: ReadonlyArray<string>
  readonly had: ReadonlyArray<Defined> | undefined
  readonly has: ReadonlyArray<Defined>
}

/** The lines of a gap that are gone and that nothing stands for, as positions in the old file. */
const lostIn = ({ oldCode, newCode }: Reading, { old, now }: Gap, moved: ReadonlySet<string>) => {
  const isCode = (line = "") => !NO_CODE.test(line)
  const written = newCode.slice(...now).filter(isCode)
  const kept = trimmed(written)
  const gone = oldCode
    .slice(...old)
    .flatMap((line, at) => (isCode(line) && !kept.has(line.trim()) && !moved.has(line.trim()) ? [old[0] + at] : []))
  const shrinkage = oldCode.slice(...old).filter(isCode).length - written.length
  return gone.slice(0, Math.max(0, shrinkage))
}

/** A new comment or ellipsis that stands where code was, and heads no new code of its own. */
const placeholder = (file: Reading, moved: ReadonlySet<string>): string | undefined => {
  const { before, after, newCode } = file
  const old = trimmed(before)
  const isNew = (at: number) => !isBlank(after[at]) && !old.has(after[at]?.trim() ?? "")
  const isRemark = (at: number) =>
    isNew(at) && NO_CODE.test(newCode[at] ?? "") && /\p{L}{2}|\.\.\.|…/u.test(after[at]?.replace("pass", "") ?? "")
  const isCommentedOut = (line: string) => old.has(line.replace(/^\s*(?:#|\/\/)/, "").trim())
  const worded = after.find((line, at) => isNew(at) && isElision(line))
  if (worded !== undefined) return worded
  for (const gap of gaps(file)) {
    const lost = lostIn(file, gap, moved).length
    // In a rewrite, an old line that was only changed is no new code, if several lines went from just above it.
    const isOwnCode = (at: number) =>
      isNew(at) &&
      !(file.isRewrite ? file.oldCode.slice(...gap.old) : []).some(
        (line, above) => above >= 2 && above <= lost && likeness(line, newCode[at] ?? "") >= 0.6
      )
    for (let at = gap.now[0]; lost > 0 && at < gap.now[1]; at++) {
      const line = after[at] ?? ""
      if (isNew(at) && ELLIPSIS.test(line)) return line
      if (!isRemark(at) || isCommentedOut(line) || isRemark(at + 1)) continue
      const isLong = [1, 2, 3].every((back) => isRemark(at - back))
      if (!isLong && !isOwnCode(at + 1) && (lost > 1 || file.isRewrite)) return line
    }
  }
  return undefined
}

/** A function that had code, and now has only a comment or a filler, or in a rewrite a stub. */
const emptied = ({ path, had = [], after, newCode, isRewrite }: Reading): Defined | undefined => {
  const steps = (body: string) => body.replace(/^:\s*(?:"""[^]*?"""|'''[^]*?''')/, "")
  const isStub = (body: string) => isRewrite && STUB.test(steps(body))
  const isHollow = ({ body }: Defined) => NO_CODE.test(steps(body)) || isStub(body)
  const only = new Map<string, Defined | undefined>()
  for (const one of had) only.set(one.name, only.has(one.name) ? undefined : one)
  const hollow = definitions(path, newCode)?.filter((one) => one.kind !== "value" && one.body !== "" && isHollow(one))
  return hollow?.find(({ name, first, last, body }) => {
    const old = only.get(name)
    const text = after.slice(first, last + 1).join("\n")
    const isRemarked =
      text !== newCode.slice(first, last + 1).join("\n") || /\.\.\.|"""/.test(body) || isBlank(body.slice(1))
    return (
      old !== undefined &&
      (isRemarked || (isStub(body) && UNWRITTEN.test(body))) &&
      !isHollow({ ...old, body: codeOf(path, old.body.split("\n")).join("\n") })
    )
  })
}

/** Definitions that are gone, and were not renamed, moved, imported, left unused or asked away. */
const lostDefinitions = (file: Reading, added: ReadonlyArray<Defined>, task: string): ReadonlyArray<Defined> => {
  const { before, had = [], has, newCode, isRewrite, expendable } = file
  const names = new Set(has.map(({ name }) => name))
  const gone = had.filter(({ name }) => !names.has(name))
  if (gone.length === 0) return gone
  const used = new Set(wordsOf(newCode.join("\n")))
  const imported = new Set(
    wordsOf((newCode.join("\n").match(/\b(?:import|use)\b[^(){}\n]*(?:[({][^(){}]*)?|.*\brequire\(/g) ?? []).join(" "))
  )
  const usedByKept = new Set(
    had.filter(({ name, kind }) => kind !== "type" && names.has(name)).flatMap(({ text }) => wordsOf(text))
  )
  const unclaimed = new Set(added)
  const isReplaced = (old: Defined) => {
    const heir = [...unclaimed].find(
      (one) => one.word === old.word || (one.kind === old.kind && likeness(one.body, old.body) >= 0.6)
    )
    return heir !== undefined && unclaimed.delete(heir)
  }
  const isUnneeded = ({ word, isPublic, kind }: Defined) =>
    !used.has(word) && (usedByKept.has(word) ? !isPublic || kind === "value" || !isRewrite : !isPublic && !isRewrite)
  const excused = new Set(
    gone
      .filter(
        (old) =>
          expendable.has(before[old.first]?.trim() ?? "") ||
          (isRewrite ? asksToRemove(task, old.word) : REMOVES.test(task)) ||
          imported.has(old.word) ||
          isUnneeded(old) ||
          (gone.length * added.length <= MOST_PAIRS && isReplaced(old))
      )
      .map(({ name }) => name)
  )
  return gone.filter(
    ({ name }) => !name.split(".").some((_, at, parts) => excused.has(parts.slice(0, at + 1).join(".")))
  )
}

/** What a rewrite dropped besides definitions: a file's head, the statements after them, or part of any other text. */
const droppedLine = (file: Reading, moved: ReadonlySet<string>): string | undefined => {
  const { before, after, had, has, expendable } = file
  const lost = gaps(file).map((gap) =>
    lostIn(file, gap, moved).filter((at) => !expendable.has(before[at]?.trim() ?? ""))
  )
  if (had === undefined || had.length === 0) {
    const kept = trimmed(after)
    const missing = filled(before).filter((line) => !kept.has(line.trim()) && !expendable.has(line.trim()))
    const isPiece = lost.flat().length > 1 || filled(after).length < filled(before).length * 0.7
    const isOther =
      missing.length > 3 &&
      missing.length > filled(before).length * 0.75 &&
      likeness(before.join("\n"), after.join("\n")) < 0.3
    return isPiece || isOther ? missing[0] : undefined
  }
  const start = had[0]?.first ?? 0
  const head = filled(before.slice(0, start)).filter((line) => !moved.has(line.trim()) && !expendable.has(line.trim()))
  const used = new Set(wordsOf(file.newCode.join("\n")))
  const matters = (line: string) =>
    IMPORT.test(line) ? used.has(wordsOf(line).at(-1) ?? "") : head.length > 1 || line.startsWith("#!")
  if (filled(after.slice(0, has[0]?.first)).length === 0 && head.some(matters)) return head[0]
  const isInside = new Uint8Array(before.length)
  for (const { first, last } of had) isInside.fill(1, first, last + 1)
  const isStatement = (at: number) => at > start && isInside[at] === 0 && /^[\w$]/.test(before[at] ?? "")
  return before[lost.flat().find(isStatement) ?? -1]
}

/** Why the changes cannot be trusted to be what the model meant, if so. */
export const damage = (changes: ReadonlyArray<Change>, task: string): string | undefined => {
  const files = changes.map((change): Reading => ({
    ...change,
    oldCode: codeOf(change.path, change.before),
    newCode: codeOf(change.path, change.after),
    had: definitions(change.path, change.before),
    has: definitions(change.path, change.after) ?? []
  }))
  const added = files.flatMap(({ had = [], has }) => {
    const names = new Set(had.map(({ name }) => name))
    return has.filter(({ name }) => !names.has(name))
  })
  const problemOf = (file: Reading): string | undefined => {
    const marker = strayMarker(file) ?? escaped(file)
    if (marker !== undefined) return marker
    const fresh = files
      .filter((other) => other !== file)
      .flatMap(({ newCode, oldCode }) => {
        const old = trimmed(oldCode)
        return newCode.filter((line) => !old.has(line.trim()))
      })
    const moved = trimmed([...fresh, ...file.newCode.filter((line) => line.trim().length > 20)])
    const remark = placeholder(file, moved)
    if (remark !== undefined)
      return `leaves code out (${quote(remark)}). ${WRITE_IT} To remove code, leave no comment in its place.`
    const hollow = emptied(file)
    if (hollow !== undefined && !asksToRemove(task, hollow.word))
      return `leaves code out: the body of ${hollow.name}. ${WRITE_IT}`
    const removal = "To remove something on purpose, use a SEARCH/REPLACE block that does nothing else."
    const lost = lostDefinitions(file, added, task).map(({ name }) => name)
    if (lost.length > 0) return `would lose ${lost.slice(0, 8).join(", ")}. ${WRITE_IT} ${removal}`
    const line =
      file.isRewrite && !asksToRemove(task, NodePath.basename(file.path)) ? droppedLine(file, moved) : undefined
    return line === undefined ? undefined : `would lose the lines from ${quote(line)}. ${WRITE_IT} ${removal}`
  }
  for (const file of files) {
    const problem = problemOf(file)
    if (problem !== undefined) return `The edit of ${file.path} ${problem}`
  }
  return undefined
}
