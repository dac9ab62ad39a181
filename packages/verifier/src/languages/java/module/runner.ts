/** Java: one JVM compiles, and another runs the tests under coder's own launcher for JUnit. */
import { lstat, temporaryFolder } from "@coder/host/Disk"
import { option } from "@coder/host/Spelling"
import { captures } from "@coder/host/Text"
import { testsBroken } from "@coder/host/VerifierError"
import { importsOf, type Outline, outline, qualified, syntax } from "@coder/syntax/Java"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as path from "node:path"
import { eventReport } from "../../../internal/testing/events.js"
import * as faults from "../../../internal/testing/faults.js"
import { programRunner } from "../../../internal/testing/program.js"
import type { Job, Launcher, Module, Step, TestProgram } from "../../../internal/testing/runner.js"
import { layOut, readSupport } from "../../../internal/testing/support.js"
import type { Suite } from "../../../Suite.js"
import { compile, type Problem } from "./compile.js"
import * as names from "./names.js"
import { jdk, toolchain } from "./toolchain.js"

const SEPARATOR = " > "
const SETTINGS = ".settings"

const TEST = /@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b|\bextends\b/
const ASSERTION = /\b(?:assert|verify|then|fail|throw\b|expect)/
const ASSUMPTION = /\b(?:[aA]ssum|abort\b|TestAbortedException)/
const ASSERTION_METHOD =
  /\bstatic\b[^;={}()]*\s(assert(?:That|\w*Equals|True|False|Null|NotNull|Same|Throws)|fail)\s*\(/g

const complaint = (problems: ReadonlyArray<Problem>): string =>
  problems
    .map(({ kind, message }) =>
      kind === "shadow" ? `The solution hides ${message}, which the tests use. Choose another name.` : message
    )
    .join("\n")

/** What compiling the tests without a solution shows to be wrong with them, if anything. */
const faultOf = (problems: ReadonlyArray<Problem>, testsName: string, solutionPackage: string): string | undefined => {
  if (problems.some(({ kind }) => kind === "syntax")) return faults.doesNotLoad(testsName, complaint(problems))
  const isOthers = (imported: string) => imported.replace(/\.[A-Z*].*/, "") !== solutionPackage
  const missing = problems.filter(({ kind, source }) => kind === "package" && importsOf(source).some(isOthers))
  if (missing.length === 0) return undefined
  return `${testsName} imports a package that is missing. Pass its jar or its sources with ${option("support")}.\n${complaint(missing)}`
}

/** Why a solution would change what the tests mean. The compiler finds the classes that it hides. */
const refusal = ({ code, packageName, topLevel }: Outline, tests: Outline): string | undefined => {
  if (names.PROVIDED.test(packageName)) return `The solution is in ${packageName}, a package of the test runner.`
  const clash = topLevel.find((name) => tests.topLevel.includes(name))
  if (clash) return `The solution has its own ${clash}, so it does not compile beside the tests. Remove it.`
  const importsMethods = captures(tests.code, /\bimport\s+static\s+([\w.]+)\*/g).some(
    (name) => !names.PROVIDED.test(name)
  )
  const overloads = importsMethods ? captures(code, ASSERTION_METHOD) : []
  const packages = topLevel.filter((name) => /^(org|javax?|junit)$/.test(name))
  const hidden = [...overloads, ...packages].find((name) => new RegExp(`\\b${name}\\b`).test(tests.code))
  return hidden && `The solution redefines \`${hidden}\`, which changes what the tests mean. Use another name.`
}

/** A class that the compiler missed and that lies beside the tests is a helper of theirs, and no part of the solution. */
const forgottenSibling = ({ testsFile }: Suite, problems: ReadonlyArray<Problem>, given: ReadonlyArray<string>) =>
  problems
    .flatMap(({ source }) => captures(syntax.masked(source), /\b([A-Z]\w*)/g).map((name) => `${name}.java`))
    .find((file) => testsFile !== undefined && !given.includes(file) && lstat(path.join(testsFile, "..", file)))

export const prepare = (suite: Suite): Step<TestProgram> =>
  Effect.gen(function* () {
    const tools = yield* toolchain
    const support = yield* readSupport(suite, /\.java$/)
    const testsName = names.testsName(suite)
    const solution = names.solutionClass(suite)
    const tests = outline(suite.tests)
    const testCode = [tests.code, ...support.map(({ text }) => outline(text).code)].join("\n")
    if (!TEST.test(tests.code)) return yield* testsBroken(faults.noTests(testsName, "`@Test void adds()`"))
    if (!ASSERTION.test(testCode)) return yield* testsBroken(faults.noAssertion(testsName))

    const compileIn = ({ candidate, directory, compileTimeout }: Omit<Job, "mark">) =>
      Effect.gen(function* () {
        const file = `${outline(candidate).publicType ?? solution.name}.java`
        yield* layOut(directory, support, { [file]: candidate, [testsName]: suite.tests })
        return { file, ...(yield* compile(tools, directory, file, compileTimeout)) }
      })

    const directory = yield* temporaryFolder("tests")
    const alone = yield* compileIn({ candidate: "", directory, compileTimeout: Duration.minutes(2) })
    const fault = faultOf(alone.problems, testsName, solution.packageName)
    if (fault !== undefined) return yield* testsBroken(fault)

    const given = [alone.file, ...alone.sources]
    const sibling = forgottenSibling(suite, alone.problems, given)
    if (sibling)
      return yield* testsBroken(
        `${testsName} uses ${sibling}, which lies beside it. Pass that file with ${option("support")}.`
      )

    const build = (job: Job): Step<Either.Either<Launcher, string>> =>
      Effect.map(compileIn(job), ({ file, problems, classPath }) => {
        if (problems.length > 0) return Either.left(complaint(problems))
        const classes = tests.topLevel.map((name) => qualified(tests.packageName, name))
        const options = ["-ea", `-Djava.io.tmpdir=${job.directory}`]
        const args = [SETTINGS, classPath, file, String(ASSUMPTION.test(testCode)), ...classes]
        return Either.right((except) =>
          Effect.as(layOut(job.directory, [], { [SETTINGS]: [job.mark, ...except].join("\n") }), {
            command: {
              argv: [...tools.java, ...options, "coder.Run", ...args],
              cwd: job.directory,
              writable: [job.directory],
              readable: tools.readable
            },
            report: eventReport({ mark: job.mark, separator: SEPARATOR })
          })
        )
      })

    return {
      testsName,
      separator: SEPARATOR,
      unordered: /\b(Set|Map)\.(of|copyOf)|toUnmodifiable(Set|Map)/,
      // Tests that do not compile without a solution cannot pass without one.
      stubs: alone.problems.length === 0 ? [""] : [],
      build,
      diagnose: (verdict) => faults.ofStubRun(testsName, verdict),
      refusal: (candidate) => refusal(outline(candidate), tests)
    } satisfies TestProgram
  }).pipe(Effect.scoped)

export const module: Module = {
  sign: /^(package [\w.]+;|import (static )?\w+(\.[\w*]+)+;|(public |final )*class \w+Tests? *\{)/m,
  solution: (suite) => {
    const { name } = names.solutionClass(suite)
    return { name, file: `${name}.java` }
  },
  version: Effect.map(jdk, ({ version }) => `java ${version}`),
  prepare: (suite) => programRunner(suite, prepare(suite))
}
