/** The modules that JavaScript or TypeScript source imports. */
import type { SyntaxNode } from "@lezer/common"
import { children, descendants, isComment, sourceOf } from "../../Syntax.js"
import { syntax } from "./syntax.js"

/** An `import`, `export ... from`, `import()` or `require()` of a module by a literal name. */
export interface Import {
  readonly specifier: string
  /** Where the specifier stands, inside its quotes. */
  readonly from: number
  readonly to: number
  /** Whether it is an `import type` or `export type`, which is gone when the code runs. */
  readonly isTypeOnly: boolean
  /** The exports that `import { ... }` takes, as the module names them. */
  readonly names: ReadonlyArray<string>
  /** The name that `import * as` gives to the module. */
  readonly namespace: string | undefined
}

const isText = ({ name, firstChild }: SyntaxNode): boolean =>
  name === "String" || (name === "TemplateString" && firstChild === null)

/** What the statement round a specifier says of it. */
const clauseOf = (source: string, specifier: SyntaxNode): Pick<Import, "isTypeOnly" | "names" | "namespace"> => {
  const parts = specifier.parent === null ? [] : children(specifier.parent).filter((part) => !isComment(part))
  const group = parts.find(({ name }) => name === "ImportGroup")
  const words = (group ? children(group) : []).filter((part) => !isComment(part)).map((part) => sourceOf(source, part))
  const star = parts.findIndex(({ name }) => name === "Star")
  const alias = star >= 0 && parts[0]?.name === "import" ? parts[star + 2] : undefined
  return {
    isTypeOnly: parts[1]?.name === "type" && parts[2]?.name !== "from",
    names: words.slice(1, -1).flatMap((word, index) => {
      if (words[index] !== "{" && words[index] !== ",") return []
      const next = words[index + 2] ?? "}"
      return word === "type" && ![",", "}", "as"].includes(next) ? next : word
    }),
    namespace: alias && sourceOf(source, alias)
  }
}

/** In source order. It goes by the tokens before each string, so syntax that the grammar lacks hides no import. */
export const imports = (source: string): ReadonlyArray<Import> => {
  const tokens = descendants(syntax.parse(source)).filter(
    (node) => isText(node) || (node.firstChild === null && node.from < node.to && !isComment(node))
  )
  const wordAt = (index: number): string => (tokens[index] ? sourceOf(source, tokens[index]) : "")
  return tokens.flatMap((token, index) => {
    const isImport =
      wordAt(index - 1) === "("
        ? ["import", "require"].includes(wordAt(index - 2))
        : ["import", "from"].includes(wordAt(index - 1))
    if (!isText(token) || !isImport) return []
    const place = { from: token.from + 1, to: token.to - 1 }
    return [{ specifier: sourceOf(source, place), ...place, ...clauseOf(source, token) }]
  })
}

export const specifiers = (source: string): ReadonlyArray<string> => imports(source).map(({ specifier }) => specifier)
