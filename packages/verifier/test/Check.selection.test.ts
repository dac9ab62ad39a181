import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { describe, expect } from "vitest"
import * as Check from "../src/Check.js"
import * as Packages from "../src/languages/javascript/module/packages.js"
import { canSelect } from "../src/Selection.js"
import * as Workspace from "../src/Workspace.js"
import { checkout, folder, scenario } from "./workspace/project.js"

/** Every project has one red test, with a green one beside it and another elsewhere. */
const expectOnlyRed = (directory: string, argv: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const copy = yield* (yield* Workspace.snapshot(directory)).copy()
    const ran = ({ tests }: Check.Result) => (tests ?? []).filter(({ status }) => status !== "skipped")
    const whole = yield* Check.run(copy, argv, { timeout: "4 minutes" })
    const only = ran(whole).filter(({ status }) => status === "failed")
    expect([ran(whole).length, only.length, canSelect(whole, only)], whole.output).toEqual([3, 1, true])
    const narrowed = yield* Check.run(copy, argv, { timeout: "4 minutes", only })
    expect(ran(narrowed), narrowed.output).toMatchObject([{ id: only[0]?.id, status: "failed" }])
  })

const javascript = (script: string, head = "") => ({
  "package.json": JSON.stringify({ scripts: { test: script } }),
  "a.test.js": `${head}describe("sum", () => { it("is (1 + 1)", () => { throw Error("no") }); it("is 0", () => {}) })`,
  "b.test.js": `${head}it("is (1 + 1)", () => {})`
})

describe("only the given tests run", () => {
  scenario("pytest, through make", { programs: ["pytest", "make"] }, () => {
    const files = {
      Makefile: "test:\n\tpython3 -m pytest -q\n",
      "tests/test_a.py": "import pytest\n@pytest.mark.parametrize('n', [0, 1])\ndef test_n(n): assert n\n",
      "tests/test_b.py": "def test_b(): pass\n"
    }
    return expectOnlyRed(folder(files), ["make", "test"])
  })

  scenario("node:test, through npm", {}, () =>
    expectOnlyRed(folder(javascript("node --test", 'const { describe, it } = require("node:test")\n')), ["npm", "test"])
  )

  for (const runner of ["vitest", "jest"] as const) {
    scenario(`${runner}, through npm`, {}, () =>
      Effect.gen(function* () {
        const directory = folder(javascript(runner === "jest" ? "jest" : "vitest run --globals"))
        const [installed] = yield* Packages.obtain(runner, [checkout])
        Fs.symlinkSync(installed?.store ?? "", Path.join(directory, "node_modules"))
        yield* expectOnlyRed(directory, ["npm", "test"])
      })
    )
  }

  scenario("go", { programs: ["go"] }, () => {
    const head = 'package p\nimport "testing"\nfunc TestAddZero(t *testing.T) {}\n'
    const files = {
      "go.mod": "module example.com/m\n\ngo 1.18\n",
      "a_test.go": `${head}func TestAdd(t *testing.T) { t.Run("a b", func(t *testing.T) { t.Fail() }) }\n`,
      "b/b_test.go": head
    }
    return expectOnlyRed(folder(files), ["go", "test", "./..."])
  })

  scenario("cargo", { programs: ["cargo"] }, () => {
    const files = {
      "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\n',
      "src/lib.rs": "#[test] fn adds() {}\n",
      "tests/a.rs": "#[test] fn adds() { panic!() }\n#[test] fn zero() {}\n"
    }
    return expectOnlyRed(folder(files), ["cargo", "test"])
  })
})
