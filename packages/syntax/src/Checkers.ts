/** Tells code that checks from code that is checked, whatever its file is called. */
import * as Code from "./concerns/code.js"
import { ofPath } from "./Languages.js"
import { assertionsIn } from "./TestFiles.js"
import { shapeOf } from "./tests/shape.js"

/**
 * Whether an edit changes code that only asserts: a script of checks, or a function such as `assert_amount` that gives no
 * result. The caller must still see that the product does not use it, as it would a validator.
 */
export const changesChecker = (path: string, before: string, after: string): boolean => {
  const language = ofPath(path)
  if (language === undefined || !/assert|expect|\bt\.\w/.test(before)) return false
  const code = Code.read(language, before)
  const [top] = code.nodes
  if (top === undefined) return false
  const functions = code.declarations.filter(({ kind }) => kind === "function")
  const offersValue = ({ node, body }: (typeof functions)[number]): boolean =>
    /->|^[^{]*=>\s*[^{\s]/.test(code.source.slice(node.from, (body?.from ?? node.to) + 1).replace(/-> *None\b/, "")) ||
    Code.within(code, node).some((inner) => inner.role === "return" && Code.parts(inner).length > 1)
  return assertionsIn(code, shapeOf(code, top))
    .filter(({ node }) => /assert|expect|\bt\.\w/.test(Code.textOf(code, node)))
    .some(({ node }) => {
      const owner = functions.find((one) => Code.holds(one.node, node.from))
      if (owner === undefined)
        return !functions.some(offersValue) && !code.declarations.some(({ kind }) => kind === "type")
      // A method works on its object, so it may give nothing and still be the product.
      const isMethod = owner.name.includes(".") && !/\bstatic\b/.test(Code.textOf(code, owner.node))
      const isTest = code.ownTests.some((range) => Code.holds(range, node.from))
      const isAllChecks = Code.parts(
        code.nodes.find(({ from, to }) => from === owner.body?.from && to === owner.body.to) ?? top
      ).every((statement) => !/^\S+(\.\w+|\[.*\]) *[-+]?= /.test(Code.textOf(code, statement)))
      return (
        !isMethod && !isTest && isAllChecks && !offersValue(owner) && !after.includes(Code.textOf(code, owner.node))
      )
    })
}
