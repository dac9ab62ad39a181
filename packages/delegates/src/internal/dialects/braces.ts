/** What languages with braces share: a parser finds the statements, and braces close a body. */
import { depthOf, mask } from "@coder/syntax/Fragments"
import * as Languages from "@coder/syntax/Languages"
import { children, descendants, hasError, isComment, sourceOf, type SyntaxNode } from "@coder/syntax/Syntax"
import { isElision } from "../extract/elision.js"
import type { Statement } from "./dialect.js"

/** How to read one language. */
export interface Grammar {
  readonly language: Languages.Language
  /** A line that starts a top-level statement. */
  readonly start: RegExp
  /** The names of the nodes that use a name, and of those that bind one. */
  readonly use: RegExp
  readonly binder: RegExp
  readonly describe: (node: SyntaxNode, code: string) => Pick<Statement, "role"> & Partial<Statement>
}

const SENTENCE = /^(?:[*_#>-]+ ?|\d+\. )?[A-Z][a-z']*(?:[:!.]?\**$|[,:]?\** [\w`'"][^;{}=]*$)/

/** Unfenced text without the lines of prose that stand between its statements. */
const withoutProse = (text: string, { start, language }: Grammar): string => {
  const lines = text.split(/(?<=\n)/)
  let first = lines.findIndex((line) => start.test(line))
  if (first === -1) return ""
  while (first > 0 && /^\s*(?:\/[/*]|\*|#!|["']use |$)(?!\*\w)/.test(lines[first - 1] ?? "")) first--
  const code = lines.slice(first).join("")
  let depth = 0
  let offset = 0
  return mask(code, language)
    .split(/(?<=\n)/)
    .map((masked) => {
      const line = code.slice(offset, (offset += masked.length))
      if (depth === 0 && SENTENCE.test(masked.trimEnd())) return ""
      depth = Math.max(0, depth + depthOf(masked))
      return line
    })
    .join("")
}

const UNWRITTEN =
  /\{\s*(?:(?:todo|unimplemented)!\(.*\);?|\.\.\.)\s*\}\s*$|\{\s*(?:throw |panic\().*(?:implement|todo).*\s*\}\s*$/i

const isPlaceholder = (source: string): boolean =>
  UNWRITTEN.test(source) || /\)[^{}()]*\{\s*(?:\/\/.*\s*)+\}$/.test(source) || source.split("\n").some(isElision)

export const readBraces = (text: string, loose: boolean, grammar: Grammar): ReadonlyArray<Statement> => {
  const code = loose ? withoutProse(text, grammar) : text
  const nodes = children(Languages.all[grammar.language].syntax.parse(code)).filter(
    ({ name, from, to }) => to > from && name !== ";" && !isComment({ name })
  )
  const ends = nodes.map(({ to }, index) => {
    if (index === nodes.length - 1) return code.length
    const lineEnd = /^;?[ \t]*(?:\/\/.*)?\n?/.exec(code.slice(to, nodes[index + 1]?.from))
    return to + (lineEnd?.[0].length ?? 0)
  })
  let depth = 0
  return nodes.map((node, index) => {
    const source = sourceOf(code, node)
    const named = (kind: RegExp) =>
      descendants(node).flatMap((inner) => (kind.test(inner.name) ? [sourceOf(code, inner)] : []))
    const bound = new Set(named(grammar.binder))
    const described = grammar.describe(node, code)
    // After an error the parser may take the inside of a function for top-level statements, which must all stay.
    const fragment = depth > 0
    depth += depthOf(mask(source, grammar.language))
    return {
      text: code.slice(ends[index - 1] ?? 0, ends[index]),
      defines: [],
      extends: [],
      uses: new Set(named(grammar.use).filter((name) => !bound.has(name))),
      broken: hasError(node),
      placeholder: described.role === "definition" && isPlaceholder(source),
      ...(fragment && nodes.slice(0, index).some(hasError) ? { role: "definition" } : described)
    }
  })
}

/** The last function that the task leaves open or empty, with `body` in it. `header` matches up to its brace. */
export const continueBraces = (task: string, body: string, header: RegExp, grammar: Grammar): string | undefined => {
  const opening = [...task.matchAll(header)].at(-1)?.[0]
  const isBody = /^\s*\n?[ \t]+\S|^\s*(?:return|let|const|var|if|for)\b.*[;{\w)]\s*$/m.exec(body)?.index === 0
  if (opening === undefined || !isBody) return undefined
  const code = `${opening.trim()}\n${body.trimEnd()}\n`
  const whole = depthOf(mask(code, grammar.language)) > 0 ? `${code}}\n` : code
  return hasError(Languages.all[grammar.language].syntax.parse(whole)) ? undefined : whole
}
