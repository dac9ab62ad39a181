/** Go: compiles with the build cache in reach, then runs the test program without it. */
import * as Sandbox from "@coder/host/Sandbox"
import { option } from "@coder/host/Spelling"
import { captures } from "@coder/host/Text"
import { runnerError, testsBroken } from "@coder/host/VerifierError"
import { syntax } from "@coder/syntax/Go"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as path from "node:path"
import * as faults from "../../../internal/testing/faults.js"
import { programRunner } from "../../../internal/testing/program.js"
import type { Job, Launcher, Module, Step, TestProgram } from "../../../internal/testing/runner.js"
import { layOut, readSupport } from "../../../internal/testing/support.js"
import { executable } from "../../../internal/testing/toolchain.js"
import type { Suite } from "../../../Suite.js"
import * as names from "./names.js"
import { lastTestSource, runReport, skipPattern } from "./report.js"
import { installation, toolchain } from "./toolchain.js"

const LAST_TEST_FILE = "zzzz_coder_test.go"
const TEST_FUNCTION = /^func\s+((?:Test|Example|Fuzz|Benchmark)\w*)\s*\(/gm
/** A call that can fail a test, `t` handed to other code, or an example's expected output. */
const ASSERTION = /\.(Error|Fatal|Fail)\w*\(|\bpanic\(|[(,]\s*(t|tb)\s*[,)]/
const SHADOWED_BUILTIN = /^(?:func|var|const|type)\s+(true|false|nil|len|cap|panic|recover|string|error)\b/gm
const RUNS_GO = /\b(Command(Context)?|LookPath)\([^"]*"go"/g
const TESTS_AT_FAULT =
  /syntax error|\.go:\d+:\d+: (expected|missing ','|illegal)|not terminated|imported and not used|wrong signature|found packages|errors parsing go\.mod|requires go >=/
const MISSING_PACKAGE = /no required module|cannot find (module|package)|is not in (std|GOROOT)|module lookup disabled/

const moduleFile = (given: string | undefined, wanted: string | undefined, fallback: string, minor: number) => {
  const text = given ?? `module ${fallback}\n\ngo 1.${minor}\n`
  const module = wanted ?? /^module\s+"?([^\s"]+)/m.exec(text)?.[1] ?? fallback
  return { module, text: text.replace(/^module\s.*/m, () => `module ${module}`) }
}

export const prepare = (suite: Suite): Step<TestProgram> =>
  Effect.gen(function* () {
    const found = yield* installation
    const support = yield* readSupport(suite, /\.(go|mod|sum)$/)
    const testsName = names.testsName(suite)
    const packageName = names.packageName(suite)
    const testSources = [suite.tests, ...support.filter(({ name }) => name.endsWith(".go")).map(({ text }) => text)]
    const testCode = testSources.map((text) => syntax.masked(text)).join("\n")
    const testFunctions = captures(testCode, TEST_FUNCTION)
    if (!testFunctions.some((name) => name !== "TestMain" && !name.startsWith("Benchmark"))) {
      return yield* testsBroken(faults.noTests(testsName, "`func TestAdd(t *testing.T)`"))
    }
    if (!ASSERTION.test(testCode) && !/\/\/\s*(unordered )?output:/i.test(testSources.join("\n"))) {
      return yield* testsBroken(faults.noAssertion(testsName))
    }

    const given = (file: string) => support.find(({ name }) => name === file)?.text
    const goMod = moduleFile(given("go.mod"), names.importPath(suite), `example.com/${packageName}`, found.minor)
    const moduleFiles = { "go.mod": goMod.text, "go.sum": given("go.sum") ?? "" }
    const tools = yield* toolchain(found, moduleFiles)
    const siblings = names.siblingDeclarations(suite.testsFile)
    const runsGo = testSources.some((text) => syntax.matches(text, RUNS_GO).length > 0)
    const named = runsGo ? captures(syntax.uncommented(suite.tests), /"(?:\.\/)?([\w-]+(?<!_test)\.go)"/g) : []
    const solutionFile = [...named, "solution.go"].find((name) => given(name) === undefined) ?? "coder_solution.go"
    // The tests' own `go` reads a cache that no test was ever compiled into, and cannot write to it.
    const programCache = `${tools.cache}-programs`
    const goEnv = {
      ...tools.env,
      GOCACHE: programCache,
      // Go indexes a folder once its files are two seconds old, and fails if it cannot store the index.
      GODEBUG: "goindex=0",
      PATH: [path.dirname(tools.go), "/usr/bin", "/bin"].join(path.delimiter)
    }
    if (runsGo) yield* (yield* FileSystem).makeDirectory(programCache, { recursive: true })

    const build = ({ candidate, directory, mark, compileTimeout }: Job): Step<Either.Either<Launcher, string>> =>
      Effect.gen(function* () {
        yield* layOut(directory, support, {
          ...moduleFiles,
          [testsName]: suite.tests,
          [solutionFile]: candidate,
          [LAST_TEST_FILE]: lastTestSource(packageName, mark)
        })
        const program = path.join(directory, executable("solution.test"))
        const compiled = yield* (yield* Sandbox.Sandbox).run({
          argv: [tools.go, "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", program, "."],
          cwd: directory,
          writable: [directory, tools.cache],
          readable: tools.readable,
          env: tools.env,
          timeout: compileTimeout
        })
        if (compiled.timedOut) return Either.left("The compiler did not finish in time.")
        if (compiled.exitCode !== 0) return Either.left(compiled.output.replace(/^(# |FAIL\b).*\n?/gm, ""))
        yield* (yield* FileSystem).remove(path.join(directory, LAST_TEST_FILE))
        if (runsGo) {
          // Fills the cache, so that compiling does not count against a test. The tests themselves meet any error.
          yield* (yield* Sandbox.Sandbox).run({
            argv: [tools.go, "build", "-o", path.join(directory, executable("solution.built")), "."],
            cwd: directory,
            writable: [directory, programCache],
            readable: tools.readable,
            env: goEnv,
            timeout: compileTimeout
          })
        }

        const suspectSkips = /\.Skip(f|Now)?\b/.test(syntax.masked(candidate)) && candidate.includes('"testing"')
        return Either.right((except) => {
          const skip = skipPattern(except)
          return Effect.succeed({
            command: {
              argv: [tools.test2json, program, "-test.v=test2json", "-test.paniconexit0", `-test.skip=${skip}`],
              cwd: directory,
              writable: [directory],
              readable: [path.dirname(tools.test2json), ...(runsGo ? [...tools.readable, programCache] : [])],
              env: { ...(runsGo && goEnv), CODER_SKIP: skip }
            },
            report: runReport({ mark, module: goMod.module, suspectSkips: suspectSkips || !/\.Skip/.test(testCode) })
          })
        })
      })

    return {
      testsName,
      separator: "/",
      unordered: /\bmap\[/,
      stubs: [`package ${packageName}\n`],
      build,
      diagnose: (verdict) => {
        const complaint = verdict.failures.find(({ kind }) => kind === "load")?.message
        if (complaint === undefined) return faults.ofStubRun(testsName, verdict)
        if (MISSING_PACKAGE.test(complaint)) {
          return `${testsName} imports a package that is missing. Pass a go.mod that requires it with ${option("support")}.\n${complaint}`
        }
        if (TESTS_AT_FAULT.test(complaint)) return faults.doesNotLoad(testsName, complaint)
        if (!/\.go:\d+/.test(complaint)) return runnerError(`Go could not build the tests:\n${complaint}`)
        const name = captures(complaint, /undefined: (\w+)/g).find((missing) => siblings.has(missing))
        return (
          name && `${testsName} uses \`${name}\`, from ${siblings.get(name)}. Pass that file with ${option("support")}.`
        )
      },
      refusal: (candidate) => {
        const code = syntax.masked(candidate)
        // Its other tests are harmless: outside a test file they never run.
        const clash = captures(code, TEST_FUNCTION).find((name) => testFunctions.includes(name))
        if (clash) return `The solution has its own ${clash}, so it does not compile beside the tests. Remove it.`
        const name = captures(code, SHADOWED_BUILTIN).find((builtin) => new RegExp(`\\b${builtin}\\b`).test(testCode))
        return name && `The solution redefines \`${name}\`, which changes what the tests mean. Use another name.`
      }
    }
  })

export const module: Module = {
  sign: /^package \w+[ \t]*(\/\/.*)?\r?$/m,
  solution: (suite) => ({ name: names.packageName(suite), file: `${names.packageName(suite)}.go` }),
  version: Effect.map(installation, ({ version }) => `go ${version}`),
  prepare: (suite) => programRunner(suite, prepare(suite))
}
