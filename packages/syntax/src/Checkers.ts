/** Tells code that checks from code that is checked, whatever its file is called. */
import * as Code from "./concerns/code.js"
import { type Declaration, ofPath } from "./Languages.js"
import { assertionsIn } from "./TestFiles.js"
import { shapeOf } from "./tests/shape.js"

/** The product has functions such as `check()` and `fail()` of its own, so only these words count here. */
const ASSERTS = /assert|expect\(|\bt\.(Error|Fatal)/

const givesResult = (code: Code.Code, { node, body }: Declaration): boolean =>
  /->(?! *None\b)/.test(code.source.slice(node.from, body?.from)) ||
  Code.within(code, node).some((inner) => inner.role === "return" && Code.parts(inner).length > 1)

/**
 * Whether an edit changes code that only asserts: a script of checks, or a function such as `assert_amount`, which gives no
 * result and ends with a check. The caller must still see that the product does not use it, as it would a validator.
 */
export const changesChecker = (path: string, before: string, after: string): boolean => {
  const language = ofPath(path)
  const code = language && ASSERTS.test(before) ? Code.read(language, before) : undefined
  const top = code?.nodes[0]
  if (code === undefined || top === undefined) return false
  const functions = code.declarations.filter(({ kind }) => kind === "function")
  const offersCode = code.declarations.some(
    (one) => one.kind === "type" || (one.kind === "function" && givesResult(code, one))
  )
  return assertionsIn(code, shapeOf(code, top)).some(({ node }) => {
    if (!ASSERTS.test(Code.textOf(code, node))) return false
    const owner = functions.find((one) => Code.holds(one.node, node.from))
    if (owner === undefined) return !offersCode && !/\bexports?\b/.test(code.masked)
    const text = Code.textOf(code, owner.node)
    // A method works on its object, so it may give nothing and still be the product.
    const isMethod = owner.name.includes(".") && !/\bstatic\b/.test(text)
    const isInlineTest = code.ownTests.some((range) => Code.holds(range, owner.node.from))
    const isLast = !/\w/.test(code.source.slice(node.to, owner.node.to))
    return isLast && !isMethod && !isInlineTest && !givesResult(code, owner) && !after.includes(text)
  })
}
