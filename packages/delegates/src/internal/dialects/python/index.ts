/** The dialect of Python. */
import { captures, escapeRegExp, indentOf } from "@coder/host/Text"
import { mask } from "@coder/syntax/Fragments"
import {
  type Block,
  type Context,
  type Dialect,
  type Reader,
  type Statement,
  textOf,
  undefinedNames
} from "../dialect.js"
import { importFor } from "./library.js"
import { statements } from "./statements.js"

const codeLines = (text: string): ReadonlyArray<string> =>
  mask(text, "python")
    .split("\n")
    .filter((line) => line.trim() !== "")

/** What was typed at the prompts of an interactive session. */
const withoutPrompts = (text: string): string =>
  /^\s*>>> /.test(codeLines(text)[0] ?? "")
    ? captures(text, /^[ \t]*(?:>>>|\.\.\.)(?: |$)(.*)/gm).join("\n") + "\n"
    : text

/** Gives its own line to a function that starts in inline code, or straight after a sentence. */
const outOfSentence = (text: string): string =>
  /^\s*(?:def|class) /m.test(text)
    ? text
    : text.replace(/^.*?`(def \w+\(.*\).*: *return [^`]+)`.*$|^[A-Z].*?[.!:] (def \w+\(.*:)$/m, "$1$2")

/** Moves to the margin code that is indented as a whole, as Markdown does where there is no fence. */
const outdented = (text: string, loose: boolean): string => {
  const lines = codeLines(text)
  const starts = lines.filter((line) =>
    /^\s*(?:(?:async )?def \w+\(|class \w+[(:]|import \w+$|from \S+ import )/.test(line)
  )
  const first = loose ? (starts.find((line) => indentOf(line) === "") ?? starts[0]) : lines[0]
  const margin = indentOf(first ?? "")
  return margin === "" ? text : text.replace(new RegExp(`^${margin}`, "gm"), "")
}

const wantedBy = (tests: string, solutionName: string): ReadonlySet<string> => {
  const masked = mask(tests, "python")
  const module = escapeRegExp(solutionName)
  const imported = captures(
    masked,
    new RegExp(`\\bfrom\\s+\\.?${module}\\s+import\\s*(\\([^)]*\\)|(?:\\\\\\n|.)*)`, "g")
  )
    .flatMap((list) => list.split(","))
    .flatMap((item) => /[\p{L}\p{N}_]+|\*/u.exec(item)?.[0] ?? [])
  const aliases = [module, ...captures(masked, new RegExp(`\\bimport\\s+${module}\\s+as\\s+(\\w+)`, "g"))]
  const members = captures(masked, new RegExp(`(?<![\\w.])(?:${aliases.join("|")})\\.(\\w+)`, "g"))
  const named = [...imported, ...members]
  if (named.length > 0 && !named.includes("*")) return new Set(named)
  return new Set([...named.filter((name) => name !== "*"), ...undefinedNames(statements(tests, () => false))])
}

const returnsOutsideFunction = (text: string): boolean => {
  let inDefinition = false
  return codeLines(text).some((line) => {
    if (/^[^\s)]/.test(line)) inDefinition = /^(?:async def|def|class)\b/.test(line)
    return !inDefinition && /(?:^\s*|: *)(?:return|yield)\b/.test(line)
  })
}

/** A body at the depth of its function, though the reply was trimmed or written at the margin. */
const asBody = (text: string, margin: string): string => {
  const [first = "", ...rest] = codeLines(text)
  if (indentOf(first) !== "") return text
  const [second = ""] = rest
  const opensBlock = /[:([{,\\]\s*$/.test(first)
  const trimmed = indentOf(second).length >= margin.length * (opensBlock ? 2 : 1)
  return trimmed ? margin + text.trimStart() : text.replace(/^(?=.)/gm, margin)
}

/** A block of methods belongs to the class that the block before it ends in. */
const joined = (blocks: ReadonlyArray<Block>): ReadonlyArray<Block> => {
  const result: Array<Block> = []
  for (const block of blocks) {
    const index = result.findLastIndex(({ loose }) => !loose)
    const earlier = result[index]
    const lines = codeLines(earlier?.text ?? "")
    const top = lines.findLastIndex((line) => indentOf(line) === "")
    const isMethods = /^(?:\s*[@#].*\n)*\s*(?:async )?def \w+\(\s*(?:self|cls)\b/.test(block.text)
    if (earlier === undefined || block.loose || !isMethods || lines[top]?.startsWith("class ") !== true) {
      result.push(block)
      continue
    }
    const methods = outdented(block.text, false).replace(/^(?=.)/gm, indentOf(lines[top + 1] ?? "    "))
    result[index] = { ...earlier, text: `${earlier.text.trimEnd()}\n\n${methods}`, open: block.open }
  }
  return result
}

const withImports = (kept: ReadonlyArray<Statement>, isWanted: (name: string) => boolean = () => true): string => {
  const code = textOf(kept)
  const starred = kept.some(({ defines }) => defines.includes("*"))
  const lines = [...undefinedNames(kept)]
    .filter(isWanted)
    .flatMap((name) => importFor(name, code) ?? [])
    // A star import may well supply a function, and one of ours must not hide it.
    .filter((line) => !starred || /^import |^from typing /.test(line))
  if (lines.length === 0) return code
  const head = kept.findIndex(({ text }) => !/^\s*(?:[ru]?"_*"\s*$|from __future__ )/.test(mask(text, "python")))
  const rest = textOf(kept.slice(head)).replace(/^\n+/, "")
  return `${textOf(kept.slice(0, head))}${lines.sort().join("\n")}\n${kept[head]?.role === "import" ? "" : "\n\n"}${rest}`
}

const reader = ({ tests, solutionName }: Context): Reader => {
  const isOwnModule = (name: string) => name === solutionName || /^(?:your|my)_?(?:module|file|script|code)/.test(name)
  const read = (text: string, loose: boolean) =>
    statements(outdented(withoutPrompts(loose ? outOfSentence(text) : text), loose), isOwnModule)
  return {
    read,
    wanted: wantedBy(tests ?? "", solutionName),
    runsAsProgram: /\b(?:runpy|subprocess|importlib)\b/.test(tests ?? ""),
    continued: (text, task) => {
      const indented = indentOf(codeLines(text)[0] ?? "") !== ""
      if (!indented && !returnsOutsideFunction(text)) return undefined
      const stub = task
        .flatMap((segment) => read(segment.text, segment.kind === "prose"))
        .findLast((statement) => statement.placeholder === true && /^(?:async )?def /m.test(statement.text))
      if (stub === undefined) return undefined
      const header = stub.text.replace(/(?:\s*(?:\bpass|\.\.\.|raise NotImplemented.*)[ \t]*(?:#.*)?)?\s*$/, "\n")
      const margin = indentOf(codeLines(header).at(-1) ?? "") || "    "
      const body = asBody(text, margin)
      const depth = indentOf(codeLines(body)[0] ?? "")
      // The docstring has to be at the depth of the body.
      const whole = header.replace(new RegExp(`^${margin}`, "gm"), depth).trimStart() + body
      return indented || read(whole, false)[0]?.broken === false ? whole : undefined
    },
    joined,
    finish: (kept) => withImports(kept)
  }
}

export const python: Dialect = {
  title: "Python",
  fileNote: () => "",
  omit: "docstrings",
  testsFile: (name) => `test_${name}.py`,
  testsNote: (name) => `as pytest functions, starting with \`from ${name} import\``,
  tests: {
    start: /^(?:\s*(?:(?:async )?def test|@)|assert\b|def |class )/,
    title: /def (?<title>\w+)/,
    scaffold: /^(?:class |def (?!test)|@(?:pytest\.)?fixture)/
  },
  tags: ["python", "ipy", "ipython", "pycon", "doctest"],
  keywords: ["def", "class", "import", "from"],
  withImports: (source, text) => {
    const read = (code: string) => statements(outdented(code, false), () => false)
    const own = undefinedNames(read(text))
    return withImports(
      statements(source, () => false),
      (name) => own.has(name)
    )
  },
  afterCode: /^(?:def test_?\w*\(\)|def check\(|assert |print\()/m,
  reader
}
