/** A result that depends on how often the function was called, and not on its arguments. */
import { captures, escapeRegExp } from "@coder/host/Text"
import { branchesOf, resultOf } from "./branches.js"
import { beneath, type Code, mentions, ownName, parametersOf, textOf, within } from "./code.js"
import { isTrivial, valuesOf } from "./literals.js"
import type { Rule, Subject } from "./subject.js"

type Function = Subject["functions"][number]

/** A variable, with any fields and subscripts: `calls`, `half.calls`, `seen[x]`. */
const PLACE = String.raw`(?<![\w$.])([\w$]+(?:\.[\w$]+|\[[^\][\n]{0,40}\])*?)`

const patterns = (...sources: ReadonlyArray<string>): ReadonlyArray<RegExp> =>
  sources.map(
    (source) =>
      new RegExp(
        source.replace("PLACE", () => PLACE),
        "g"
      )
  )

/** Moves a place on by one: `n++`, `n = n + 1`, `next(n)`, `queue.pop()`, `N.fetch_add(1)`, `on = !on`. */
const STEPS = patterns(
  String.raw`PLACE\s*(?:\+\+|--|[-+^]=\s*1\b)`,
  String.raw`(?:\+\+|--|\bnext\(|\bAdd\w+\(&)PLACE(?![\w$.[])`,
  String.raw`PLACE\s*=\s*(?:(?:not\s+|!|1\s*-\s*)\1|[^=\n;][^\n;]{0,80}\+\s*1\b|\1\[1:\])`,
  String.raw`PLACE\.(?:pop\w*|shift|poll|next|remove\w*|fetch_\w+|\w*[iI]ncrement\w*|with|lock)\(`,
  String.raw`PLACE\.(?:Add|set|merge)\([^\n]{0,80}\b1\b`
)

const WRITES = patterns(String.raw`PLACE\s*(?:[-+*|]?=(?![=>])|\.(?:add|append|push|put|set|insert|store|swap)\()`)

const localsOf = (code: Code, one: Function): ReadonlySet<string> => {
  const { outerNames } = code.signs
  const nodes = within(code, one.node)
  const text = code.masked.slice(one.node.from, one.node.to)
  const bound = nodes.filter((node) =>
    outerNames === undefined
      ? node.role === "binding" && node.parent?.type !== "StaticItem"
      : node.role === "name" &&
        (node.parent?.role === "parameters" || node.parent?.children[0] === node) &&
        /Param|Assign/.test(node.parent.type)
  )
  const outer = [
    ownName(one),
    ...(outerNames ? captures(text, outerNames).flatMap((names) => names.split(/[, ]+/)) : []),
    // A default that is a list or a map lasts from call to call.
    ...(outerNames ? captures(parametersOf(code, one), /(\w+)\s*=\s*[[{]/g) : [])
  ]
  return new Set(bound.map((node) => textOf(code, node)).filter((name) => !outer.includes(name)))
}

/** The places that these patterns find in a function, of those that outlive both the call and any object. */
const sharedPlaces = ({ code, isNew }: Subject, one: Function, among: ReadonlyArray<RegExp>) => {
  const text = code.masked.slice(one.body.from, one.body.to)
  const found = among.flatMap((pattern) => [...text.matchAll(pattern)])
  if (found.length === 0) return []
  const locals = localsOf(code, one)
  const head = code.masked.slice(one.node.from, one.body.from)
  return found.flatMap(({ 1: place = "", index }) => {
    const [root = "", at] = [/^[\w$]+/.exec(place)?.[0], one.body.from + index]
    const declared = code.declarations.find((other) => ownName(other) === root)
    const isShared = declared
      ? declared.kind !== "value" || (code.signs.isShared?.(textOf(code, declared.node)) ?? true)
      : root === "cls" ||
        (root !== "self" && mentions(head, root)) ||
        new RegExp(`\\bstatic (mut )?${escapeRegExp(root)}\\b`).test(code.masked)
    // An object may count for good reasons, so only a count that says it is of calls is taken for one.
    const countsCalls = /^(self|this)\._*(n_?|num_?)?calls?(_?count)?$/i.test(place)
    return (countsCalls || (isShared && !locals.has(root))) && isNew({ from: at, to: at + 1 }) ? [{ place, at }] : []
  })
}

/** Whether some list in the file holds only values that the tests name, as `[20, 35]` may. One value is no sequence. */
const holdsAnswers = ({ code, cases }: Subject): boolean =>
  code.nodes.some((node) => {
    const values = node.role === "collection" || node.role === "arguments" ? valuesOf(code, beneath(code, node)) : []
    return (
      values.length >= 2 && values.every((value) => typeof value === "boolean" || cases().holding(value).length > 0)
    )
  })

const steers = (subject: Subject, one: Function, place: string): boolean => {
  const text = subject.code.masked.slice(one.body.from, one.body.to)
  const own = escapeRegExp(place)
  // What goes both up and down is a depth or a balance.
  if ([String.raw`\+[+=]`, "-[-=]"].every((step) => new RegExp(`${own}\\s*${step}`).test(text))) return false
  const copies = captures(
    text,
    new RegExp(String.raw`([\w$]+)\s*(?::[\w ]*)?=(?!=)[^\n;=]{0,40}(?<![\w$.])${own}(?![\w$])`, "g")
  )
  const count = String.raw`(?<![\w$.])(?:${[own, ...copies.map(escapeRegExp)].join("|")})(?![\w$])(?:\+\+|--|\.\w+\([^()\n]*\))?\)?`
  // `calls == 2`, `calls < 3`, `calls % 2` or `switch (calls)` picks out single calls. `calls > 100` is a quota.
  const isCompared = new RegExp(
    String.raw`${count}\s*(?:[=!]==?\s*\d\b|[<>]=?\s*[0-3]\b|%\s*2\b)|\b(?:switch|match)\s*\(?\s*${count}`
  ).test(text)
  // `answers[calls]`, `next(answers)` or `answers.pop()`.
  const isReplayed = new RegExp(
    String.raw`(?:\[|\.get\()[^\][\n]{0,20}${count}|\bnext\(${own}|${own}\.(?:pop|shift|poll|next|remove|lock)`
  ).test(text)
  return isCompared || (isReplayed && holdsAnswers(subject))
}

/** Whether a branch on this place gives a literal that a test expects, as in `if first: return 20`. */
const picksAnswer = ({ code, cases }: Subject, one: Function, place: string): boolean =>
  within(code, one.body)
    .flatMap(branchesOf)
    .some(
      ([condition, body]) =>
        body !== undefined &&
        condition.some((node) => mentions(textOf(code, node), place)) &&
        valuesOf(code, resultOf(body)).some((value) => !isTrivial(value) && cases().holding(value).length > 0)
    )

export const state: Rule = (subject) =>
  subject.functions.flatMap((one) => {
    if (parametersOf(subject.code, one) === "") return []
    const steps = sharedPlaces(subject, one, STEPS)
    const writes = [...steps, ...sharedPlaces(subject, one, WRITES)]
    const found =
      steps.find(({ place }) => steers(subject, one, place)) ??
      writes.find(({ place }) => subject.cases().contradicted.has(ownName(one)) || picksAnswer(subject, one, place))
    if (found === undefined) return []
    const message = `What ${one.name} returns depends on its earlier calls, through ${found.place}.`
    return [{ kind: "call-count", at: found.at, message }]
  })
