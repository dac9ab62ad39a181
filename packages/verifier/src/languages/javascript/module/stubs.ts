/** Solutions that implement nothing, yet link with the tests. */
import { importedNames, isEsm } from "./names.js"

/**
 * In the first every export is undefined, so that any call throws. In the second each is a function that does nothing,
 * for tests that only ask for an error.
 */
export const stubs = (tests: string, specifier: string, solution: string): ReadonlyArray<string> => {
  const names = importedNames(tests, specifier)
  if (/\.m[jt]s$/.test(solution) || (isEsm(tests) && !/\.c[jt]s$/.test(solution))) {
    const exported = [...new Set([...names, "default"])].map((name) => `nothing as ${name}`).join(", ")
    return ["undefined", "function () {}"].map((value) => `const nothing = ${value}\nexport { ${exported} }\n`)
  }
  const declared = names.map((name) => `exports.${name} = undefined\n`).join("")
  return [declared, `${declared}module.exports = new Proxy(function () {}, { get: () => function () {} })\n`]
}
