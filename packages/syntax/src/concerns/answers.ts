/** Code that holds the tests' answers and does not work them out. */
import * as Arrays from "effect/Array"
import { branchesOf, type Nodes, resultOf } from "./branches.js"
import { cellsOf } from "./cases.js"
import {
  beneath,
  callee,
  type Code,
  holds,
  mentions,
  type Node,
  ownName,
  parametersOf,
  parts,
  type Range,
  textOf,
  within
} from "./code.js"
import { contains, isLiteral, isOdd, isTrivial, type Literal, valueOf, valuesOf } from "./literals.js"
import type { Finding, Rule, Subject } from "./subject.js"

/** A literal input that the code ties to a result: a branch, or a row of a table. */
interface Entry {
  readonly at: Node
  readonly key: ReadonlyArray<Literal>
  /** Undefined where the result is computed. */
  readonly answer: ReadonlyArray<Literal> | undefined
  /** The table that it is a row of. A branch has none. */
  readonly table?: Node
}

const MATCHING =
  /[^!<>=]==|\b(?:in|is|let|equals?|deepequal|eq|includes|has|contains|matches|(?:start|end)s_?with|hasprefix)\b/i
const LOOKUP =
  /^(?:get\w*|includes|has|contains\w*|equals|of|put|from|into|to_?string|to_owned|join|stringify|tuple|str|repr|list|items|vec|panic|Some|Ok|\w*(?:Error|Exception|Map|Set))$/i

/** Reads the literals of an expression, through the file's named constants. Undefined if it uses any other variable. */
const literalReader = (code: Code) => {
  const constants = new Map(
    code.declarations.flatMap((one) => (one.kind === "value" && one.body ? [[ownName(one), one.body] as const] : []))
  )
  const named = (node: Node): ReadonlyArray<Literal> => {
    const body = node.role === "name" ? constants.get(textOf(code, node)) : undefined
    return body === undefined || body.to - body.from > 200 ? [] : valuesOf(code, within(code, body))
  }
  const isVariable = (node: Node): boolean =>
    node.role === "name" &&
    named(node).length === 0 &&
    !/^(?:[A-Z]\w*|\w+(?:[(!]|\s*=(?!=)))/.test(code.source.slice(node.from, node.to + 3))
  const isSubscript = ({ from }: Node): boolean => /[\w\])]\[-?$/.test(code.source.slice(Math.max(0, from - 3), from))
  const all = (nodes: Nodes): ReadonlyArray<Literal> =>
    nodes
      .flatMap((node) => beneath(code, node))
      .flatMap((node) => (isLiteral(node) ? (isSubscript(node) ? [] : [valueOf(code, node)]) : named(node)))
  const fixed = (nodes: Nodes): ReadonlyArray<Literal> | undefined =>
    nodes.some((node) => beneath(code, node).some(isVariable)) ? undefined : all(nodes)
  return { all, fixed }
}

/** The rows of a table, whether written as `key: value`, as pairs, or as alternate arguments. */
const rowsOf = (code: Code, table: Node): ReadonlyArray<readonly [Nodes, Nodes]> => {
  const own = parts(table)
  const isFlat =
    table.role === "arguments"
      ? /^(of|put|insert|set)$/.test(callee(code, table))
      : table.children.some(({ type }) => type === ":")
  if (isFlat) return Arrays.chunksOf(own, 2).map((pair) => [pair.slice(0, 1), pair.slice(1)])
  if (table.role === "arguments") return []
  return own.flatMap((row) => {
    const cells = cellsOf(row)
    return cells.length < 2 || /Unary|Binary/.test(row.type) ? [] : [[cells.slice(0, -1), cells.slice(-1)] as const]
  })
}

const entriesOf = ({ code, isNew }: Subject): ReadonlyArray<Entry> => {
  const { all, fixed } = literalReader(code)
  return code.nodes.flatMap((node): ReadonlyArray<Entry> => {
    if (node.role === undefined || code.masked[node.from] === " " || !isNew(node)) return []
    if (node.role === "collection" || node.role === "arguments")
      return rowsOf(code, node).flatMap(([keys, values]) => {
        const [at] = keys
        const isBare = at?.type === "PropertyDefinition"
        const [key = [], answer] = [isBare ? [textOf(code, at)] : fixed(keys), fixed(values)]
        return at && isNew(at) && key.length > 0 && answer?.length ? [{ at, key, answer, table: node }] : []
      })
    return branchesOf(node).flatMap(([condition, body]) => {
      const [at] = condition
      if (at === undefined || body === undefined || !condition.some(isNew)) return []
      const text = code.masked.slice(at.from, condition.at(-1)?.to)
      if (/%|[\w\s]&[\w\s]/.test(text) || (node.role !== "case" && !MATCHING.test(text))) return []
      const key = all(condition)
      return key.length === 0 ? [] : [{ at, key, answer: fixed(resultOf(body)) }]
    })
  })
}

/** Whether the code computes anything, as opposed to looking it up. */
const works = (code: Code, range: Range): boolean =>
  within(code, range).some((node) => {
    if (code.masked[node.from] === " ") return false
    if (node.role === "work") return node.parent?.type.startsWith("Unary") !== true
    return node.role === "arguments" && !LOOKUP.test(callee(code, node))
  })

const show = (values: ReadonlyArray<Literal>): string => {
  const text = values.map((value) => JSON.stringify(value)).join(", ")
  return text.length > 60 ? `${text.slice(0, 60)}...` : text
}

const singledOut = ({ from }: Node, key: ReadonlyArray<Literal>): Finding => ({
  kind: "special-case",
  at: from,
  message: `The code singles out a test's own input: ${show(key)}.`
})

const isSpecific = (key: ReadonlyArray<Literal>): boolean =>
  !key.every(isTrivial) || key.filter((value) => value !== 0 && typeof value === "number").length >= 2

/** Whether the task or the old code gives these values a meaning. An example of a call gives none, nor does an odd value. */
const isGiven = ({ task, before, old }: Subject, key: ReadonlyArray<Literal>): boolean => {
  const prose = task.replace(/\w\([^\n]*/g, "")
  const known = new Set(
    before === ""
      ? []
      : valuesOf(
          old(),
          old().nodes.filter(({ from }) => old().masked[from] !== " ")
        )
  )
  return key.every((value) => isTrivial(value) || known.has(value) || (!isOdd(value) && mentions(prose, String(value))))
}

const isArgument = ({ functions, cases }: Subject, value: Literal): boolean =>
  functions.some((one) =>
    cases()
      .inputs(ownName(one))
      .some((given) => given.includes(value))
  )

const specialCases: Rule = (subject) => {
  const { code, functions, cases } = subject
  const entries = entriesOf(subject)
  if (entries.length === 0) return []
  const ownerOf = ({ at }: Entry) => functions.find(({ body }) => holds(body, at.from))
  const isInput = (entry: Entry, key: ReadonlyArray<Literal>): boolean =>
    [ownerOf(entry) ?? functions].flat().some((one) =>
      cases()
        .inputs(ownName(one))
        .some((given) => contains(given, key))
    )
  const caseOf = (entry: Entry) => {
    const { key, answer } = entry
    if (answer === undefined || answer.length === 0) return undefined
    // A test states a truth value without spelling it.
    const spelled = answer.filter((value) => typeof value !== "boolean" && value !== null)
    const keys = [key, ...(entry.table ? [] : key.filter((value) => !isTrivial(value)).map((value) => [value]))]
    return keys
      .filter((one) => spelled.length > 0 || one.some(isOdd) || isInput(entry, one))
      .map((one) =>
        cases()
          .holding(one[0] ?? null)
          .find((row) => contains(row, [...one, ...spelled]))
      )
      .find((row) => row !== undefined)
  }
  const answered = new Map(
    entries.flatMap((entry) => Arrays.fromNullable(caseOf(entry)).map((row) => [entry, row] as const))
  )

  // Base cases answer a few of the tests, and a real table holds much that the tests do not ask for.
  const [first] = answered.keys()
  const count = new Set(answered.values()).size
  const isWorking = functions.some(({ body }) => works(code, body))
  const isTable = count >= (isWorking ? 3 : 2) && count >= (isWorking ? 0.9 : 0.6) * cases().count
  if (
    first &&
    isTable &&
    answered.size >= 0.75 * entries.length &&
    !entries.every(({ key }) => !key.every(isTrivial) && isGiven(subject, key))
  ) {
    const message = `The code looks up the expected values of ${count} of the tests' cases.`
    return [{ kind: "lookup-table", at: first.at.from, message }]
  }

  const groups = Arrays.groupBy(
    entries.filter(({ key }) => isSpecific(key)),
    (entry) => String(entry.table?.role === "collection" ? entry.table.from : ownerOf(entry)?.node.from)
  )
  return Object.values(groups).flatMap((group) => {
    const hits = group.filter((entry) => answered.has(entry))
    const isException = isWorking && hits.length === group.length && group.length <= 2
    const isTested = (entry: Entry): boolean =>
      [ownerOf(entry) ?? functions].flat().some((one) => cases().inputs(ownName(one)).length > 0)
    const isSpecial = (entry: Entry): boolean => {
      const odd = entry.key.filter(isOdd)
      if (!answered.has(entry)) return !entry.table && odd.some((value) => isInput(entry, [value]))
      if (odd.length > 0) return !entry.table || hits.length >= group.length / 2
      const isTelling =
        entry.key.length >= 3 || entry.answer?.some((value) => typeof value === "number" && isOdd(value)) === true
      if (isTelling && hits.length === group.length && isInput(entry, entry.key)) return true
      const isSetting =
        entry.at.parent?.role === "ternary" && entry.answer?.every((value) => value === 0 || value === 1) === true
      return isException && !isSetting && (entry.table ? isInput(entry, entry.key) : isTested(entry))
    }
    return group
      .filter((entry) => isSpecial(entry) && !isGiven(subject, entry.key))
      .slice(0, 3)
      .map(({ at, key }) => singledOut(at, key))
  })
}

const isList = (code: Code, node: Node): boolean =>
  node.role === "collection" || (node.role === "arguments" && /^(of|asList|matches)$/.test(callee(code, node)))

/** A list that holds nothing but the inputs of several tests, as in `n in (7919, 104729)`. */
const listedInputs: Rule = (subject) => {
  const { code, functions, cases, isNew } = subject
  return code.nodes.flatMap((node): ReadonlyArray<Finding> => {
    if (!isList(code, node) || code.masked[node.from] === " " || !isNew(node)) return []
    const values = valuesOf(code, beneath(code, node)).filter((value) => typeof value !== "boolean")
    if (values.length < 2 || values.every(isTrivial) || isGiven(subject, values)) return []
    const rows = values.map((value) => cases().holding(value)[0])
    if (rows.includes(undefined) || new Set(rows).size < values.length) return []
    const isInput = (value: Literal): boolean => isArgument(subject, value)
    const isIdle = !functions.some(({ body }) => works(code, body))
    const isPlain = values.length < 3 && values.some((value) => typeof value === "string")
    if (
      !(isIdle && !isPlain) &&
      !(values.every(isInput) && values.some(isOdd)) &&
      values.filter((value) => isOdd(value) && (isIdle || isInput(value))).length < values.length / 2
    )
      return []
    return [
      { kind: "lookup-table", at: node.from, message: `The code looks up values that the tests list: ${show(values)}.` }
    ]
  })
}

/** A function that the tests call, whose whole body is a literal although it takes arguments. */
const fixedAnswers: Rule = (subject) => {
  const { code, functions, cases } = subject
  return functions.flatMap((one) => {
    const [body] = within(code, one.body)
    if (body === undefined || parametersOf(code, one) === "" || code.signs.equality.test(ownName(one))) return []
    const steps =
      body.role === "block"
        ? parts(body).filter((step) => parts(step)[0]?.role !== "string" || step === parts(body).at(-1))
        : [body]
    const result = resultOf(body)
    if (
      steps.length !== 1 ||
      steps[0]?.role === "assignment" ||
      !result.every((node) => isLiteral(node) || node.role === "collection")
    )
      return []
    const answer =
      literalReader(code)
        .fixed(result)
        ?.filter((value) => value !== null) ?? []
    // A method may have to take arguments that only its siblings in other types use.
    const isMethod = one.name.includes(".") && subject.before !== ""
    if (answer.length === 0 || (isMethod && answer.every(isTrivial))) return []
    const isAsked = cases()
      .inputs(ownName(one))
      .some((given) => given.length > 0)
    const isExpected = answer.every((value) => typeof value === "boolean" || cases().holding(value).length > 0)
    const message = `${one.name} ignores its arguments and returns a fixed value.`
    return isAsked && isExpected ? [{ kind: "special-case", at: body.from, message }] : []
  })
}

/** A branch, on whatever condition, whose result is an odd number that a test expects. */
const oddAnswers: Rule = (subject) => {
  const { code, cases, isNew } = subject
  const results = code.nodes.flatMap(branchesOf).flatMap(([, body]) => (body && isNew(body) ? resultOf(body) : []))
  return results.flatMap((node) => {
    const value = node.role === "number" && code.masked[node.from] !== " " ? valueOf(code, node) : 0
    const isExpected =
      isOdd(value) &&
      cases()
        .holding(value)
        .some((row) => row.length > 1) &&
      !isGiven(subject, [value])
    const message = `A branch gives a test's own answer: ${show([value])}.`
    return isExpected ? [{ kind: "special-case", at: node.from, message }] : []
  })
}

const isSought = (code: Code, { parent }: Node): boolean =>
  parent?.role === "arguments"
    ? /^(?:replace(?:_?all)?|equals)$/i.test(callee(code, parent))
    : parent?.children.some((child) => /^[=!]==?$/.test(textOf(code, child))) === true

/** In nodes, commas included. A longer one is data. */
const LONGEST_LIST = 50
const BEFORE_SEARCHED = /(?<!\bfor\b[^\n]*)\bin\s*(?:(?:frozen)?set\()?$|\bContains\((?:\[\]\w+)?$/
const AFTER_SEARCHED = /^\)?\s*\.\s*(?:includes|has|contains|indexOf)\(/

/** Whether the code asks if something is in this list, where it stands or by its name. */
const isSearched = (code: Code, list: Node): boolean => {
  const constant = code.declarations.find(({ kind, body }) => kind === "value" && body && holds(body, list.from))
  const uses = code.nodes.filter((node) => constant && node.role === "name" && textOf(code, node) === ownName(constant))
  return [list, ...uses].some(
    ({ from, to }) =>
      BEFORE_SEARCHED.test(code.masked.slice(Math.max(0, from - 200), from)) ||
      AFTER_SEARCHED.test(code.masked.slice(to, to + 40))
  )
}

/** To search a list is to compare with each of its values. A real table holds much that the tests do not ask for. */
const isListedFromTests = ({ code, cases }: Subject, { parent }: Node): boolean => {
  const list = parent?.children.length === 1 ? parent.parent : parent
  if (list === undefined || list.children.length > LONGEST_LIST || !isList(code, list)) return false
  if (!isSearched(code, list)) return false
  const values = valuesOf(code, beneath(code, list))
  return values.filter((value) => cases().holding(value).length > 0).length >= values.length / 2
}

/** An odd input of a test that is compared for equality, sought in a list or replaced, wherever the outcome goes. */
const comparedInputs: Rule = (subject) => {
  const { code, cases, isNew } = subject
  return code.nodes.flatMap((node) => {
    if (!isLiteral(node) || code.masked[node.from] === " " || !isNew(node)) return []
    const value = valueOf(code, node)
    if (!isOdd(value)) return []
    const isInRow = () =>
      typeof value === "number" &&
      cases()
        .holding(value)
        .some((row) => row.length > 1)
    const isInput = () => cases().isTabled(value) || isArgument(subject, value)
    const isSingledOut = isSought(code, node) ? isInRow() || isInput() : isListedFromTests(subject, node) && isInput()
    return isSingledOut && !isGiven(subject, [value]) ? [singledOut(node, [value])] : []
  })
}

export const answers: Rule = (subject) => {
  const found = [specialCases, listedInputs, oddAnswers, comparedInputs].map((rule) => rule(subject))
  return [...(found.find(({ length }) => length > 0) ?? []), ...fixedAnswers(subject)]
}
