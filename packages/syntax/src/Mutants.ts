/** Small faults to write into source, to see which tests notice them. */
import { branchesOf } from "./concerns/branches.js"
import * as Code from "./concerns/code.js"
import { ofPath } from "./Languages.js"
import type { Forms } from "./languages/forms.js"

export interface Replacement extends Code.Range {
  readonly text: string
}

export interface Mutant {
  readonly file: string
  readonly line: number
  /** As in "`<` becomes `>=`". */
  readonly description: string
  /** The word or literal that it replaces, if it is only one. */
  readonly original: string
  readonly replacements: ReadonlyArray<Replacement>
}

/** A declaration of a file, or what lies outside them all. */
export interface Site {
  /** With the type round it. Empty outside any declaration. */
  readonly name: string
  /** The words of its code. */
  readonly mentions: ReadonlySet<string>
  /** The likeliest to be noticed first. */
  readonly mutants: ReadonlyArray<Mutant>
}

/** Replacements that overlap an earlier one are left out. */
export const replaced = (source: string, replacements: ReadonlyArray<Replacement>): string => {
  const { text, at } = replacements
    .toSorted((a, b) => a.from - b.from)
    .reduce(
      (so, one) => (one.from < so.at ? so : { text: so.text + source.slice(so.at, one.from) + one.text, at: one.to }),
      { text: "", at: 0 }
    )
  return text + source.slice(at)
}

/** Each operator or constant, and what takes its place. */
const SWAPS = new Map(
  `== !=, != ==, === !==, !== ===, < >=, <= >, > <=, >= <, + -, - +, * +, / *, // *, % *, += -=, -= +=,
  && ||, || &&, and or, or and, true false, false true, True False, False True`
    .split(/,\s+/)
    .map((pair) => [pair.split(" ")[0], pair.split(" ")[1]] as const)
)

const FUNCTION =
  /^(Function(Definition|Decl|Item|Declaration|Expression|Literal)|Method(Decl|Declaration)|ArrowFunction|(Lambda|Closure)Expression)$/

const functionAround = ({ parent }: Code.Node): Code.Node | undefined =>
  parent === undefined || FUNCTION.test(parent.type) ? parent : functionAround(parent)

/** The expressions that a function gives as its result, or as the first of them. */
const resultsOf = (code: Code.Code, node: Code.Node, body: Code.Node): ReadonlyArray<Code.Node> => {
  if (body.role !== "block") return [body]
  const returned = Code.beneath(code, body)
    .filter((inner) => inner.role === "return" && functionAround(inner) === node)
    .flatMap((inner) => Code.parts(inner).slice(1, 2))
  const last = Code.parts(body).at(-1)
  const isTail = node.type === "FunctionItem" && last !== undefined && !Code.textOf(code, last).endsWith(";")
  return isTail ? [...returned, last] : returned
}

const changesAt = (code: Code.Code, forms: Forms, node: Code.Node): ReadonlyArray<Omit<Mutant, "file" | "line">> => {
  const text = node.children.length === 0 || node.type.endsWith("Op") ? Code.textOf(code, node) : ""
  const swap = (to: string) => [
    { original: text, description: `\`${text}\` becomes \`${to}\``, replacements: [{ ...node, text: to }] }
  ]
  const body = FUNCTION.test(node.type) ? node.children.at(-1) : undefined
  if (body !== undefined) {
    const signature = code.source.slice(node.from, body.from)
    const results = resultsOf(code, node, body)
    const ways = { "is slightly off": forms.nudged, "has another type": forms.retyped }
    return Object.entries(ways).flatMap(([how, change]) => {
      const replacements = results.flatMap((result) => {
        const changed = change?.(Code.textOf(code, result), signature)
        return changed === undefined ? [] : [{ from: result.from, to: result.to, text: changed }]
      })
      return replacements.length > 0
        ? [{ original: "", description: `the function's result ${how}`, replacements }]
        : []
    })
  }
  if (node.role === "if") {
    return branchesOf(node)
      .flatMap(([conditions]) => conditions.filter(({ type }) => !type.startsWith("Let")))
      .map((condition) => ({
        original: "",
        description: "the condition is negated",
        replacements: [{ from: condition.from, to: condition.to, text: forms.negated(Code.textOf(code, condition)) }]
      }))
  }
  const isThrown =
    /(Error|Exception)$/.test(text) &&
    /\b(raise|throw new) $/.test(code.source.slice(Math.max(0, node.from - 12), node.from))
  if (isThrown && forms.otherError !== undefined) return swap(forms.otherError)
  if (node.role === "number") return /^\d+$/.test(text) ? swap(String(Number(text) + 1)) : []
  if (node.role === "string") {
    const isUsed = node.parent !== undefined && !/Import|^ExpressionStatement$|Attribute/.test(node.parent.type)
    return isUsed && /^f?["`].{1,60}["`]$|^f?'.{2,60}'$/.test(text) ? swap(text.replace(/(["'`]).*/, "$1X$1")) : []
  }
  const other = /Op$|^(and|or)$/.test(node.type) || node.role === "constant" ? SWAPS.get(text) : undefined
  return other === undefined ? [] : swap(other)
}

/** The mutants of a source file, apart from its own tests. */
export const sitesOf = (file: string, source: string): ReadonlyArray<Site> => {
  const language = ofPath(file)
  if (language === undefined) return []
  const code = Code.read(language, source)
  const lineAt = Code.lineFinder(source)
  const owners = code.nodes.map(() => "")
  for (const { name, node } of code.declarations) for (const { index } of Code.within(code, node)) owners[index] = name
  const sites = new Map<string, { readonly name: string; mentions: Set<string>; mutants: Array<Mutant> }>()
  for (const node of code.nodes) {
    if (code.ownTests.some((range) => Code.holds(range, node.from))) continue
    const name = owners[node.index] ?? ""
    const site = sites.get(name) ?? { name, mentions: new Set(), mutants: [] }
    sites.set(name, site)
    if (node.children.length === 0 && node.role !== "string") site.mentions.add(Code.textOf(code, node))
    site.mutants.push(
      ...changesAt(code, language.forms, node).map((one) => ({ ...one, file, line: lineAt(node.from) }))
    )
  }
  return [...sites.values()]
}
