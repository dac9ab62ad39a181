/** JavaScript and TypeScript, under node:test, vitest or jest. */
import { ancestors, textIfAny } from "@coder/host/Disk"
import { option } from "@coder/host/Spelling"
import { stem } from "@coder/host/Text"
import { testsBroken } from "@coder/host/VerifierError"
import { specifiers, syntax } from "@coder/syntax/JavaScript"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { randomUUID } from "node:crypto"
import * as path from "node:path"
import { asset } from "../../../assets.js"
import { eventReport } from "../../../internal/testing/events.js"
import * as faults from "../../../internal/testing/faults.js"
import { programRunner } from "../../../internal/testing/program.js"
import type { Job, Launcher, Module, Step, TestProgram } from "../../../internal/testing/runner.js"
import { layOut, readSupport, type Support } from "../../../internal/testing/support.js"
import type { Suite } from "../../../Suite.js"
import type { Verdict } from "../../../Verdict.js"
import { errorExcerpt } from "../errorExcerpt.js"
import { assertions } from "./assertions.js"
import { awaitsAtTop, decoratorConfig, hasDecorators } from "./dialect.js"
import { DECLARES_TESTS, framework } from "./frameworks.js"
import * as Imports from "./names.js"
import { find, install, link, obtain, type Package } from "./packages.js"

const SEPARATOR = " > "
const HARNESS = "node_modules/coder-harness"
const ENVIRONMENT = {
  // A missing snapshot must fail, rather than be written from the candidate's answer.
  CI: "true",
  NO_COLOR: "1",
  // Has node:test ignore `only`, as it does under `node --test`.
  NODE_TEST_CONTEXT: "coder"
}
/** A candidate that imports one of these gets functions that do nothing. */
const TEST_LIBRARIES = ["node:test", "vitest", "@jest/globals", "mocha", "chai"]
const ASSERTION = /\b(expect|assert|should|throw|\w*[eE]qual|ok|throws|rejects|match|exit)\w*\b/
const IMPORTED_NAMES = /\bimport\b[^"(]*"|\b(const|let|var)\b[^=;]*=\s*require\b/g
const SYNTAX_ERROR = /SyntaxError|Transform failed|Parse failure|Failed to parse source|PARSE_ERROR/
const MISSING_MODULE = /Cannot find (module|package)|Failed to (load url|resolve import)/

/** Where each file goes, from the job's folder. Imports that climb with `..` must stay inside it. */
const arrange = (suite: Suite, specifier: string, typescript: boolean, support: ReadonlyArray<Support>) => {
  const local = Imports.localImports(suite.tests)
  const depth = Math.max(0, ...local.map((name) => name.split("/").filter((part) => part === "..").length))
  const folder = "test/".repeat(depth)
  const solution = path.posix.join(folder, Imports.solutionPath(specifier, typescript))
  const given = path.basename(suite.testsFile ?? "")
  const isUsable = Imports.withoutExtension(given) !== given && folder + given !== solution
  const testsName = isUsable ? given : `${stem(given) || "solution"}.test.${typescript ? "ts" : "js"}`
  const placed = support.map((file): Support => {
    const parts = local.find((name) => Imports.provides(file.name, name))?.split("/") ?? []
    const at = parts.findIndex((part) => Imports.provides(file.name, part))
    const above = parts.slice(0, Math.max(0, at))
    return { ...file, name: path.posix.join(folder, ...above, file.name) }
  })
  return { folder, solution, testsName, support: placed }
}

/** The text of the user's own file of this name that is nearest above the tests. */
const nearest = (name: string, testsFile: string | undefined): string => {
  const folders = testsFile === undefined ? [] : ancestors(path.dirname(path.resolve(testsFile)))
  return folders.map((folder) => textIfAny(folder, name)).find((text) => text !== "") ?? ""
}

const staticFault = (suite: Suite, testsName: string, specifier: string, support: ReadonlyArray<Support>) => {
  const missing = Imports.localImports(suite.tests).find(
    (name) =>
      Imports.withoutExtension(name) !== Imports.withoutExtension(specifier) &&
      !support.some((file) => Imports.provides(file.name, name))
  )
  if (missing !== undefined) {
    return `${testsName} imports ${missing} as well as the solution, ${specifier}. Pass that file with ${option("support")}, or name the solution with ${option("solutionName")}.`
  }
  if (/@jest-environment(?! node)/.test(suite.tests))
    return `${testsName} asks for a jest environment. Only Node's is supported.`
  const code = syntax.masked(suite.tests)
  if (support.length > 0 || ASSERTION.test(code.replace(IMPORTED_NAMES, ""))) return undefined

  return DECLARES_TESTS.test(code)
    ? faults.noAssertion(testsName)
    : faults.noTests(testsName, '`test("adds", () => ...)`')
}

const diagnose = (testsName: string, verdict: Verdict): string | undefined => {
  const complaint = verdict.failures.find(({ kind }) => kind === "load")?.message ?? ""
  const isSyntax = SYNTAX_ERROR.test(complaint) && !/provide an export|Named export|JSON/.test(complaint)
  if (isSyntax || MISSING_MODULE.test(complaint)) return faults.doesNotLoad(testsName, complaint)
  const unknown = verdict.failures.find(({ message }) => message.startsWith("ReferenceError"))
  if (unknown) return `${testsName} uses a name that it does not import or define:\n${unknown.message}`
  return faults.ofStubRun(testsName, verdict)
}

export const prepare = (suite: Suite, typescript: boolean): Step<TestProgram> =>
  Effect.gen(function* () {
    const given = yield* readSupport(suite, Imports.SCRIPT)
    const specifier = Imports.solutionImport(suite)
    const { folder, solution, testsName, support } = arrange(suite, specifier ?? "./solution", typescript, given)
    if (specifier === undefined) {
      return yield* testsBroken(
        faults.unusedSolution(testsName, 'Import it by a relative path, such as "./solution.js".')
      )
    }
    const fault = staticFault(suite, testsName, specifier, given)
    if (fault !== undefined) return yield* testsBroken(fault)

    const folders = [path.dirname(path.resolve(suite.testsFile ?? "tests")), process.cwd()]
    const chosen = yield* framework({ tests: suite.tests, typescript, folders })
    const packages: Array<Package> = [...chosen.packages]
    const sources = [suite.tests, ...given.map(({ text }) => text)]
    const needed = new Set(sources.flatMap(Imports.packages))
    for (const name of needed) {
      if (name === "@jest/globals" || packages.some((known) => known.name === name)) continue
      const found = yield* find(name, folders)
      if (found) packages.push(found)
      else if (name === "chai") packages.push(...(yield* obtain(name, folders)))
      else if (Imports.packages(suite.tests).includes(name)) {
        return yield* testsBroken(
          `${testsName} imports "${name}", which is not installed. Run \`npm install ${name}\`.`
        )
      }
    }

    const esm = Imports.isEsm(suite.tests)
    const inModulePackage = /"type"\s*:\s*"module"/.test(nearest("package.json", suite.testsFile))
    const isModule = esm && (chosen.transpiled === true || inModulePackage)
    const usersConfig = nearest("tsconfig.json", suite.testsFile)
    const { marked, concerns } = assertions(suite.tests, testsName)
    const settings = {
      tests: folder + testsName,
      solution,
      bare: chosen.runsScripts === true && !sources.flatMap(specifiers).includes("node:test")
    }

    const build = ({ candidate, directory, mark }: Job): Step<Either.Either<Launcher, string>> =>
      Effect.gen(function* () {
        const source = Imports.redirected(candidate, TEST_LIBRARIES, "coder-harness/inert.cjs")
        const wanted = yield* Effect.forEach(new Set(Imports.packages(source)), (name) => find(name, folders))
        // A package linked from the user's own source stays out of a candidate's reach.
        const installed = wanted.flatMap((found) => (found?.directory.startsWith(found.store) ? [found] : []))
        const all = [candidate, ...sources]
        const decorators = all.some(hasDecorators)
        const awaits = chosen.usesBabel === true && esm && all.some(awaitsAtTop)
        const compiler = decorators && chosen.usesBabel ? yield* install("typescript", ["typescript"]) : []
        yield* layOut(directory, [...support, { source: asset("node"), name: HARNESS, text: "" }], {
          "package.json": JSON.stringify(isModule || awaits ? { type: "module" } : {}),
          ...(decorators && { "tsconfig.json": decoratorConfig(all, usersConfig) }),
          [settings.tests]: marked,
          [solution]: source
        })
        const linked = [...compiler, ...packages, ...installed]
        yield* link(directory, linked)
        const reach = linked.flatMap(({ store, directory: own }) => (own.startsWith(store) ? [store] : [store, own]))

        return Either.right((except) =>
          Effect.gen(function* () {
            // A file of its own each time: the candidate could have left a link under a name it knew.
            const file = path.join(directory, `${randomUUID()}.json`)
            yield* (yield* FileSystem).writeFileString(
              file,
              JSON.stringify({ ...settings, awaits, decorators, directory, except })
            )
            return {
              command: {
                argv: [
                  process.execPath,
                  "--no-warnings",
                  ...(awaits ? ["--experimental-vm-modules"] : []),
                  ...chosen.args(path.join(directory, HARNESS))
                ],
                cwd: path.join(directory, folder),
                writable: [directory],
                readable: [path.dirname(process.execPath), ...new Set(reach)],
                env: { ...ENVIRONMENT, CODER_MARK: mark, CODER_SETTINGS: file }
              },
              report: eventReport({ mark, separator: SEPARATOR, tidy: errorExcerpt })
            }
          })
        )
      })

    return {
      testsName,
      separator: SEPARATOR,
      stubs: Imports.stubs(suite.tests, specifier, solution),
      build,
      concerns,
      diagnose: (verdict) => diagnose(testsName, verdict),
      refusal: (candidate) =>
        candidate.includes("asymmetricMatch") && !suite.tests.includes("asymmetricMatch")
          ? "The solution defines `asymmetricMatch`, which makes a value equal to anything. Return real values."
          : undefined
    }
  })

const TYPE_SYNTAX =
  /^\s*(import type |(export )?(interface \w+.*\{|type \w+.*=))|\b(const|let) \w+: \w|\w: (string|number|boolean|unknown|any)(\[\])?\s*[,)=]|\bas (const|any|unknown)\b/m

export const moduleOf = ({ typescript }: { readonly typescript: boolean }): Module => ({
  sign: /^(import\b[^;]*?["']|(const|let|var) [^;]*?\brequire\(|(describe|test|it)(\.\w+)?\(\s*["'`])/m,
  accepts: (tests) => typescript === (TYPE_SYNTAX.test(syntax.masked(tests)) || /\.[cm]?ts["']/.test(tests)),
  solution: (suite) => {
    const specifier = Imports.solutionImport(suite) ?? suite.solutionName ?? "solution"
    const file = path.posix.basename(Imports.solutionPath(specifier, typescript))
    return { name: Imports.withoutExtension(file), file }
  },
  version: Effect.succeed(`node ${process.versions.node}`),
  prepare: (suite) => programRunner(suite, prepare(suite, typescript))
})
