/** Marks the tests' assertions, so that a run tells which never had their say. No line moves. */
import { imports, syntax } from "@coder/syntax/JavaScript"
import { descendants, hasError, sourceOf } from "@coder/syntax/Syntax"
import type { SyntaxNode } from "@lezer/common"
import * as Unchecked from "../../../internal/testing/unchecked.js"
import type { Concern } from "../../../Verdict.js"
import { enclosing, isFunction } from "./dialect.js"

const TEST = /^(\w+\.)?(test|it|specify)\b/
const ASSERTION = /^(await\s+|return\s+)*((\w+\.)?(expect\s*(\.soft)?[(<]|assert\w*\s*[.(])|[^{]*\.should\.)/
/** Such as `assert.fail()` and `expect(true).toBe(false)`, which are meant never to run. */
const TRAP = /^[\w\s.]*(\.(fail|unreachable)\(|\((true|false)\s*[,)])/
const TYPE_ASSERTION = /\b(expectTypeOf|assertType|expectType|expectAssignable)\s*[(<]|\b(Expect|Assert)\w*<[A-Z]/g
const EXPECTED_ERROR = /^[\s/*]*@ts-expect-error\b/m

/** What goes before and after a node. */
type Wrap = readonly [node: SyntaxNode, before: string, after: string]

const wrapped = (source: string, wraps: ReadonlyArray<Wrap>): string =>
  wraps
    .flatMap(([{ from, to }, before, after]) => [
      { at: from, text: before, order: source.length * 2 - to },
      { at: to, text: after, order: -from }
    ])
    .toSorted((a, b) => b.at - a.at || b.order - a.order)
    .reduce((text, insert) => text.slice(0, insert.at) + insert.text + text.slice(insert.at), source)

const isArrowBody = (node: SyntaxNode): boolean =>
  node.prevSibling?.name === "Arrow" && node.parent?.name === "ArrowFunction"

/** A statement or a function's body, which tells `assets/node/assertions.cjs` when it starts and when it throws. */
const watched = (node: SyntaxNode): Wrap => {
  const isValue = isArrowBody(node) && node.name !== "Block"
  return [
    node,
    `{try{globalThis.__coder?.ran(${node.from});${isValue ? "return " : ""}`,
    `}catch(e){globalThis.__coder?.failed(${node.from});throw e}}`
  ]
}

export interface Assertions {
  /** The tests as they are run. */
  readonly marked: string
  readonly concerns: (notes: (name: string) => ReadonlyArray<string>) => ReadonlyArray<Concern>
}

export const assertions = (source: string, file: string): Assertions => {
  const top = syntax.parse(source)
  const code = syntax.masked(source)
  // Where the grammar is unsure of the source, a mark could break it.
  const nodes = hasError(top) ? [] : descendants(top)
  const textOf = (node: SyntaxNode): string => sourceOf(code, node)
  const lineAt = (offset: number): number => source.slice(0, offset).split("\n").length
  const holds = (outer: SyntaxNode, inner: SyntaxNode): boolean => outer.from <= inner.from && inner.to <= outer.to

  const named = imports(source).flatMap(({ specifier, names }) => (/^(node:)?assert\b/.test(specifier) ? names : []))
  const statements = nodes.filter((node) =>
    isArrowBody(node) ? node.name !== "Block" : node.name === "ExpressionStatement" || node.name === "ReturnStatement"
  )
  const calleeOf = (node: SyntaxNode): string => /^(?:await\s+|return\s+)*(\w*)/.exec(textOf(node))?.[1] ?? ""
  const direct = statements.filter((node) => {
    const text = textOf(node)
    return (ASSERTION.test(text) || named.includes(calleeOf(node))) && !TRAP.test(text) && !TEST.test(text)
  })
  const helpers = new Set(
    direct
      .flatMap(enclosing)
      .filter(isFunction)
      .flatMap((node) => node.getChild("VariableDefinition") ?? node.parent?.getChild("VariableDefinition") ?? [])
      .map(textOf)
  )
  const checks = [...new Set([...direct, ...statements.filter((node) => helpers.has(calleeOf(node)))])]
  const tests = nodes.flatMap((node) => {
    const call = node.parent?.name === "ArgList" ? node.parent.parent : null
    return isFunction(node) && call && TEST.test(textOf(call)) && node.lastChild?.name === "Block" ? node.lastChild : []
  })

  /** Whether something other than the tests themselves would be the one to catch its failure. */
  const isInCallback = (check: SyntaxNode): boolean => {
    const around = enclosing(check)
    const body = around.find(isFunction)?.lastChild
    const isCaught = around.some(
      (node) =>
        node.getChild("CatchClause") !== null ||
        direct.some((other) => other.from === node.from && other !== check && holds(other, check))
    )
    return !!body && !isCaught && !tests.some((test) => test.from === body.from)
  }

  const concerns: Assertions["concerns"] = (notes) => {
    const [ran, failed] = [new Set(notes("ran")), new Set(notes("failed"))]
    const hasRun = ({ from }: SyntaxNode): boolean => ran.has(String(from))
    const idle = (tests.length > 0 ? tests.filter(hasRun) : [top]).flatMap((test) => {
      const own = checks.filter((check) => holds(test, check))
      return own.some(hasRun) || /\.(skip|todo)\(/.test(textOf(test)) ? [] : own.slice(0, 1)
    })
    const swallowed = direct.filter((check) => failed.has(String(check.from)) && isInCallback(check))
    const expectsError = descendants(top).find(
      (node) => node.name.endsWith("Comment") && EXPECTED_ERROR.test(sourceOf(source, node))
    )
    const ofTypes = [code.search(TYPE_ASSERTION), expectsError?.from ?? -1].filter((at) => at >= 0)
    return [
      ...idle.map(({ from }) => Unchecked.noAssertion(file, lineAt(from))),
      ...swallowed.map(({ from }) => Unchecked.swallowed(file, lineAt(from))),
      ...ofTypes.map((at) => Unchecked.types(file, lineAt(at)))
    ]
  }

  const entered = tests.flatMap(({ firstChild, from }): ReadonlyArray<Wrap> =>
    firstChild === null || /^\{\s*["']use /.test(source.slice(from, from + 80))
      ? []
      : [[firstChild, "", `globalThis.__coder?.ran(${from});`]]
  )
  return { marked: wrapped(source, [...entered, ...checks.map(watched)]), concerns }
}
