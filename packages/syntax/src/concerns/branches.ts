/** Conditions and their results, whatever the language's way to branch. */
import { isStatement, type Node, parts } from "./code.js"

export type Nodes = ReadonlyArray<Node>

const holdsBlock = (node: Node): boolean => node.role === "block" || isStatement(node)

/** Each condition, or pattern, with what follows from it. */
export const branchesOf = (node: Node): ReadonlyArray<readonly [Nodes, Node | undefined]> => {
  const { children } = node
  if (node.role === "ternary")
    return [children[1]?.type === "if" ? [children.slice(2, 3), children[0]] : [children.slice(0, 1), children[2]]]
  if (node.role === "if")
    return children.flatMap(({ type }, index) => {
      const body = /^(el)?if$/.test(type) ? children.findIndex((next, at) => at > index + 1 && holdsBlock(next)) : -1
      return body < 0 ? [] : [[children.slice(body - 1, body), children[body]] as const]
    })
  if (node.role !== "case") return []
  const own = parts(node)
  if (/Clause|Arm/.test(node.type)) return [[own.slice(0, -1), own.at(-1)]]
  const siblings = node.parent?.children ?? []
  return [[own, siblings.find((next) => next.from >= node.to && holdsBlock(next))]]
}

/** The expression that a block or a statement comes to. */
export const resultOf = (node: Node): Nodes => {
  if (node.role === "return") return parts(node).slice(1)
  if (node.role === "assignment") return parts(node).slice(-1)
  const last = node.role === "block" || node.type === "ExpressionStatement" ? parts(node).at(-1) : undefined
  return last === undefined ? [node] : resultOf(last)
}
