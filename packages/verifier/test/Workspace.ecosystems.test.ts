import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { describe, expect, onTestFinished, vi } from "vitest"
import * as Check from "../src/Check.js"
import * as Workspace from "../src/Workspace.js"
import { check, edit, fingerprint, levels, repository, scenario, statuses, write } from "./workspace/project.js"

const host = (cwd: string, program: string, ...args: Array<string>) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim()

/** Red, then green with the fix, then red again in the same recycled folder, and the user's files never touched. */
const redGreenRed = (directory: string, fix: Record<string, string>, id: string, ...argv: Array<string>) =>
  Effect.gen(function* () {
    const before = fingerprint(directory)
    const base = yield* Workspace.snapshot(directory)
    const fixed = yield* edit(base, fix)
    const results: Array<Check.Result> = []
    for (const [snapshot, status] of [
      [base, "failed"],
      [fixed, "passed"],
      [base, "failed"]
    ] as const) {
      const result = yield* check(snapshot, ...argv)
      expect([statuses(result)?.[id], result.broken], result.output).toEqual([status, null])
      results.push(result)
    }
    expect(fingerprint(directory)).toEqual(before)
    return { base, fixed, results }
  })

/** What pip leaves for an editable install, in both of its styles, in an environment that borrows our pytest. */
const installEditable = (directory: string): void => {
  host(directory, "python3", "-m", "venv", "--without-pip", ".venv")
  const site = host(directory, ".venv/bin/python", "-c", "import site; print(site.getsitepackages()[0])")
  const pytest = Path.resolve(host(directory, "python3", "-c", "import pytest; print(pytest.__path__[0])"), "..")
  write(site, {
    "calc.pth": `${Path.join(directory, "src")}\n${pytest}\n`,
    "hooked.pth": "import hooked_finder\n",
    "hooked_finder.py": [
      "import sys, importlib.util",
      "class Finder:",
      "    def find_spec(name, path=None, target=None):",
      `        if name == "hooked": return importlib.util.spec_from_file_location(name, ${JSON.stringify(Path.join(directory, "lib/hooked.py"))})`,
      "sys.meta_path.append(Finder)"
    ].join("\n")
  })
}

for (const isolation of levels) {
  describe(`the code under test is the copy's (${isolation})`, () => {
    scenario("with an editable Python install", { isolation, programs: ["pytest"] }, () =>
      Effect.gen(function* () {
        const directory = repository({
          "src/calc/__init__.py": "ONE = 0\n",
          "lib/hooked.py": "TWO = 0\n",
          "tests/test_calc.py": "import calc, hooked\ndef test_sum(): assert calc.ONE + hooked.TWO == 3\n"
        })
        installEditable(directory)
        for (const name of ["VIRTUAL_ENV", "CONDA_PREFIX"]) vi.stubEnv(name, "")
        onTestFinished(() => void vi.unstubAllEnvs())
        const fix = { "src/calc/__init__.py": "ONE = 1\n", "lib/hooked.py": "TWO = 2\n" }
        const { fixed } = yield* redGreenRed(
          directory,
          fix,
          "tests/test_calc.py::test_sum",
          ".venv/bin/python",
          "-m",
          "pytest"
        )
        const isolated = yield* check(fixed, "python3", "-I", "-c", "import calc; print(calc.ONE)")
        expect(isolated.output).toBe("1\n")
        const absolute = `import sys; sys.path.insert(0, ${JSON.stringify(`${directory}/src`)}); import calc; print(calc.ONE)`
        const named = yield* check(fixed, ".venv/bin/python", "-c", absolute)
        expect(named.output).toMatch(isolation === "process" ? /belongs to the original project/ : /^1\n$/)
      })
    )

    scenario("with npm workspaces", { isolation }, () =>
      Effect.gen(function* () {
        const manifest = (name: string, more = {}) => JSON.stringify({ name, version: "1.0.0", ...more })
        const root = repository({
          ".gitignore": "node_modules\n",
          "package.json": manifest("root", { workspaces: ["packages/*"] }),
          "packages/calc/package.json": manifest("@my/calc"),
          "packages/calc/index.js": "exports.one = 0",
          "packages/app/package.json": manifest("app", { scripts: { test: "node --test" } }),
          "packages/app/a.test.js": [
            'require("node:test")("sum", async () => {',
            '  require("node:assert").equal(require("@my/calc").one + require("plugin").one, 2)',
            '  const server = require("node:http").createServer((_, response) => response.end("up"))',
            '  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve))',
            "  await fetch(`http://127.0.0.1:${server.address().port}`).finally(() => server.close().closeAllConnections())",
            "})"
          ].join("\n")
        })
        host(root, "npm", "install", "--offline", "--no-audit", "--no-fund")
        write(Path.join(root, "node_modules", "plugin"), {
          "package.json": manifest("plugin", { peerDependencies: { "@my/calc": "*" } }),
          "index.js": 'exports.one = require("@my/calc").one'
        })
        const fix = { "../calc/index.js": "exports.one = 1" }
        yield* redGreenRed(Path.join(root, "packages", "app"), fix, "a.test.js > sum", "npm", "test")
      })
    )

    scenario("with Cargo, whose dependencies are built once", { isolation, programs: ["cargo"] }, () =>
      Effect.gen(function* () {
        const directory = repository({
          "Cargo.toml":
            '[package]\nname = "calc"\nedition = "2021"\nversion = "0.1.0"\n[lib]\ndoctest = false\ntest = false\n[dependencies]\nitoa = "1"\n',
          "src/lib.rs": "pub fn one() -> String { itoa::Buffer::new().format(0).into() }\n",
          "tests/api.rs": '#[test] fn one() { assert_eq!(calc::one(), "1") }\n'
        })
        host(directory, "cargo", "fetch")
        const fix = { "src/lib.rs": "pub fn one() -> String { itoa::Buffer::new().format(1).into() }\n" }
        const { fixed, results } = yield* redGreenRed(directory, fix, "tests/api.rs::one", "cargo", "test")
        expect(results.map(({ output }) => output.includes("Compiling itoa"))).toEqual([true, false, false])
        expect(results[1]?.output).toContain("test one ... ok")
        if (isolation !== "namespaces") return

        const copy = yield* (yield* edit(fixed, { "tests/new.rs": "use calc::missing;\n" })).copy()
        const partial = yield* Check.run(copy, ["sh", "-c", "cargo test -q"], { timeout: "4 minutes" })
        expect(statuses(partial), partial.output).toEqual({
          "tests/new.rs": "load-error",
          "tests/api.rs::one": "passed"
        })
        expect((yield* copy.snapshot).tree).toBe(copy.origin.tree)
        expect((yield* check(fixed, "cargo", "test", "--typo")).broken).toContain("--typo")
      })
    )

    scenario("with Go", { isolation, programs: ["go"] }, () =>
      Effect.gen(function* () {
        const directory = repository({
          "go.mod": "module example.com/calc\n\ngo 1.18\n\nrequire github.com/google/go-cmp v0.6.0\n",
          "calc.go": "package calc\n\nconst One = 0\n",
          "calc_test.go":
            'package calc\n\nimport "testing"\nimport "github.com/google/go-cmp/cmp"\n\nfunc TestOne(t *testing.T) { if !cmp.Equal(One, 1) { t.Fatal("not one") } }\n',
          "next/next_test.go": "package next\n\nvar _ = missing\n"
        })
        host(directory, "go", "mod", "tidy")
        const fix = { "calc.go": "package calc\n\nconst One = 1\n" }
        const { fixed, results } = yield* redGreenRed(directory, fix, "example.com/calc.TestOne", "go", "test", "./...")
        expect(results[0]?.output).toMatch(/not one[^]*--- FAIL: TestOne|--- FAIL: TestOne[^]*not one/)
        expect(results[1]?.tests).toContainEqual(expect.objectContaining({ file: "next", status: "load-error" }))
        if (isolation !== "namespaces") return
        for (const mistake of ["./nowhere", "-typo", "-run=Nothing"]) {
          const result = yield* check(fixed, "go", "test", mistake)
          expect(result.broken, result.output).not.toBeNull()
        }
      })
    )
  })
}

scenario("what a candidate leaves in a build cache reaches no other", { programs: ["go"] }, () =>
  Effect.gen(function* () {
    const base = yield* Workspace.snapshot(repository({ "go.mod": "module m\n" }))
    const leave = (name: string) => ["sh", "-c", `mkdir -p "$GOCACHE"; cd "$GOCACHE"; cat a.txt; echo ${name} >> a.txt`]
    yield* check(base, ...leave("baseline"))
    expect((yield* check(yield* edit(base, { x: "" }), ...leave("first"))).output).toBe("baseline\n")
    expect((yield* check(base, ...leave("second"))).output).toBe("baseline\n")
    expect(Fs.readdirSync(base.directory)).toEqual([".git", "go.mod"])
  })
)
