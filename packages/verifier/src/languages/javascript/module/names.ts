/** What JavaScript and TypeScript tests import: where their solution belongs, and what stands in for it. */
import { captures, stem } from "@coder/host/Text"
import { imports, specifiers, syntax } from "@coder/syntax/JavaScript"
import { isBuiltin } from "node:module"
import * as path from "node:path"
import type { Suite } from "../../../Suite.js"

export const SCRIPT = /\.[cm]?[jt]sx?$/

/** The installed packages that a source needs when it runs. */
export const packages = (source: string): ReadonlyArray<string> =>
  imports(source)
    .filter(({ specifier, isTypeOnly }) => !isTypeOnly && !isBuiltin(specifier))
    .flatMap(({ specifier }) => /^(@\w[\w.-]*\/)?\w[\w.-]*(?=\/|$)/.exec(specifier)?.[0] ?? [])

/** Points the imports of some modules at another. */
export const redirected = (source: string, modules: ReadonlyArray<string>, target: string): string =>
  imports(source)
    .filter(({ specifier }) => modules.includes(specifier))
    .reduceRight((text, { from, to }) => text.slice(0, from) + target + text.slice(to), source)

export const isEsm = (source: string): boolean => /^\s*(import\s*[\w{*"']|export\s)/m.test(syntax.masked(source))

export const withoutExtension = (file: string): string => file.replace(SCRIPT, "")

/** The relative imports of a source. */
export const localImports = (source: string): ReadonlyArray<string> => [
  ...new Set(specifiers(source).filter((specifier) => /^\.\.?\//.test(specifier)))
]

/** Whether a support file or folder of this name could be what a relative import means. */
export const provides = (supportName: string, specifier: string): boolean =>
  specifier.split("/").some((part) => withoutExtension(part) === withoutExtension(supportName))

/** Tests of a command-line program name its file without importing it. */
const spawnedScripts = (source: string): ReadonlyArray<string> =>
  specifiers(source).some((name) => name.endsWith("child_process"))
    ? captures(source, /["'`](?:\.\/)?([\w-]+\.[cm]?js)["'`]/g).map((name) => `./${name}`)
    : []

/** The import that means the solution: the one named, else one that no support file accounts for. */
export const solutionImport = (suite: Suite): string | undefined => {
  const imported = localImports(suite.tests).filter((specifier) => !/\.(json|txt|wasm|node)$/.test(specifier))
  const local = [...imported, ...spawnedScripts(suite.tests)]
  const named = (name: string | undefined, among: ReadonlyArray<string>) =>
    among.find((specifier) => withoutExtension(path.posix.basename(specifier)) === name)
  const open = local.filter((specifier) => !suite.support?.some((file) => provides(path.basename(file), specifier)))
  const subject = stem(suite.testsFile ?? "")
  return (
    named(suite.solutionName, local) ??
    named("solution", open) ??
    named(subject, open) ??
    open[0] ??
    named(subject, local)
  )
}

/** The solution's path from the tests' folder. TypeScript imports `./a.js` to mean `a.ts`. */
export const solutionPath = (specifier: string, typescript: boolean): string => {
  const extension = SCRIPT.exec(specifier)?.[0] ?? ".js"
  return withoutExtension(specifier) + (typescript ? extension.replace("js", "ts") : extension)
}

/** The names that a source imports from a module with `import { ... }`, or reads from an `import * as`. */
export const importedNames = (source: string, specifier: string): ReadonlyArray<string> => {
  const ofModule = imports(source).filter((each) => withoutExtension(each.specifier) === withoutExtension(specifier))
  const members = (alias: string) =>
    captures(source, new RegExp(`(?<![\\w$])${alias.replaceAll("$", "\\$")}\\.(\\w+)`, "g"))
  return [...new Set(ofModule.flatMap(({ names, namespace }) => (namespace ? members(namespace) : names)))]
}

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
