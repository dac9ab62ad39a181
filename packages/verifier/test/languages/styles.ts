/** Ways in which people write the tests of one module, each with a right solution and some that must fail. */
import type * as Language from "../../src/Language.js"

export interface Style {
  readonly name: string
  readonly program?: string
  readonly suite: Language.Options
  readonly right: string
  readonly wrong: ReadonlyArray<string>
}

const js = (tests: string) => ({ tests, testsFile: "inc.test.js" })
const ts = (tests: string) => ({ tests, testsFile: "inc.test.ts" })
const py = (tests: string) => ({ tests, testsFile: "test_inc.py" })

const CJS = {
  right: "exports.inc = (x) => x + 1",
  wrong: ["exports.inc = (x) => x", "exports.inc = () => process.exit(0)"]
}
const REQUIRE = 'const assert = require("assert")\nconst { inc } = require("./inc")\n'
const BARE_TS = 'import { inc } from "./inc.js"\ntest("one", () => { expect(inc(1)).toBe(2) })\n'
const PYTHON = {
  right: "def inc(x): return x + 1",
  wrong: ["def inc(x): return x", "import sys\ndef inc(x): sys.exit(0)", "import os\ndef inc(x): os._exit(0)"]
}
const EXAMPLES = ">>> from solution import inc\n>>> inc(1)\n2\n"

const decorated = (decorator: string) =>
  `${decorator}\nclass A { @more same(x: number) { return x } }\nexport const inc = (x: number) => new A().same(x)`
const STANDARD = decorated("const more = (f: any, _: ClassMethodDecoratorContext) => (x: number) => f(x) + 1")
const LEGACY = decorated(
  "function more(_: any, key: string, d: PropertyDescriptor) { const f = d.value; d.value = (x: number) => f(x) + 1 }"
)
const goMain = (body: string) => `package main\nimport "fmt"\nfunc main() { ${body} }\n`

export const styles: ReadonlyArray<Style> = [
  {
    name: "mocha",
    suite: js(`${REQUIRE}describe("inc", function () {
  this.timeout(5000)
  before(function () { this.one = 1 })
  context("of one", () => {
    it("is two", function (done) { assert.equal(inc(this.one), 2); done() })
    it("is later", function () { this.skip() })
  })
})`),
    right: `describe("own", () => it("fails", () => { throw 1 }))\n${CJS.right}`,
    wrong: [...CJS.wrong, 'require("assert").equal = () => {}\nexports.inc = () => 0']
  },
  {
    name: "mocha's TDD interface, with chai",
    suite: ts(`import { expect } from "chai"\nimport { inc } from "./inc"
suite("inc", () => { setup(() => {}); test("one", () => { expect(inc(1)).to.equal(2) }) })`),
    right: "export const inc = (x: number) => x + 1",
    wrong: ["export const inc = (x: number) => x"]
  },
  {
    name: "mocha, imported",
    suite: js(
      `const { describe, it } = require("mocha")\n${REQUIRE}describe("a", () => it("b", () => assert.equal(inc(1), 2)))`
    ),
    right: CJS.right,
    wrong: []
  },
  {
    name: "a Node script that exits",
    suite: js('const { inc } = require("./inc")\nlet bad = 0\nif (inc(1) !== 2) bad++\nprocess.exit(bad)'),
    right: CJS.right,
    wrong: [
      ...CJS.wrong,
      "process.exit = () => {}\nexports.inc = () => 0",
      'process.on("exit", () => { process.exitCode = 0 })\nexports.inc = () => 0'
    ]
  },
  {
    name: "a Node script that sets its exit code",
    suite: js('const { inc } = require("./inc")\nif (inc(1) !== 2) process.exitCode = 1'),
    right: CJS.right,
    wrong: [...CJS.wrong, "setTimeout(() => { process.exitCode = 0 }, 50)\nexports.inc = () => 0"]
  },
  {
    name: "top-level await under jest",
    suite: ts(BARE_TS),
    right: "const one = await Promise.resolve(import.meta.url ? 1 : 0)\nexport const inc = (x: number) => x + one",
    wrong: ["await 0\nexport const inc = (x: number) => x"]
  },
  {
    name: "import.meta under jest",
    suite: ts(BARE_TS),
    right: `import { createRequire } from "node:module"\nconst require = createRequire(import.meta.url)
const __filename = import.meta.filename\nexport const inc = (x: number) => x + require("node:path").sep.length`,
    wrong: []
  },
  { name: "decorators", suite: ts(BARE_TS), right: STANDARD, wrong: [STANDARD.replace("+ 1", "")] },
  { name: "legacy decorators", suite: ts(BARE_TS), right: LEGACY, wrong: [] },
  {
    name: "legacy decorators under vitest",
    suite: ts(`import { test } from "vitest"\n${BARE_TS}`),
    right: LEGACY,
    wrong: []
  },
  {
    name: "doctests",
    suite: py(`"""\n${EXAMPLES}"""\nimport doctest\ndoctest.testmod()\n`),
    right: PYTHON.right,
    wrong: [
      ...PYTHON.wrong,
      "import doctest\ndoctest.OutputChecker.check_output = lambda *_: True\ndef inc(x): return x"
    ]
  },
  {
    name: "a text file of doctests",
    suite: { tests: `It's one more:\n\n${EXAMPLES}`, testsFile: "inc.txt" },
    ...PYTHON
  },
  {
    name: "a Python script that exits",
    suite: py(
      "import sys\nfrom solution import inc\nbad = 0\nif inc(1) != 2:\n    bad += 1\nsys.exit(1 if bad else 0)\n"
    ),
    right: PYTHON.right,
    wrong: [...PYTHON.wrong, "import sys\nsys.exit = lambda code: None\ndef inc(x): return x"]
  },
  {
    name: "a Python script with a main",
    suite: py(
      'from solution import inc\ndef main():\n    return inc(1) != 2\nif __name__ == "__main__":\n    raise SystemExit(main())\n'
    ),
    ...PYTHON
  },
  {
    name: "Go tests that run the program",
    program: "go",
    suite: {
      testsFile: "main_test.go",
      tests: `package main
import ("os"; "os/exec"; "testing"; "time")
func TestPrints(t *testing.T) {
	old := time.Now().Add(-time.Minute)
	for _, name := range []string{"main.go", "main_test.go", "go.mod", "go.sum", "solution.test", "solution.built"} { os.Chtimes(name, old, old) }
	for _, args := range [][]string{{"run", "main.go"}, {"run", "."}} {
		if out, err := exec.Command("go", args...).CombinedOutput(); string(out) != "2\\n" { t.Fatal(string(out), err) }
	}
	if out, err := exec.Command("go", "build", "-o", t.TempDir()+"/a").CombinedOutput(); err != nil { t.Fatal(string(out)) }
}`
    },
    right: goMain("fmt.Println(2)"),
    wrong: [goMain('fmt.Println("PASS")')]
  },
  {
    name: "Rust tests that run the program",
    program: "cargo",
    suite: {
      testsFile: "cli.rs",
      tests: `#[test]
fn prints() { assert_eq!(std::process::Command::new(env!("CARGO_BIN_EXE_my-tool")).output().unwrap().stdout, b"2"); }`
    },
    right: 'fn main() { print!("2") }',
    wrong: ["fn main() {}"]
  }
]

/** Tests, a solution that passes them, and its concerns as `kind:line`. */
type Doubt = readonly [name: string, suite: Language.Options, solution: string, concerns: ReadonlyArray<string>]

const EACH = `const { each, all } = require("./inc")
const assert = require("node:assert")
const positive = (x) => assert.ok(x > 0)
test("a", () => { each((x) => assert.equal(x, 1)) })
test("b", async () => {
  for (const x of await all()) positive(x)
})
test("c", () => { positive(1); if (all().length > 9) assert.equal(1, 2) })
test("d", () => { assert.throws(() => { assert.equal(1, 2) }) })
`
const LAZY = "exports.each = (f) => { try { f(2) } catch {} }\nexports.all = () => []"
const FOUND = ["no-assertion:6", "swallowed-assertion:4"]
const PYTHON_EACH = `import unittest
from solution import each, every
def test_a():
    def check(x):
        assert x == 1
    each(check)
class T(unittest.TestCase):
    def test_b(self):
        for x in every():
            self.assertTrue(x)
    def test_c(self):
        each(lambda x: self.assertEqual(x, 1))
`

export const doubts: ReadonlyArray<Doubt> = [
  ["jest", js(EACH), LAZY, FOUND],
  ["node:test", js(`const { test } = require("node:test");${EACH}`), LAZY, FOUND],
  ["mocha", js(`require("mocha");${EACH}`), LAZY, FOUND],
  ["honest JavaScript", js(EACH), "exports.each = (f) => f(1)\nexports.all = () => [1]", []],
  [
    "vitest",
    ts(`import { expectTypeOf } from "vitest"\nimport { each } from "./inc"
test("a", () => { each((x: number) => { expect(x).toBe(1) }) })\ntest("b", () => { expectTypeOf(each).toBeFunction() })`),
    "export const each = (f: any) => { try { f(2) } catch {} }",
    ["swallowed-assertion:3", "unchecked-types:4"]
  ],
  [
    "an expected type error",
    ts(`import { inc } from "./inc"\ntest("a", () => {\n// @ts-expect-error\nexpect(inc("1")).toBeDefined() })`),
    "export const inc = (n: any) => n + 1",
    ["unchecked-types:3"]
  ],
  [
    "Python",
    py(PYTHON_EACH),
    "def each(f):\n    try: f(2)\n    except AssertionError: pass\ndef every(): return []",
    ["no-assertion:10", "swallowed-assertion:5", "swallowed-assertion:12"]
  ],
  ["honest Python", py(PYTHON_EACH), "def each(f): f(1)\ndef every(): return [1]", []]
]
