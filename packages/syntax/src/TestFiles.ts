/** Reads a file into its tests and what supports them. */
import * as Code from "./concerns/code.js"
import { valueOf } from "./concerns/literals.js"
import { ofPath } from "./Languages.js"
import type { Forms } from "./languages/forms.js"
import { flat, type Shape, shapeOf } from "./tests/shape.js"

/** A test, or one statement of what supports them: a helper, a hook, a table, an import. */
export interface Piece {
  readonly file: string
  readonly line: number
  readonly text: string
  readonly shape: Shape
  /** A test's name or title, or the name that a statement declares. Empty if there is none, or it is computed. */
  readonly name: string
  /** The classes, modules or titled groups round it, the outermost first. */
  readonly groups: ReadonlyArray<string>
  /** Its statements that can fail on purpose. */
  readonly assertions: ReadonlyArray<Shape>
}

export interface TestFile {
  readonly code: Code.Code
  readonly tests: ReadonlyArray<Piece>
  readonly support: ReadonlyArray<Piece>
}

/** Each is tried on a statement without its strings and inner blocks. */
const ASSERTIONS = [
  // assert x, self.assertEqual(a, b), assert_eq!(a, b), require.NoError(t, err)
  /\b(debug_)?assert|\brequire\.[A-Z]/,
  // expect(x).toBe(1), pytest.raises(E), x.should.equal(1), verify(mock), fail("no")
  /(?<!\.)\bexpect\w*[(.<]|\b(raises|warns|verify|fail)\w*\(|\.should\b/,
  // t.Errorf(...), t.deepEqual(a, b)
  /\bt\.(?!Run|Log|Parallel|Helper|Skip|Cleanup|Setenv|TempDir|Name|test|mock|after|before|plan|end)\w+\(/,
  // strictEqual(a, b), check("1", 1), panic!(), require("assert").equal(a, b)
  /^(await |require\(\)\.)?(\w*[eE]qual\w*|ok|throws|rejects|check\w*|panic)!?\(/
]

const FUNCTION = /^(FunctionDefinition|FunctionDecl|MethodDecl|FunctionItem|MethodDeclaration)$/
const DECORATED = /^(DecoratedStatement|AttributeItem)$/

const holdsStatements = ({ role, type, parent }: Code.Node): boolean =>
  role === "block" || parent === undefined || /^(DeclarationList|StatementGroup)$/.test(type)

const nameNode = (node: Code.Node): Code.Node | undefined =>
  node.children.find(({ role, type }) => role === "binding" || role === "name" || type === "FieldName")

/** The first argument of the outermost call of a statement. */
const titleNode = (code: Code.Code, statement: Code.Node): Code.Node | undefined => {
  const lists = Code.beneath(code, statement).filter(({ role }) => role === "arguments")
  const last = lists.reduce<Code.Node | undefined>((best, list) => (list.to > (best?.to ?? 0) ? list : best), undefined)
  return last && Code.parts(last)[0]
}

const titleOf = (code: Code.Code, node: Code.Node | undefined): string =>
  node?.role === "string" ? String(valueOf(code, node)) : ""

/** The statements of a shape that assert. One that is all that an `if` does stands for that `if`, whose condition decides. */
export const assertionsIn = (code: Code.Code, shape: Shape): ReadonlyArray<Shape> => {
  const head = (part: Shape): string => {
    const holes = flat(part).filter(({ node }) => node.role === "string" || node.role === "block")
    const own = holes.reduce(
      ({ text, at }, { node }) =>
        node.from < at ? { text, at } : { text: text + code.source.slice(at, node.from), at: node.to },
      { text: "", at: part.node.from }
    )
    return own.text + code.source.slice(own.at, part.node.to)
  }
  const asserts = (part: Shape): boolean =>
    !FUNCTION.test(part.node.type) && !DECORATED.test(part.node.type) && ASSERTIONS.some((one) => one.test(head(part)))
  const within = (part: Shape, isStatement: boolean): ReadonlyArray<Shape> => {
    const inner = part.parts.flatMap((child) => within(child, holdsStatements(part.node)))
    const isGuard = part.node.role === "if" && part.parts.some(({ parts }) => parts.some((one) => inner.includes(one)))
    if (isGuard && inner.length === 1) return [part]
    return isStatement && !holdsStatements(part.node) && asserts(part) ? [part, ...inner] : inner
  }
  return /Import|^Use/.test(shape.node.type) ? [] : within(shape, true)
}

/** The node that is a whole test, with the one that names it. */
const testAt = (code: Code.Code, forms: Forms, node: Code.Node) => {
  if (forms.testCall !== undefined) {
    const isTest = Code.isStatement(node) && forms.testCall.test(code.source.slice(node.from, node.from + 80))
    const title = isTest ? titleNode(code, node) : undefined
    return title && { node, named: title, name: titleOf(code, title) }
  }
  const inner = DECORATED.test(node.type) ? node.children.at(-1) : node
  const named = inner && FUNCTION.test(inner.type) ? nameNode(inner) : undefined
  if (named === undefined || forms.testFunction?.test(code.source.slice(node.from, named.to)) !== true) return undefined
  return { node, named, name: Code.textOf(code, named) }
}

/**
 * Undefined for a language that coder cannot read. In a source file with inline tests, only what lies among those is
 * support.
 */
export const read = (file: string, source: string, isInline = false): TestFile | undefined => {
  const language = ofPath(file)
  if (language === undefined) return undefined
  const { forms } = language
  const code = Code.read(language, source)
  const found = new Map(
    code.nodes.flatMap((node) => [testAt(code, forms, node) ?? []].flat()).map((one) => [one.node, one])
  )
  const holders = new Set<Code.Node>(code.nodes.slice(0, 1))
  for (const node of found.keys()) for (let outer = node.parent; outer; outer = outer.parent) holders.add(outer)

  const declared = new Map(code.declarations.map((one) => [one.node.to, Code.ownName(one)]))
  const lineAt = Code.lineFinder(source)
  const piece = (node: Code.Node, groups: ReadonlyArray<string>, name: string, named?: Code.Node): Piece => {
    const shape = shapeOf(code, node, named && [named])
    const text =
      source.slice(source.lastIndexOf("\n", node.from - 1) + 1, node.from).replace(/\S/g, " ") + Code.textOf(code, node)
    return { file, line: lineAt(node.from), text, shape, name, groups, assertions: assertionsIn(code, shape) }
  }
  const groupName = (node: Code.Node): ReadonlyArray<string> => {
    const isCall = Code.isStatement(node) && forms.groupCall?.test(Code.textOf(code, node)) === true
    if (isCall) return [titleOf(code, titleNode(code, node))]
    const named = /^(Class|Mod)(Definition|Declaration|Item)$/.test(node.type) ? nameNode(node) : undefined
    return named === undefined ? [] : [Code.textOf(code, named)]
  }
  const declaredBy = (node: Code.Node): string => {
    const [first] = Code.beneath(code, node).filter(({ role }) => role === "binding")
    return declared.get(node.to) ?? (first && /^(Var|Const|Local)/.test(node.type) ? Code.textOf(code, first) : "")
  }

  const [tests, support]: [Array<Piece>, Array<Piece>] = [[], []]
  const visit = (node: Code.Node, groups: ReadonlyArray<string>): void => {
    const test = found.get(node)
    const says = (): boolean => Code.beneath(code, node).some(({ role }) => role === "name" || role === "collection")
    if (test !== undefined) tests.push(piece(node, groups, test.name, test.named))
    else if (holders.has(node)) for (const child of node.children) visit(child, [...groups, ...groupName(node)])
    else if (node.children.length > 0 && (says() || /Import/.test(node.type))) {
      const isAmongTests = !isInline || code.ownTests.some((range) => Code.holds(range, node.from))
      if (isAmongTests) support.push(piece(node, groups, declaredBy(node)))
    }
  }
  for (const top of code.nodes.slice(0, 1)) visit(top, [])
  return { code, tests, support }
}
