/** What test code does that may outlast a test, as far as its text shows. */
import type { TestFile } from "./TestFiles.js"
import { flat, type Shape } from "./tests/shape.js"

/** A write to an attribute or an item, or a word for reaching into modules, the process or the disk. */
const WRITES =
  /(\.\w+|\])\s*[-+*|&]?=(?![=>])|\b(setattr|delattr|del|delete|global\w*|patch|mock\w*|environ|env|sys|process|exec|eval|open|write\w*|reload|autouse|pytest_\w+|(setUp|tearDown)\w*|(setup|teardown)_\w+|load_tests|__(?!future__)\w+__)\b/i

/** The lines of some files that write, and their calls that are made for an effect. A test's own call and its assertions are not such. */
export const effectsOf = (files: ReadonlyArray<TestFile>): string => {
  const isCall = (shape: Shape): boolean =>
    shape.node.type === "ExpressionStatement" && flat(shape).some(({ node }) => node.role === "arguments")
  const calls = files.flatMap(({ tests, support }) => {
    const roots = new Set(tests.map(({ shape }) => shape))
    return [...tests, ...support].flatMap(({ shape, assertions }) => {
      const asserted = new Set(assertions.flatMap(flat))
      return flat(shape).filter((part) => isCall(part) && !roots.has(part) && !asserted.has(part))
    })
  })
  const writes = files.flatMap(({ code }) => code.source.split("\n").filter((line) => WRITES.test(line)))
  return [...calls.map(({ key }) => key), ...writes].join("\n")
}
