/**
 * Reads Python as top-level statements. Indentation finds their edges and the parser sees each alone, so that prose or
 * a syntax error in one cannot swallow its neighbours.
 */
import { captures } from "@coder/host/Text"
import { depthOf, mask } from "@coder/syntax/Fragments"
import * as Languages from "@coder/syntax/Languages"
import { hasError } from "@coder/syntax/Syntax"
import { isElision } from "../../extract/elision.js"
import type { Statement } from "../dialect.js"
import { namesOf } from "./names.js"

const DEFINITION = /^(?:(?:async\s+)?def\s+([^\s(:[]+)\s*[([]|class\s+([^\s(:[]+)\s*[(:[])/m
const FRESH_START = /^(?:def \w+\(|class \w+[(:]|import \w|from \S+ import )/
const CONTINUATION = /^(?:else\s*:|elif\b|except\b|finally\s*:|[)\]}])/

const split = (code: string): ReadonlyArray<string> => {
  const starts = [0]
  let depth = 0
  let decorated = false
  let escaped = false
  let codeEnd = 0
  let offset = 0
  for (const line of mask(code, "python").split(/(?<=\n)/)) {
    const fresh = depth > 0 && FRESH_START.test(line)
    if (fresh || (depth === 0 && !decorated && !escaped && /^\S/.test(line) && !CONTINUATION.test(line))) {
      if (codeEnd > 0) starts.push(codeEnd)
      depth = 0
    }
    const indentedComment = codeEnd > 0 && /^[ \t]+#/.test(code.slice(offset, offset + line.length))
    offset += line.length
    if (line.trim() !== "" || indentedComment) codeEnd = offset
    if (line.trim() === "") continue
    // A bracket left open by prose must not hold the code after it.
    if (depth > 0 || !/^[A-Z*\d-][\w*.]* \w+ \w/.test(line) || line.includes("=")) {
      depth = Math.max(0, depth + depthOf(line))
    }
    if (/^[^\s)]/.test(line)) decorated = line.startsWith("@")
    escaped = line.endsWith("\\\n")
  }
  return starts.map((start, index) => code.slice(start, starts[index + 1]))
}

/** Rewrites the valid Python that the parser is known to reject. */
const parsable = (text: string): string =>
  `${text.replace(/\byield(?=[ \t]*(?:[\n)#]|$))/g, "yield 0").replace(/(?<![\w.])(\d+)\.(?![\w.])/g, "$1.0")}\n`

const EMPTY_LINE = /^\s*(?:$|[rbu]?"_*"\s*$|pass\s*$|\.\.\.\s*$|raise NotImplemented|@|import |from \S+ import )/
const HEADER = /^[ \t]*(?:(?:async\s+)?def\s+\w+\s*\([\s\S]*?\)\s*(?:->[^:]*)?|class\s[^:]*):/gm

const isPlaceholder = (text: string, masked: string): boolean =>
  /\bdef\s/.test(masked) &&
  (masked
    .replace(HEADER, "")
    .split("\n")
    .every((line) => EMPTY_LINE.test(line)) ||
    text.split("\n").some((line) => /^\s+#/.test(line) && isElision(line)))

const DRIVES =
  /(?<![\w.])(?:input|exit|quit)\(|\bsys\.(?:stdin|argv|exit)\b|\b(?:unittest|pytest)\.main\(|\bdoctest\.|\.parse_args\(/
const SHOWS = /(?<![\w.])(?:p?print|assert)\b/
const COMPOUND = /^(?:if|for|while|try|with|match|async)\b/
/** How a statement that did not parse can still be told from prose. */
const LOOKS_LIKE_CODE =
  /^(?:(?:if|for|while|try|with|match)\b.*[:(]\s*\n|[\w.[\]]+(?:, *\w+)*(?:: *[^=\n]+)? *[-+|]?= *\S|[a-z_][\w.]*\(|type \w+.*=)/
/** A value that is computed and thrown away, as at a prompt: `add(1, 2) == 3`, or the `3` printed under it. */
const IDLE = /^(?:Binary|Unary|Tuple|Array|Dictionary|Set|Member)Expression$|^(?:Number|Boolean|None|VariableName)$/

const describe = (text: string, isOwnModule: (name: string) => boolean): Statement => {
  const masked = mask(text, "python").trim()
  const code = parsable(text)
  const top = Languages.all.python.syntax.parse(code)
  const broken = hasError(top)
  const { bound, used } = namesOf(code, top)
  const effect = DRIVES.test(masked) ? "drives" : SHOWS.test(masked) ? "shows" : undefined
  const base = { text, defines: [...bound], extends: [], uses: used, effect, broken } as const
  const noise: Statement = { text, role: "noise", defines: [], extends: [], uses: new Set() }

  const [, functionName, className] = DEFINITION.exec(masked) ?? []
  const name = functionName ?? className
  if (name !== undefined) {
    const isTest =
      (/^test/i.test(name) && /\bassert|\bpytest\./.test(masked)) || /^class .*\bTestCase\b|^@pytest\./m.test(masked)
    return {
      ...base,
      role: isTest ? "test" : "definition",
      defines: [name],
      extends: captures(masked, /^@(\w+)\./gm),
      placeholder: isPlaceholder(text, masked)
    }
  }
  const node = top.getChild("Statement")
  if (node?.name === "ImportStatement" && !broken) {
    return isOwnModule(/^(?:from|import)\s+\.?([\w.]+)/.exec(masked)?.[1] ?? "") ? noise : { ...base, role: "import" }
  }
  if (/^if\s+__name__\s*==/.test(masked)) {
    const uses = new Set([...used].filter((name) => !bound.has(name)))
    return { ...base, role: "guarded", defines: [], uses, runsTests: /\b(?:unittest|pytest)\.main\b/.test(masked) }
  }
  if (broken ? !LOOKS_LIKE_CODE.test(masked) : /^return\b|^[A-Z][a-z]+:[^=]*$/.test(masked)) return noise
  if (node?.name === "ExpressionStatement" && IDLE.test(node.firstChild?.name ?? "")) return noise
  if (node?.name === "AssignStatement" && bound.size > 0) return { ...base, role: "binding" }
  const compound = COMPOUND.test(masked)
  return {
    ...base,
    role: "action",
    compound,
    extends: captures(masked, /^\s*(\w+)(?:\.\w+\(|[.[].*[^=!<>]=[^=]| *[-+|]=)/gm).filter((name) => !bound.has(name)),
    callee: compound ? undefined : /^(\w+)\(/.exec(masked)?.[1]
  }
}

export const statements = (code: string, isOwnModule: (name: string) => boolean): ReadonlyArray<Statement> =>
  split(code).map((text) => describe(text, isOwnModule))
