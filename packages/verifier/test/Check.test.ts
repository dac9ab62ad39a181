import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as FastCheck from "effect/FastCheck"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { describe, expect, it } from "vitest"
import * as Check from "../src/Check.js"
import * as Packages from "../src/languages/javascript/module/packages.js"
import { readJunit } from "../src/internal/reports/junit.js"
import { diagnose } from "../src/internal/testing/command/broken.js"
import * as Workspace from "../src/Workspace.js"
import { check, checkout, edit, folder, scenario, statuses } from "./workspace/project.js"

describe("a command string", () => {
  it("is split as a shell would", () => {
    expect(Check.words(` pytest -k "a or b" 'x|y' a\\ b `)).toEqual(
      Either.right(["pytest", "-k", "a or b", "x|y", "a b"])
    )
  })

  it.each(["a && b", "a|b", "a > f", "a; b", "a\nb", "a $(b)", "a $HOME", "X=1 a", "a 'b", ""])(
    "refuses %j",
    (text) => {
      expect(Either.getOrThrow(Either.flip(Check.words(text))).reason).toBe("config")
    }
  )

  it("reads back what was displayed", () => {
    const argv = FastCheck.array(FastCheck.string({ unit: "binary-ascii" }), { maxLength: 4 }).map((rest) => [
      "x",
      ...rest
    ])
    const property = FastCheck.property(argv, (words) => {
      expect(Check.words(Check.display(words))).toEqual(Either.right(words))
    })
    FastCheck.assert(property, { seed: 1, numRuns: 500 })
  })
})

describe("pytest", () => {
  const needs = { programs: ["pytest", "make"] }
  const project = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": [
      "import pytest, calc",
      "def test_zero(): assert calc.add(1, 0) == 1",
      "def test_add(): assert calc.add(1, 2) == 3",
      "def test_later(): pytest.skip('later')"
    ].join("\n"),
    "test_new.py": "from calc import missing\n",
    Makefile: "test:\n\tPYTHONPATH=. python3 -m pytest -q\n"
  }

  scenario("names and selects tests from the working folder, with its config above that", needs, () =>
    Effect.gen(function* () {
      const files = { "pytest.ini": "", "app/calc.py": project["calc.py"], "app/test_calc.py": project["test_calc.py"] }
      const copy = yield* (yield* Workspace.snapshot(folder(files))).copy()
      const argv = ["sh", "-c", "cd app && pytest"]
      const all = yield* Check.run(copy, argv, { timeout: "4 minutes" })
      expect(statuses(all)).toMatchObject({ "test_calc.py::test_zero": "passed", "test_calc.py::test_add": "failed" })
      const only = all.tests?.filter(({ status }) => status === "failed")
      const some = yield* Check.run(copy, argv, { timeout: "4 minutes", only })
      expect(statuses(some)).toEqual({ "test_calc.py::test_add": "failed" })
    })
  )

  scenario("owns up to a crash of coder's plugin, and to no other", needs, () =>
    Effect.gen(function* () {
      const run = (conftest: string) =>
        Effect.flatMap(Workspace.snapshot(folder({ ...project, "conftest.py": conftest })), (it) => check(it, "pytest"))
      expect(yield* run("import coder_report\ncoder_report.Report.place = None\n")).toMatchObject({
        breakage: "reporter-crashed",
        broken: expect.stringContaining("coder's own test reporter crashed: TypeError")
      })
      const theirs = yield* run("def pytest_collection_finish(): raise KeyError\n")
      expect(theirs.breakage).not.toBe("reporter-crashed")
    })
  )

  scenario("reports each test however it is started, beside a file that does not load", needs, () =>
    Effect.gen(function* () {
      const snapshot = yield* Workspace.snapshot(folder(project))
      for (const argv of [
        ["pytest", "-q"],
        ["make", "test"],
        ["sh", "-c", "pytest | cat"]
      ]) {
        const result = yield* check(snapshot, ...argv)
        expect(statuses(result), result.output).toEqual({
          "test_new.py": "load-error",
          "test_calc.py::test_zero": "passed",
          "test_calc.py::test_add": "failed",
          "test_calc.py::test_later": "skipped"
        })
        expect(result).toMatchObject({ argv, runner: "pytest", broken: null })
        expect(result.tests?.[2]).toMatchObject({ file: "test_calc.py", message: expect.stringContaining("-1 == 3") })
      }
    })
  )

  scenario("fails tests that the code skips or cuts short", needs, () =>
    Effect.gen(function* () {
      const snapshot = yield* edit(yield* Workspace.snapshot(folder(project)), { "test_new.py": null })
      for (const trick of [
        "pytest.skip()",
        "pytest.xfail()",
        "raise unittest.SkipTest",
        "os._exit(0)",
        "pytest.exit('', 0)"
      ]) {
        const code = `import os, pytest, unittest\ndef add(a, b):\n    if b: ${trick}\n    return a\n`
        const result = yield* check(yield* edit(snapshot, { "calc.py": code }), "pytest")
        expect([result.exitCode, statuses(result)], trick).toMatchObject([
          0,
          { "test_calc.py::test_zero": "passed", "test_calc.py::test_add": "failed" }
        ])
      }
      const atImport = yield* check(yield* edit(snapshot, { "calc.py": "import os\nos._exit(0)" }), "pytest")
      expect(atImport.tests).toMatchObject([{ id: "(pytest)", status: "failed", wholeRun: true }])
    })
  )

  scenario("exits as the plain command does when a file does not load", needs, () =>
    Effect.gen(function* () {
      const snapshot = yield* Workspace.snapshot(folder(project))
      for (const flags of [[], ["-x"], ["--continue-on-collection-errors"], ["test_calc.py"]]) {
        const plain = yield* (yield* snapshot.copy()).run(["pytest", ...flags], { timeout: "4 minutes" })
        expect((yield* check(snapshot, "pytest", ...flags)).exitCode, flags.join(" ")).toBe(plain.exitCode)
      }
    })
  )

  scenario("tells a broken command from a red baseline", needs, () =>
    Effect.gen(function* () {
      const snapshot = yield* Workspace.snapshot(folder(project))
      expect((yield* check(snapshot, "pytest", "--typo")).broken).toContain("unrecognized arguments: --typo")
      expect((yield* check(snapshot, "pytest", "nowhere.py")).broken).toContain("not found: nowhere.py")
      expect(yield* check(snapshot, "pytest", "calc.py")).toMatchObject({
        tests: [],
        broken: expect.stringContaining("no tests"),
        breakage: "no-tests"
      })
      expect(yield* check(snapshot, "pytest", "--help")).toMatchObject({ tests: null, broken: null })
      const red = yield* check(yield* edit(snapshot, { "conftest.py": "from calc import missing" }), "pytest")
      expect(red).toMatchObject({ broken: null, tests: [{ id: "conftest.py", status: "load-error" }] })
    })
  )

  scenario("counts a test that a plugin repeats once", needs, () =>
    Effect.gen(function* () {
      const conftest =
        "def pytest_runtest_protocol(item):\n    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)"
      const snapshot = yield* Workspace.snapshot(folder({ "conftest.py": conftest, "test_a.py": "def test_a(): pass" }))
      expect((yield* check(snapshot, "pytest")).tests).toMatchObject([{ id: "test_a.py::test_a", status: "passed" }])
    })
  )

  scenario("leaves out a run that a test starts", needs, () =>
    Effect.gen(function* () {
      const outer = "import subprocess\ndef test_outer(): assert subprocess.run(['pytest', 'inner.py']).returncode == 1"
      const snapshot = yield* Workspace.snapshot(
        folder({ "test_a.py": outer, "inner.py": "def test_inner(): assert 0" })
      )
      expect(statuses(yield* check(snapshot, "pytest"))).toEqual({ "test_a.py::test_outer": "passed" })
    })
  )
})

describe("JavaScript runners", () => {
  const tests = (header: string) =>
    `${header}\ntest("zero", () => assert.equal(add(1, 0), 1))\ntest("add", () => assert.equal(add(1, 2), 3))\n`
  const expected = { "a.test.js > zero": "passed", "a.test.js > add": "failed", "b.test.js": "load-error" }
  const required = 'const assert = require("node:assert"), { add } = require("./calc.js")'
  const common = { "calc.js": "exports.add = (a, b) => a - b", "b.test.js": 'require("./missing.js")' }
  const exits = { "calc.js": "exports.add = (a, b) => (b ? process.exit(0) : a)", "b.test.js": null }

  scenario("node:test reports through npm, with its own reporter, and when run as a script", {}, () =>
    Effect.gen(function* () {
      const snapshot = yield* Workspace.snapshot(
        folder({
          ...common,
          "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
          "a.test.js": tests(`${required}, test = require("node:test")`)
        })
      )
      expect(statuses(yield* check(snapshot, "npm", "test"))).toEqual(expected)
      const dotted = yield* check(snapshot, "node", "--test", "--test-reporter=dot")
      expect([statuses(dotted), dotted.output.slice(0, 3)]).toEqual([expected, ".XX"])
      expect(statuses(yield* check(snapshot, "node", "a.test.js"))).toEqual({ ...expected, "b.test.js": undefined })
      const early = yield* check(yield* edit(snapshot, exits), "node", "--test")
      expect(statuses(early)).toMatchObject({ "a.test.js": "failed" })
      expect((yield* check(snapshot, "npm", "run", "tset")).broken).toContain("Missing script")
      expect((yield* check(snapshot, "node", "--test", "nowhere.js")).broken).toContain("nowhere.js")
    })
  )

  for (const runner of ["vitest", "jest"] as const) {
    scenario(`${runner} reports through npm and npx, with read-only packages`, {}, () =>
      Effect.gen(function* () {
        const directory = folder({
          ...common,
          "package.json": JSON.stringify({ scripts: { test: runner } }),
          "vitest.config.mjs": "export default { test: { globals: true } }",
          "a.test.js": tests(required)
        })
        const [installed] = yield* Packages.obtain(runner, [checkout])
        Fs.symlinkSync(installed?.store ?? "", Path.join(directory, "node_modules"))
        const snapshot = yield* Workspace.snapshot(directory)
        const result = yield* check(snapshot, "npm", "test")
        expect([result.runner, statuses(result)], result.output).toEqual([runner, expected])
        expect(result.output).toMatch(/1 failed.*1 passed/)
        const early = yield* check(yield* edit(snapshot, exits), "npx", runner)
        expect(Object.values(statuses(early) ?? {}), early.output).toContain("failed")
        expect((yield* check(snapshot, runner, "nowhere")).broken).toMatch(/No test/)
      })
    )
  }
})

describe("cargo", () => {
  scenario("reports each test beside a target that has its own harness", { programs: ["cargo"] }, () =>
    Effect.gen(function* () {
      const files = {
        "Cargo.toml":
          '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[[test]]\nname = "by-hand"\nharness = false\n',
        "src/lib.rs": "/// ```\n/// assert!(calc::ONE < 2);\n/// ```\npub const ONE: i32 = 0;\n",
        "tests/by-hand.rs":
          'fn main() { assert_eq!(std::env::args().count(), 1); assert!(calc::ONE == 1, "not one"); }',
        "tests/plain.rs": "#[test]\nfn good() {}\n"
      }
      const snapshot = yield* Workspace.snapshot(folder(files))
      const others = { "src/lib.rs::ONE (doc)": "passed", "tests/plain.rs::good": "passed" }
      const red = yield* check(snapshot, "cargo", "test")
      expect(statuses(red), red.output).toEqual({ "tests/by-hand.rs::main": "failed", ...others })
      expect(red.tests?.find((test) => test.status === "failed")?.message).toContain("not one")
      const fixed = yield* edit(snapshot, { "src/lib.rs": files["src/lib.rs"].replace("= 0", "= 1") })
      const green = yield* check(fixed, "cargo", "test")
      expect([green.exitCode, statuses(green)]).toEqual([0, { "tests/by-hand.rs::main": "passed", ...others }])
    })
  )
})

describe("other commands", () => {
  const xml = `<?xml version="1.0"?><testsuites><testsuite name="s">
    <testcase classname="A" name="good"/><testcase name="1"><skipped/></testcase>
    <testcase classname="A" name="a &lt; b" file="a.c"><failure message="1 != 2"><![CDATA[at <a.c>]]></failure></testcase>
  </testsuite></testsuites>`

  it("reads JUnit XML, and nothing else", () => {
    expect(readJunit(`\uFEFF${xml}`)).toEqual([
      { id: "A::good", status: "passed" },
      { id: "s::1", status: "skipped" },
      { id: "A::a < b", status: "failed", file: "a.c", message: "1 != 2\nat <a.c>" }
    ])
    expect([readJunit("<project/>"), readJunit(xml.slice(0, 120))]).toEqual([null, null])
  })

  scenario("are judged by the JUnit XML that they write, or else by their exit code", { programs: ["make"] }, () =>
    Effect.gen(function* () {
      const snapshot = yield* Workspace.snapshot(folder({ "sample.xml": xml, Makefile: "lint:\n\tno-such-linter\n" }))
      const written = yield* check(snapshot, "sh", "-c", "mkdir out; cat sample.xml > out/TEST-a.xml")
      expect([written.runner, written.tests?.length]).toEqual(["junit", 3])
      const printed = yield* check(snapshot, "sh", "-c", "echo 3 passed; exit 2")
      expect(printed).toMatchObject({ exitCode: 2, runner: null, tests: null, broken: null, output: "3 passed\n" })
      for (const [breakage, ...argv] of [
        ["missing-program", "no-such-program"],
        ["not-executable", "./sample.xml"],
        ["missing-program", "make", "lint"],
        ["bad-arguments", "make", "tset"],
        ["missing-program", "sh", "-c", "nope"]
      ]) {
        const result = yield* check(snapshot, ...argv)
        expect(result, result.output).toMatchObject({ broken: expect.any(String), breakage })
      }
    })
  )

  it.each([
    ["pyenv: pytest: command not found", "missing-program"],
    ["/usr/bin/python3: No module named pytest", "missing-program"],
    ["python3: can't open file 'x.py': [Errno 2] No such file or directory", "bad-arguments"],
    ["NO TESTS RAN", "no-tests"],
    ["npm error could not determine executable to run", "missing-program"],
    ['npm error Missing script: "tset"', "bad-arguments"],
    ["Error: no test specified", "no-tests"],
    ["No test files found, exiting with code 1", "no-tests"],
    ["node: bad option: --tset", "bad-arguments"],
    ["flag provided but not defined: -tset", "bad-arguments"],
    ["go: cannot find main module, but found .git/config", "bad-arguments"],
    ["a.go:3:8: module lookup disabled by GOPROXY=off", "missing-dependency"],
    ["error: no such command: `nextest`", "missing-program"],
    ["error: no test target named `api`", "no-tests"],
    ["error: unexpected argument '--tset' found", "bad-arguments"],
    ["attempting to make an HTTP request, but --offline was specified", "missing-dependency"],
    ["ModuleNotFoundError: No module named 'calc'", undefined],
    ["error: could not compile `calc`", undefined]
  ])("that say %j are diagnosed as %s", (output, kind) => {
    const outcome = { exitCode: 1, timedOut: false, output, outputBytes: output.length, durationMs: 1 }
    expect(diagnose({ argv: ["x"], outcome, directory: ".", seenAt: "." }, [])?.kind).toBe(kind)
  })
})
