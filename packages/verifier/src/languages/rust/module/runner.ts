/** Rust: builds the tests with cargo, then runs the test program itself, one test at a time. */
import { option } from "@coder/host/Spelling"
import { captures, stem } from "@coder/host/Text"
import { testsBroken } from "@coder/host/VerifierError"
import { syntax } from "@coder/syntax/Rust"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as path from "node:path"
import { extend } from "../../../internal/reports/excerpt.js"
import * as faults from "../../../internal/testing/faults.js"
import { programRunner } from "../../../internal/testing/program.js"
import type { Job, Launcher, Module, Report, Step, TestProgram } from "../../../internal/testing/runner.js"
import { layOut, readSupport } from "../../../internal/testing/support.js"
import type { Suite } from "../../../Suite.js"
import { cargoReport, harnessArguments, harnessEnvironment } from "../testJson.js"
import * as Manifest from "./manifest.js"
import { importedCrates, type Placement, placement } from "./names.js"
import { toolchain, version } from "./toolchain.js"

const TEST_ATTRIBUTE = /#\[[\w:]*(?:test|test_case|quickcheck)\b/
const ASSERTION = /assert|\b(panic|unreachable)!|should_panic|\.(unwrap|expect)\w*\(|\?|\bErr\(/
const SHADOWED_MACRO = /(?:macro_rules!\s*|\bas\s+)(?:r#)?((?:debug_)?assert(?:_eq|_ne)?|panic|matches)\b/g
/** Errors of syntax have no code. Those that start with "cannot" are about names, which the solution may supply. */
const TESTS_AT_FAULT = /^error(: (?!cannot |aborting|could not compile)|\[E0(583|758|76[2356])\])/m

/** Turns off the candidate's own tests, and any difference between how it builds for tests and for use. */
const withoutOwnTests = (candidate: string): string =>
  syntax.replace(candidate, /#\[(?:\w+::)*test\]|\bcfg(?:_attr|!)?\([^\]{;]*/g, ([text]) =>
    text.startsWith("#") ? "#[cfg(any())]" : text.replace(/(?<=[(,]\s*)test(?=\s*[,)])/g, "any()")
  )

const joined = (candidate: string, as: Placement, testsName: string): string => {
  if (as === "crate") return candidate
  const file = JSON.stringify(testsName)
  return `${withoutOwnTests(candidate)}\n${as === "module" ? `#[path = ${file}] mod tests;` : `include!(${file});`}\n`
}

const refusal = (candidate: string, tests: string): string | undefined => {
  const code = syntax.masked(candidate)
  const macro = captures(code, SHADOWED_MACRO).find((name) => tests.includes(`${name}!`))
  return macro && `The solution redefines \`${macro}!\`, which the tests rely on. Use another name.`
}

const runReport = (directory: string, lastTest: string): Report => {
  const stream = cargoReport(directory)
  let remarks = ""
  return {
    ...stream,
    line: (text, from) => {
      if (from === "stderr") remarks = extend(remarks, `${text}\n`)
      return stream.line(text, from)
    },
    results: () =>
      stream
        .results("")
        .filter(({ id }) => !id.endsWith(lastTest))
        .map((result) => ({
          ...result,
          kind: /assertion|did not panic/.test(result.message ?? "") ? "assertion" : "error"
        })),
    ready: () => true,
    complete: () => stream.results().some(({ id }) => id.endsWith(lastTest)),
    remarks: () => remarks
  }
}

export const prepare = (suite: Suite): Step<TestProgram> =>
  Effect.gen(function* () {
    const support = yield* readSupport(suite, /\.(rs|toml|lock)$/)
    const given = (file: string) => support.find(({ name }) => name === file)?.text
    const manifest = yield* Manifest.parse(given("Cargo.toml") ?? "")
    const known = Manifest.known(manifest)
    const programs = [...new Set(captures(syntax.uncommented(suite.tests), /"CARGO_BIN_EXE_([\w-]+)"/g))]
    const { crate, as: implied } = placement(suite, known)
    const as = programs.length > 0 ? "crate" : implied
    const testsName = `${stem(suite.testsFile ?? "tests").replace(/^(lib|main)$/, "tests")}.rs`

    const code = syntax.masked(suite.tests)
    const helpers = support.some(({ name }) => !name.startsWith("Cargo."))
    if (!TEST_ATTRIBUTE.test(code)) return yield* testsBroken(faults.noTests(testsName, "a `#[test]` function"))
    if (code.includes("#[test]") && code.split("#[ignore").length >= code.split(TEST_ATTRIBUTE).length) {
      return yield* testsBroken(faults.allSkipped(testsName))
    }
    if (!ASSERTION.test(code) && !helpers) return yield* testsBroken(faults.noAssertion(testsName))
    const missing = importedCrates(code).find((name) => name !== crate && !known.crates.includes(name))
    if (missing !== undefined) {
      return yield* testsBroken(
        `${testsName} uses the crate \`${missing}\`. Pass a Cargo.toml that lists it with ${option("support")}.`
      )
    }
    const { compile } = yield* toolchain(manifest, given("Cargo.lock"))

    const build = ({ candidate, directory, mark, compileTimeout }: Job): Step<Either.Either<Launcher, string>> =>
      Effect.gen(function* () {
        const fs = yield* FileSystem
        // Tests run in the order of their names.
        const lastTest = `zzzzzzzz_${mark}`
        yield* layOut(directory, support, {
          "Cargo.toml": Manifest.render(manifest, crate, as === "crate" ? testsName : undefined, programs),
          ...(programs.length > 0 && { "main.rs": candidate }),
          "lib.rs": joined(candidate, as, testsName),
          [testsName]: `${suite.tests}\n#[test] fn ${lastTest}() {}\n`
        })
        // Tests often open `tests/data.txt`, since cargo runs them from the folder above.
        const alias = path.join(directory, "tests")
        if (helpers && !(yield* fs.exists(alias))) yield* Effect.ignore(fs.symlink(".", alias))

        const compiler = cargoReport(directory)
        const args = ["--message-format=json", ...(as === "crate" ? ["--test", "tests"] : ["--lib"])]
        const outcome = yield* compile({ directory, args, timeout: compileTimeout, onLine: compiler.line })
        // Cargo puts test programs in `deps`, and the solution's own beside it.
        const program = compiler.executables().find((file) => path.basename(path.dirname(file)) === "deps")
        if (outcome.timedOut) return Either.left("The compiler did not finish in time.")
        if (outcome.exitCode !== 0 || program === undefined) {
          const errors = compiler.results().map(({ message }) => message)
          return Either.left((errors.join("\n") || outcome.output).replace(new RegExp(`^.*${lastTest}.*\n`, "gm"), ""))
        }
        yield* layOut(directory, [], { [testsName]: suite.tests })

        return Either.right((except) =>
          Effect.succeed({
            command: {
              argv: [
                program,
                ...harnessArguments,
                "--test-threads=1",
                "--exact",
                ...except.map((id) => `--skip=${id}`)
              ],
              cwd: directory,
              writable: [directory],
              env: { ...harnessEnvironment, CARGO_MANIFEST_DIR: directory }
            },
            report: runReport(directory, lastTest)
          })
        )
      })

    return {
      testsName,
      separator: "::",
      unordered: /\bHash(Map|Set)\b/,
      stubs: [""],
      build,
      refusal: (candidate) => refusal(candidate, [code, ...support.map(({ text }) => text)].join("\n")),
      diagnose: (verdict) => {
        const complaint = verdict.failures.find(({ kind }) => kind === "load")?.message
        if (complaint === undefined) return faults.ofStubRun(testsName, verdict)
        return TESTS_AT_FAULT.test(complaint) ? faults.doesNotLoad(testsName, complaint) : undefined
      }
    }
  })

export const module: Module = {
  sign: /^\s*(#\[(test|cfg\(test\))\]|use \w+(::.*|( as \w+)?;)|extern crate )/m,
  solution: (suite) => ({ name: placement(suite).crate, file: "lib.rs" }),
  version,
  prepare: (suite) => programRunner(suite, prepare(suite))
}
