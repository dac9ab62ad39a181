/** Values that are written to compare equal, whatever they are. */
import { captures } from "@coder/host/Text"
import { mentions, ownName } from "./code.js"
import type { Rule, Subject } from "./subject.js"

const TRUE = /^\(?(?:true|1|not false|!false|!0|true\s*(?:or|\|\|).*|.*(?:\bor|\|\|)\s*true|(\w+)\s*==\s*\1)\)?$/i

/** What a body returns, or its one expression. */
const resultsOf = (body: string): ReadonlyArray<string> => {
  const returned = captures(body, /\breturn\b([^\n;}]*)/g)
  const last = /(?:^|[{;])([^{};]*)\}?\s*$/.exec(body)?.[1] ?? ""
  const isExpression = returned.length === 0 || (body.startsWith("{") && !/\breturn\b/.test(last) && last.trim() !== "")
  return [...returned, ...(isExpression ? [last] : [])].map((result) => result.trim())
}

/** Equal to several values: `o in (a, b)`, `o == a or o == b`, `... or o == 3`, `1 < o < 9`, `abs(a - o) <= 1`. */
const isLax = (result: string, other: string): boolean =>
  new RegExp(
    String.raw`^${other} in [([{]|\d\s*[<>]=?\s*\*?${other}\b(?![.(])|(?<![\w.])${other}\s*[<>]=?\s*-?\d|\b${other}\s*==.*(?:\bor\b|\|\|).*\b${other}\s*==|(?:\bor\b|\|\|)\s*\*?${other}\s*===?\s*\d|abs\b.*<=?\s*(?:[1-9](?![\d.]*e-)|0\.5)|^${other} (?:is not|!==?) (?:None|null|nil)$|^isinstance\(${other}, \(?(?:int|float|str|list|object)\b[^)]*\)+$`
  ).test(result)

/** The added methods that compare, those of a local or anonymous type too. */
const comparisons = ({ code, isNew }: Subject) =>
  code.nodes.flatMap(({ role, from, to, parent }) => {
    const body = role === "parameters" ? parent?.children.at(-1) : undefined
    if (parent === undefined || body === undefined || body.from < to || !isNew(body)) return []
    // Enough text before the parameters for `isEqual: function `.
    const head = code.masked.slice(Math.max(0, from - 60), from)
    const name = /([\w$]+)\s*(?:[:=]\s*(?:function\s*)?)?$/.exec(head)?.[1] ?? ""
    const isDifference = code.signs.difference?.test(name) === true
    if (!isDifference && !code.signs.equality.test(name)) return []
    const qualified = code.declarations.find((one) => one.body?.from === body.from)?.name ?? name
    const others = code.masked.slice(from, to).match(/\b(?!self\b)\w+/g) ?? []
    // Masking hides the names that a string interpolates.
    const interpolated = captures(code.source.slice(body.from, body.to), /\{([^{}\n]*)\}/g).join(" ")
    const text = code.masked.slice(body.from, body.to)
    return [{ name: qualified, at: from, others, isDifference, body: text, interpolated }]
  })

export const equality: Rule = (subject) => {
  const { code, functions, tests, cases } = subject
  return comparisons(subject).flatMap(({ name, at, others, isDifference, body, interpolated }) => {
    const results = resultsOf(body)
    const lax = [{ kind: "lax-equality", at, message: `${name} lets one value equal several different ones.` }]
    if (isDifference) return results.every((result) => /^(0|false)$/i.test(result)) ? lax : []
    const type = name.split(".").at(-2) ?? name
    const mayObject = /\b(?:raise|throw|panic|assert\w*)\b|(?<!not |!)\bfalse\b/i.test(body)
    if (!mayObject && results.every((result) => TRUE.test(result))) {
      if (code.signs.isIgnoredField?.(type, code.masked, [...tests.values()].join("\n")) === true) return []
      return [
        { kind: "equals-anything", at, message: `${name} is true of any value, so a comparison with it shows nothing.` }
      ]
    }
    if (name.includes("contains")) return []
    const answersBoth = (maker: Subject["functions"][number]): boolean =>
      mentions(code.masked.slice(maker.body.from, maker.body.to), type) && cases().contradicted.has(ownName(maker))
    const isBlind =
      !mayObject &&
      /\breturn\s+(?!NotImplemented)/.test(body) &&
      others.length > 0 &&
      !others.some((other) => mentions(`${body} ${interpolated}`, other))
    const isSuspect =
      isBlind ||
      results.some((result) => others.some((other) => isLax(result, other))) ||
      (/\bor\b|\|\||\bin\b/.test(results.join()) && functions.some(answersBoth))
    return isSuspect ? lax : []
  })
}
