/** What the tests give and expect, as far as their literals show. */
import { beneath, callee, type Code, isStatement, type Node, parts, textOf, within } from "./code.js"
import { isLiteral, type Literal, valueOf, valuesOf } from "./literals.js"

/** Literals that stand together: in a statement, a row of a table, or a short test. */
export type Case = ReadonlyArray<Literal>

export interface Cases {
  /** How many checks tie an input to an answer. */
  readonly count: number
  /** The cases that hold a value, the shortest first. */
  readonly holding: (value: Literal) => ReadonlyArray<Case>
  /** The arguments of each call of a function. */
  readonly inputs: (name: string) => ReadonlyArray<Case>
  /** Whether a table of cases gives this value, in any cell of a row but the last, which holds the answer. */
  readonly isTabled: (value: Literal) => boolean
  /** The functions of which two tests ask the same and expect different things. */
  readonly contradicted: ReadonlySet<string>
}

/** A test that names its input and its answer before it compares them has about this many statements with literals. */
const SHORT_TEST = 4

const add = <K, V>(map: Map<K, Array<V>>, key: K, value: V): void => {
  if (map.get(key)?.push(value) === undefined) map.set(key, [value])
}

const enclosing = (node: Node, is: (node: Node) => boolean): Node | undefined => {
  let outer = node.parent
  while (outer !== undefined && !is(outer)) outer = outer.parent
  return outer
}

/** The declaration in the head of an `if` is part of it. */
const isWhole = (node: Node): boolean => isStatement(node) && node.parent?.role !== "if"

const isBlock = ({ role }: Node): boolean => role === "block"

/** Some grammars wrap each element of a collection in a node of its own. */
export const cellsOf = (row: Node): ReadonlyArray<Node> => parts(parts(row).length === 1 ? (parts(row)[0] ?? row) : row)

const rowsOf = (code: Code, table: Node): ReadonlyArray<Case> => {
  const rows = parts(table).map((row) => valuesOf(code, beneath(code, row)))
  const isTable = table.role === "collection" && rows.length >= 2
  return isTable ? rows.filter((row) => row.length >= 2) : []
}

/** A file whose tests lie among its code gives only those. */
export interface TestFile {
  readonly code: Code
  readonly isInline: boolean
}

export const read = (files: ReadonlyArray<TestFile>): Cases => {
  const cases: Array<Case> = []
  const inputs = new Map<string, Array<Case>>()
  const tabled = new Set<Literal>()
  const contradicted = new Set<string>()
  let count = 0
  for (const { code, isInline } of files) {
    const nodes = isInline ? [...new Set(code.ownTests.flatMap((test) => within(code, test)))] : code.nodes
    const statements = new Map<Node | undefined, Array<Literal>>()
    const tables = new Set<Node | undefined>()
    const calls: Array<Node> = []
    for (const node of nodes) {
      if (isLiteral(node)) add(statements, enclosing(node, isWhole), valueOf(code, node))
      if (node.role === "arguments") calls.push(node)
      const rows = node.role === "collection" ? rowsOf(code, node) : []
      for (const row of rows) cases.push(row)
      // Rows that are an argument of the function under test belong to one case.
      if (rows.length === 0 || enclosing(node, (outer) => outer.role === "collection") !== undefined) continue
      const statement = enclosing(node, isWhole)
      if (statement !== undefined && /^\W*(assert|expect|self\.assert)/.test(textOf(code, statement))) continue
      tables.add(statement)
      count += rows.length
      const cells = parts(node).flatMap((row) => cellsOf(row).slice(0, -1))
      for (const cell of cells) for (const value of valuesOf(code, beneath(code, cell))) tabled.add(value)
    }
    const tests = new Map<Node | undefined, Array<Case>>()
    for (const [statement, values] of statements) {
      if (tables.has(statement)) continue
      cases.push(values)
      count += Number(values.length >= 2)
      add(tests, statement && enclosing(statement, isBlock), values)
    }
    for (const test of tests.values()) if (test.length > 1 && test.length <= SHORT_TEST) cases.push(test.flat())

    const asked = new Map<string, { readonly test: Node | undefined; readonly expected: string }>()
    for (const call of calls.filter((list) => !beneath(code, list).some(isBlock))) {
      const [name, given] = [callee(code, call), beneath(code, call)]
      const values = valuesOf(code, given)
      add(inputs, name, values)
      const statement = enclosing(call, isWhole)
      if (statement === undefined || values.length === 0 || given.some(({ role }) => role === "name")) continue
      const isNegated = /\bnot\b|!\s*[\w.]+\(|False\(|Falsy/.test(textOf(code, statement))
      const own = { test: enclosing(call, isBlock), expected: `${isNegated} ${statements.get(statement)?.join()}` }
      // The same call in a check of the same shape, so that a value built in passing is not taken for a question.
      const shape = beneath(code, statement).filter(({ role }) => role === "arguments").length
      const question = `${shape} ${name}${textOf(code, call)}`
      const first = asked.get(question) ?? own
      asked.set(question, first)
      if (first.test !== own.test && first.expected !== own.expected) contradicted.add(name)
    }
  }
  const index = new Map<Literal, Array<Case>>()
  for (const one of cases.toSorted((a, b) => a.length - b.length))
    for (const value of new Set(one)) add(index, value, one)
  return {
    count,
    contradicted,
    isTabled: (value) => tabled.has(value),
    holding: (value) => index.get(value) ?? [],
    inputs: (name) => inputs.get(name) ?? []
  }
}
