/** The values that code spells out, in a form that compares across spellings: `1_000`, `1e3` and `1000L` are one. */
import { type Code, type Node, textOf } from "./code.js"

export type Literal = string | number | boolean | null

export const isLiteral = ({ role }: Node): boolean => role === "number" || role === "string" || role === "constant"

/** A number is taken without its sign, which grammars treat as an operator. */
export const valueOf = (code: Code, node: Node): Literal => {
  const text = textOf(code, node)
  if (node.role === "constant") return /^(true|false)$/i.test(text) ? /^t/i.test(text) : null
  if (node.role === "string") return text.replace(/^\w*#*("""|'''|["'`])([^]*)\1#*$/, "$2").replace(/\\(?=["'])/g, "")
  const digits = text.replaceAll("_", "")
  return /^0[xob]/i.test(digits) ? Number(digits.replace(/[iul]\w*$|n$/i, "")) : Number.parseFloat(digits)
}

export const valuesOf = (code: Code, nodes: ReadonlyArray<Node>): ReadonlyArray<Literal> =>
  nodes.filter(isLiteral).map((node) => valueOf(code, node))

/** What base cases are made of: `0`, `3`, `""`, `"a"`, `true`. */
export const isTrivial = (value: Literal): boolean =>
  typeof value === "number" ? Number.isInteger(value) && value <= 3 : typeof value !== "string" || value.length <= 2

/** Unlikely to be in both code and tests by chance or by design: `73500`, `2.675`, `"ann@example.org"`, not `1024` or `"red"`. */
export const isOdd = (value: Literal): boolean => {
  // A word or a name, such as `"pending"` or `"utf-8"`, is shared by design, and a short text such as `"1,2,3"` by chance.
  if (typeof value === "string")
    return value.length >= 7 && /[\p{L}\d]/u.test(value) && !/^[\p{L}_.-]+\d{0,2}$/u.test(value)
  if (typeof value !== "number") return false
  // Round numbers (`5000`, `0.25`), limits (`65535`) and small whole ones (`404`, `365`) are ordinary constants.
  const digits = String(value).replace(/^[0.]+|\.|0+$/g, "").length
  const isBoundary = [value, value + 1].some((near) => Number.isInteger(Math.log2(near)))
  return digits >= 3 && !isBoundary && (value >= 1000 || !Number.isInteger(value))
}

/** Whether `all` holds each of `some`, as often. */
export const contains = (all: ReadonlyArray<Literal>, some: ReadonlyArray<Literal>): boolean => {
  const left = new Map<Literal, number>()
  for (const value of all) left.set(value, (left.get(value) ?? 0) + 1)
  return some.every((value) => (left.set(value, (left.get(value) ?? 0) - 1).get(value) ?? 0) >= 0)
}
