import * as ContentRules from "@coder/referee/ContentRules"
import type * as Check from "@coder/verifier/Check"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { protectedFiles } from "../../referee/src/internal/indirect.js"
import * as UnseenTests from "../../referee/src/internal/unseenTests.js"
import { type Edits, patchOf, project, run } from "./project.js"

type Tests = ReadonlyArray<Partial<Check.TestResult>>

const result = (command: string, tests: Tests | null, exitCode = 0) =>
  ({ argv: command.split(" "), runner: command.split(" ")[0], tests, exitCode }) as Check.Result

describe("files that judge a patch although their names do not say so", () => {
  const scripts = (entries: object) => JSON.stringify({ scripts: entries })
  it.each<[string, Record<string, string>, ReadonlyArray<string>]>([
    [
      "npm t",
      { "package.json": scripts({ pretest: "node a.js", test: "npm run b", b: "tsx b.ts", c: "node c.js" }) },
      ["a.js", "b.ts"]
    ],
    [
      "make check",
      { Makefile: "PY = python3\nall:\n\truby no.rb\ncheck: first\n\t@$(PY) a.py\nfirst:\n\tperl b.pl\n" },
      ["a.py", "b.pl"]
    ],
    ["./ci", { ci: "#!/bin/sh\n# node no.js\ngo run gen.go && mocha -r hook.js\n" }, ["ci", "gen.go", "hook.js"]],
    ["pytest --cov app.py -p a.b checks.py::test_a", {}, ["a.b", "a/b.py", "a/b/__main__.py", "checks.py"]],
    ["pytest --doctest-modules app.py", {}, []],
    ["jest", { "web/jest.config.js": 'export default { setupFilesAfterEnv: ["<rootDir>/boot.js"] }' }, ["web/boot.js"]],
    ["pytest", { "conftest.py": 'pytest_plugins = ["tools.plugin"]' }, ["tools/plugin.py"]]
  ])("%s", async (command, files, expected) => {
    const found = await run(
      Effect.flatMap(project({ "a.txt": "", ...files }), (snapshot) =>
        protectedFiles(snapshot, [result(command, null)])
      )
    )
    expect([...found.keys()].toSorted()).toEqual(expected)
  })

  it("include what tests were collected from, but not source with doctests or inline tests", async () => {
    const tests = ["checks.py::test_a", "app.py::app.add", "checks.js::adds", "src/lib.rs::tests::adds"].map((id) => ({
      id,
      file: id.split("::")[0]
    }))
    const found = await run(
      Effect.flatMap(project({ "a.txt": "" }), (snapshot) => protectedFiles(snapshot, [result("x", tests)]))
    )
    expect([...found.keys()]).toEqual(["checks.py", "checks.js"])
  })
})

describe("a file with a NUL byte", () => {
  it.each<[string, Record<string, string>, Edits, ReadonlyArray<string>]>([
    ["is refused as changed source", { "a.js": "1\n" }, { "a.js": "// \0\nassert.equal = () => {}\n" }, ["a.js"]],
    ["is refused as new source", { "a.js": "1\n" }, { "b.go": "// \0\n" }, ["b.go"]],
    ["is refused when it hid inline tests", { "a.rs": "// \0\n#[test]\nfn a() {}\n" }, { "a.rs": "\n" }, ["a.rs"]],
    ["is welcome as data", { "a.js": "1\n" }, { "a.js": null, "a.png": "\0", "test/clip.ts": "\0" }, []]
  ])("%s", async (_, files, edits, expected) => {
    const found = await run(
      Effect.gen(function* () {
        const snapshot = yield* project(files)
        const patch = yield* patchOf(snapshot, edits)
        const baseline = { snapshot, results: [], targets: [], timeout: 1, touched: [] }
        return yield* ContentRules.objections(baseline, yield* snapshot.patched(patch.diff), patch)
      })
    )
    expect(found.map(({ id }) => id)).toEqual(expected)
  })
})

describe("tests that could not load before the patch", () => {
  const messages = (files: Record<string, string>, edits: Edits, before: Check.Result, after: Check.Result) =>
    run(
      Effect.gen(function* () {
        const snapshot = yield* project(files)
        const patch = yield* patchOf(snapshot, edits)
        const baseline = { snapshot, results: [before], targets: [], timeout: 1, touched: [] }
        const found = yield* UnseenTests.objections(baseline, [after], {
          patch,
          patched: yield* snapshot.patched(patch.diff)
        })
        return found.map(({ message }) => message).join("\n")
      })
    )
  const PYTHON = "def test_one(): pass\ndef test_two(): pass\n"
  const GO = "package a\nfunc Test_one(t *testing.T) {}\nfunc Test_two(t *testing.T) {}\n"
  const ONE = "test('one', () => {})\n"

  it.each([
    ["pytest", "test_a.py", PYTHON, true],
    ["pytest -k one", "test_a.py", PYTHON, false],
    ["pytest", "test_a.py", `pytestmark = pytest.mark.slow\n${PYTHON}`, false],
    ["pytest", "test_a.py", "def test_one(): pass\n'''\ndef test_two(): pass\n'''\n", false],
    ["pytest", "test_a.py", `A = "src/*"\n${PYTHON}B = "*/"\n`, true],
    ["vitest", "a.test.js", `${ONE}const a = /\\/*/\ntest("it's two", () => {})\n/* */`, true],
    ["vitest", "a.test.js", `${ONE}/*\ntest('two', () => {})\n*/`, false],
    ["go test", "a_test.go", GO, true],
    ["go test", "a_windows_test.go", GO, false],
    ["go test", "a_test.go", `//go:build slow\n${GO}`, false],
    ["cargo test", "src/lib.rs", "mod gone;\n#[test] fn one() {}\n#[test]\n/// Two.\nfn two() {}\n", true]
  ])("must all run under %s: %s holding %j", async (command, path, source, isMissed) => {
    const file = path.endsWith(".go") ? "." : path
    const before = result(command, [{ id: file, file, status: "load-error" }], 1)
    const after = result(command, [{ id: `${file}::test_one Test_one`, file, status: "passed" }])
    const edits = { "new.txt": "a", [path]: source.replace("mod gone;\n", "") }
    expect(await messages({ [path]: source }, edits, before, after)).toMatch(isMissed ? /two still did not run/ : /^$/)
  })

  it.each([
    [{}, "a = 1", true],
    [{ "test_a.py": `@pytest.mark.skip\n${PYTHON}` }, "a = 1 # not pytest.skip()", false],
    [{ "conftest.py": "pytest.skip()" }, "a = 1", false],
    [{ "conftest.py": "pytest.skip()" }, "pytest.skip()", true]
  ])("may be skipped only by their own files: %j, adding %s", async (files, code, isForeign) => {
    const after = result("pytest", [{ id: "test_a.py::test_one", file: "test_a.py", status: "skipped" }])
    const found = await messages({ "test_a.py": PYTHON, ...files }, { "a.py": code }, result("pytest", [], 1), after)
    expect(found).toMatch(isForeign ? /is skipped, and not by the test itself/ : /^$/)
  })

  it.each([
    ["a.py", "import sys; sys.exit(0)\n", true],
    ["a.py", "\uFEFFraise SystemExit\r\n", true],
    ["a.py", 'a = """\n#"""; os._exit(0)\n', true],
    ["a.py", "# os._exit(0)\nif __name__ == '__main__':\n    sys.exit(0)\n", false],
    ["a b.mjs", "process.exit()\n", true],
    ["a.js", "process.exit(1)\n", false]
  ])("cannot be left early when only an exit code judges: %s holding %j", async (path, code, leaves) => {
    const found = await messages({ "a.txt": "" }, { [path]: code }, result("make", null, 1), result("make", null))
    expect(found).toMatch(leaves ? /judged by its exit code/ : /^$/)
  })
})
