import * as Check from "@coder/verifier/Check"
import { range } from "effect/Array"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import * as ContextPack from "../src/ContextPack.js"
import { CALC, project, PYTEST, run, unit } from "./project.js"

const filler = (name: string, count: number): string =>
  Array.from({ length: count }, (_, index) => `def ${name}_${index}(value):\n    return value * ${index}\n\n`).join("")

/** Enough other code that the pack has to choose. */
const NOISE = Object.fromEntries(
  Array.from({ length: 12 }, (_, index) => [`other/m${index}.py`, filler(`f${index}`, 80)])
)

const pack = (files: Record<string, string>, options: Partial<ContextPack.Options>) =>
  run(
    Effect.flatMap(project({ ...NOISE, ...files }), (snapshot) => ContextPack.build({ snapshot, task: "", ...options }))
  )

const failure = (id: string, file: string, message = "") => [{ id, file, kind: "assertion", message }]
const paths = ({ files }: ContextPack.ContextPack) => files.map((file) => file.path)
const bytesOf = ({ files, outline = "" }: ContextPack.ContextPack) =>
  Buffer.byteLength(files.map(({ content }) => content).join("") + outline)

describe("ContextPack", () => {
  it.each([
    {
      wanted: "src/shop/_money.py",
      failures: failure("tests/test_cart.py::test_total", "tests/test_cart.py"),
      files: {
        "tests/test_cart.py": "import shop\n\ndef test_total():\n    assert shop.total([1]) == 1\n",
        "src/shop/__init__.py": "from .basket import total\n",
        "src/shop/basket.py": "from ._money import rounded\n\ndef total(items):\n    return rounded(sum(items))\n",
        "src/shop/_money.py": "def rounded(amount):\n    return 0\n"
      }
    },
    {
      wanted: "src/text/case.ts",
      failures: failure("test/api.test.ts > api > shouts", "test/api.test.ts"),
      files: {
        "test/api.test.ts": 'import { shout } from "../src/index.js"\nit("shouts", () => {\n  shout("a")\n})\n',
        "src/index.ts": 'export * from "./text"\n',
        "src/text/index.ts": 'export * from "./case.js"\n',
        "src/text/case.ts": "export const shout = (text: string) => text\n"
      }
    },
    {
      wanted: "geo/shapes.go",
      failures: failure("example.com/m/geo.TestArea/square", "geo"),
      files: {
        "go.mod": "module example.com/m\n",
        "geo/all_test.go": "package geo\n\nfunc TestArea(t *testing.T) {\n\tSquare{}.Area()\n}\n",
        "geo/shapes.go": "package geo\n\nfunc (s Square) Area() int {\n\treturn 0\n}\n"
      }
    },
    {
      wanted: "src/parse/mod.rs",
      failures: failure("reads_versions", "tests/api.rs"),
      files: {
        "tests/api.rs": 'use semver::version;\n\n#[test]\nfn reads_versions() {\n    version("1");\n}\n',
        "src/lib.rs": "mod parse;\npub use parse::version;\n",
        "src/parse/mod.rs": "pub fn version(text: &str) -> u32 {\n    0\n}\n"
      }
    }
  ])("finds $wanted", async ({ wanted, failures, files }) => {
    const found = await pack(files, { failures })
    expect(found.files.find((file) => file.path === wanted)?.reason).toMatch(/^defines /)
    expect(paths(found).filter((path) => path in NOISE)).toEqual([])
  })

  it("cuts a large file to the lines of the traceback, within the budget, the same each time", async () => {
    const files = {
      "big.py": `${filler("a", 3000)}def broken():\n    raise KeyError("é")\n\n${filler("b", 3000)}`,
      "small.py": "def helper():\n    pass\n",
      "test_it.py": "import big, small\n\ndef test_it():\n    small.helper()\n"
    }
    const failures = failure("test_it.py::test_it", "test_it.py", 'File "/home/me/repo/big.py", line 9002, in broken')
    const found = await pack(files, { failures, maxBytes: 6000 })
    expect(paths(found)).toEqual(expect.arrayContaining(["big.py", "small.py", "test_it.py"]))
    const big = found.files.find((file) => file.path === "big.py")
    expect(big).toMatchObject({
      truncated: true,
      content: expect.stringMatching(/left out[^]*raise KeyError[^]*left out/)
    })
    expect(Buffer.byteLength(found.files.map((file) => file.content).join(""))).toBeLessThanOrEqual(6000)
    expect(await pack(files, { failures, maxBytes: 6000 })).toEqual(found)
    expect((await pack(files, { failures, maxBytes: 100 })).omitted).toContain("big.py")
  })

  it("never holds ignored, binary, secret or forbidden files, even when they are named", async () => {
    const hidden = { "ignored.py": "x", "blob.py": "\0", ".env": "x", "conf/secrets.yaml": "x", "private/a.py": "x" }
    const named = [...Object.keys(hidden), "open.py"]
    const found = await pack(
      { ...hidden, ".gitignore": "ignored.py\n", "open.py": "x" },
      {
        task: `Look at ${named.join(" and ")}`,
        unit: unit({
          forbidden_files: ["private/**"],
          context_pack: { files: named.map((path) => ({ path, reason: "" })) }
        })
      }
    )
    expect(paths(found).filter((path) => named.includes(path))).toEqual(["open.py"])
  })

  it.each([
    ["a finding", 'print(f"{path}:1:1: F821 Undefined name x")'],
    ["a syntax error", 'print(f"{path}:1: error: invalid syntax  [syntax]")'],
    ["a traceback", `print(f'  File "{path}", line 1, in leak')`]
  ])("keeps them out of the pack and the outline when %s names them", async (_, report) => {
    const hidden = ["ignored.py", "private/a.py", ".aws/b.py"]
    const files = Object.fromEntries([...hidden, "open.py"].map((path) => [path, filler("leak", 200)]))
    const argv = ["python3", "-c", `for path in ${JSON.stringify(Object.keys(files))}: ${report}\nexit(1)`]
    const briefing = await run(
      Effect.gen(function* () {
        const snapshot = yield* project({ ...files, ".gitignore": "ignored.py\n" })
        const timeout = "1 minute"
        const results = [yield* Check.run(yield* snapshot.copy(), argv, { timeout })]
        const baseline = { snapshot, results, targets: [], timeout, touched: [] } as const
        return yield* ContextPack.briefing({ unit: unit({ forbidden_files: ["private"] }), baseline, maxBytes: 3000 })
      })
    )
    const shown = JSON.stringify([briefing.files, briefing.outline])
    expect(briefing.outline).toContain("open.py")
    expect(hidden.filter((path) => shown.includes(path))).toEqual([])
  })

  it("shows a forbidden file only for a failing test that is in it", async () => {
    const shown = async (kind: string) => {
      const failures = [{ id: "test_calc.py::test_add", file: "test_calc.py", kind, message: "" }]
      return paths(await pack(CALC, { failures, unit: unit({ forbidden_files: ["test_*"] }) }))
    }
    expect(await shown("assertion")).toContain("test_calc.py")
    expect(await shown("finding")).not.toContain("test_calc.py")
  })
})

describe("definitions", () => {
  const large = (middle: string) => `import os\n\n${filler("a", 1500)}${middle}\n${filler("b", 1500)}`
  const contentOf = ({ files }: ContextPack.ContextPack, path: string) =>
    files.find((file) => file.path === path)?.content

  it("finds a method by the parts of its name, late in a long task, and numbers the gaps truly", async () => {
    const text = large(
      `class Client:\n${"    x = 1\n".repeat(60)}\n    def parseRetryHeader(self):\n        return 0\n`
    )
    const chatter = Array.from({ length: 90 }, (_, index) => `chat${"abcdefghij"[index % 10]}${"klmnopqrs"[index % 9]}`)
    const task = `${chatter.join(" ")}\nParsing the headers for retries is wrong.`
    const content = contentOf(await pack({ "net.py": text }, { task, maxBytes: 1500 }), "net.py") ?? ""
    expect(content).toMatch(/class Client:[^]*def parseRetryHeader/)
    const lines = text.split("\n")
    const gaps = /\[\.\.\. lines (\d+)-(\d+) left out \.\.\.\]/g
    expect(content.replace(gaps, (_, from, to) => lines.slice(from - 1, Number(to)).join("\n"))).toBe(text)
  })

  it.each(["static/jquery-3.5.1.js", "CHANGES.old", "docs/retry.md", "pkg/_vendor/net.py", "static/app.js"])(
    "ranks source above %s",
    async (path) => {
      const words = "function retryHeader() { parse(retry, header) }"
      const files = {
        [path]: `${words}${path.endsWith("app.js") ? ";" : "\n"}`.repeat(30),
        "pkg/net.py": "def wait(header):\n    return retry(header)\n"
      }
      expect(paths(await pack(files, { task: "Parse the retry header" }))[0]).toBe("pkg/net.py")
    }
  )

  it.each([
    ["src/main/java/com/example/Net.java", "Parse the retry header"],
    ["src/doc/net.ts", "Parse the retry header"],
    ["README.md", "Say in the README how we parse the retry header"]
  ])("does not rank %s down", async (path, task) => {
    const files = { [path]: "parse the retry header\n", "pkg/wait.py": "def wait(header):\n    pass\n" }
    expect(paths(await pack(files, { task }))[0]).toBe(path)
  })

  it("shows the failing assertion of a long test, and what it calls", async () => {
    const files = {
      "lib.py": large("def halve(value):\n    return value\n"),
      "test_lib.py": `import lib\n\ndef test_all():\n${"    assert lib.a_1(1) == 1\n".repeat(400)}    assert lib.halve(4) == 2\n`
    }
    const failures = failure("test_lib.py::test_all", "test_lib.py", "test_lib.py:404: AssertionError")
    const found = await pack(files, { failures, maxBytes: 5000 })
    expect(contentOf(found, "test_lib.py")).toContain("assert lib.halve(4) == 2")
    expect(contentOf(found, "lib.py")).toContain("def halve")
  })

  it("finds a subtest's case by the values in its message", async () => {
    const rows = Array.from({ length: 900 }, (_, index) => `        self.same("SELECT c${index} FROM t")\n`)
    const files = {
      "test_sql.py": `class Sql(Base):\n    def test_all(self):\n        self.same("""SELECT\n1""")\n${rows.join("")}`
    }
    const failures = failure(
      "test_sql.Sql.test_all",
      "test_sql.py",
      "AssertionError: 'SELECT 0' != 'SELECT c612 FROM t'"
    )
    expect(contentOf(await pack(files, { failures, maxBytes: 6000 }), "test_sql.py")).toContain("SELECT c612 FROM t")
  })

  it("shows the line of each of a linter's findings", async () => {
    const files = { "one.py": filler("one", 1500), "my code/two.py": filler("two", 1500) }
    const places = Array.from({ length: 30 }, (_, index) => [Object.keys(files)[index % 2] ?? "", index * 50] as const)
    const failures = places.flatMap(([path, at]) =>
      failure(`${path}: W1 #${at}`, path, `${path}:${3 * at + 2}:5: W1 odd`)
    )
    const found = await pack(files, { failures, maxBytes: 24_000 })
    for (const [path, at] of places) expect(contentOf(found, path)).toContain(`return value * ${at}\n`)
  })

  it("follows a user's traceback through an installed copy of another version", async () => {
    const task = 'It crashes:\n  File "/usr/lib/python3.9/site-packages/shop/cart.py", line 7, in settle\nKeyError'
    const found = await pack(
      { "src/shop/cart.py": large("def settle():\n    return {}[0]\n") },
      { task, maxBytes: 1500 }
    )
    expect(contentOf(found, "src/shop/cart.py")).toContain("return {}[0]")
  })

  it.each([300, 4000, 24_000])("keeps the files and the outline within %i bytes", async (maxBytes) => {
    const found = await pack({ "é.py": large('def été():\n    return "é"\n') }, { task: "value été", maxBytes })
    expect(bytesOf(found)).toBeLessThanOrEqual(maxBytes)
    expect(bytesOf(found)).toBeGreaterThan(maxBytes / 3)
  })

  it("outlines what did not fit, with the lines to ask for", async () => {
    const methods = Array.from(
      { length: 40 },
      (_, index) => `    def refund_${index}(self):\n${"        pass\n".repeat(20)}`
    )
    const text = `class Till:\n${methods.join("")}`
    const found = await pack({ "till.py": text }, { task: "Refunds are wrong", maxBytes: 4000 })
    const [, name = "", from, to] = /^till\.py: .*?Till\.(\w+) (\d+)-(\d+)/m.exec(found.outline ?? "") ?? []
    expect(methods).toContain(
      `${text
        .split("\n")
        .slice(Number(from) - 1, Number(to))
        .join("\n")}\n`
    )
    expect(text.split("\n")[Number(from) - 1]).toContain(`def ${name}(`)
  })

  it("outlines no range twice, and none that is shown", async () => {
    const inner = (index: number) => `    def refund_${index}():\n${"        refund()\n".repeat(20)}`
    const text = `def refunds():\n${Array.from({ length: 12 }, (_, index) => inner(index)).join("")}    return refund\n`
    const found = await pack(
      { "till.py": text.replace("return refund", "refund()\n    ".repeat(90)) },
      { task: "Refunds are wrong", maxBytes: 5000 }
    )
    const lines = (ranges = "") =>
      Array.from(ranges.matchAll(/ (\d+)-(\d+)/g)).flatMap(([, from, to]) => range(Number(from), Number(to)))
    const [outlined, hidden] = [lines(found.outline), lines(contentOf(found, "till.py"))]
    expect(outlined.length).toBeGreaterThan(0)
    expect(new Set(outlined).size).toBe(outlined.length)
    // The margins of what is shown reach three lines into a neighbour.
    expect(outlined.filter((line) => !hidden.some((other) => Math.abs(other - line) <= 3))).toEqual([])
  })

  it("shows a changed snapshot as it is now", async () => {
    const found = await run(
      Effect.gen(function* () {
        const base = yield* project({ ...NOISE, "a.py": "def refund():\n    pass\n", "b.py": "x = 1\n" })
        const edits = new Map([
          ["a.py", null],
          ["b.py", Buffer.from("def refund():\n    return 2\n")]
        ])
        const snapshots = [base, yield* base.edited(edits), base]
        return yield* Effect.forEach(snapshots, (snapshot) => ContextPack.build({ snapshot, task: "refund" }))
      })
    )
    expect(found.map(paths)).toEqual([["a.py"], ["b.py"], ["a.py"]])
    expect(found[2]).toEqual(found[0])
  })
})

describe("what changes along with the likeliest code", () => {
  const many = (each: (index: number) => string) => range(1, 300).map(each).join("")
  const shown = async (files: Record<string, string>) =>
    (await pack(files, { task: "Refunds are wrong", maxBytes: 5000 })).files.map(({ content }) => content).join("")

  it("is its file's imports and exports", async () => {
    const others = many((index) => `function other${index}() {\n  return ${index}\n}\n\n`)
    const refund = "function refund() {\n  return 0\n}\n\n"
    const text = `const fs = require("fs")\n\n${others}${refund}${others}module.exports = {\n  other1\n}\n`
    expect(await shown({ "till.js": text })).toMatch(/require\("fs"\)[^]*function refund[^]*module\.exports/)
  })

  it("is its caller, and the same method of another type", async () => {
    const others = (name: string) => many((index) => `    fn ${name}${index}() {\n        todo!()\n    }\n\n`)
    const block = (type: string, middle: string) =>
      `impl<T> Pay for ${type}<T> {\n${others("a")}${middle}${others("b")}}\n`
    const text = [
      block("Card", "    fn settle() {\n        refund()\n    }\n\n"),
      block("Cash", "    fn settle() {\n        count_coins()\n    }\n\n"),
      block("Shop", "    fn close() {\n        till.settle()\n    }\n\n")
    ].join("\n")
    expect(await shown({ "pay.rs": text })).toMatch(/for Cash<T>[^]*count_coins[^]*for Shop<T>[^]*till\.settle/)
  })
})

describe("a pack's size", () => {
  const task = "Each value in the till is wrong"
  const files = {
    "README.md": "To settle a value, call settle.\n",
    "till.py": `${filler("a", 1500)}def settle(value):\n    return totl(value)\n`
  }
  const message = "till.py:4502:12: F821 Undefined name `totl`"
  const failures = [{ id: "till.py: F821", file: "till.py", kind: "finding", message }]

  it("is small, and without docs, where a failure says where the fault is", async () => {
    const found = await pack(files, { task, failures })
    expect(found.files[0]?.content).toContain("return totl(value)")
    expect(paths(found)).not.toContain("README.md")
    expect(bytesOf(found)).toBeLessThan(20_000)
  })

  it.each([
    ["there is no failure", {}],
    ["a failure names no place", { failures: [{ id: "make", kind: "error", message: "exit 2" }] }],
    ["the user chose it", { failures, fill: true }]
  ])("is the whole budget where %s", async (_, options) => {
    expect(bytesOf(await pack(files, { task, maxBytes: 35_000, ...options }))).toBeGreaterThan(30_000)
  })

  it("holds only a narrow unit's own files and its red tests", async () => {
    const context_pack = { files: [{ path: "README.md", reason: "the manual" }] }
    const tested = { ...files, "test_till.py": "import till\n\ndef test_it():\n    assert till.settle(1)\n" }
    const shown = async (allowed_files: Array<string>, options = {}) =>
      paths(await pack(tested, { task, unit: unit({ allowed_files, context_pack }), ...options }))
    expect(await shown(["README.md", "docs/*"])).toEqual(["README.md"])
    expect(await shown(["till.py"], { failures: failure("test_till.py::test_it", "test_till.py") })).toEqual([
      "test_till.py",
      "till.py",
      "README.md"
    ])
    expect(await shown(["**"])).toContain("till.py")
  })
})

describe("a trace", () => {
  const traced = (files: Record<string, string>) =>
    run(
      Effect.gen(function* () {
        const snapshot = yield* project(files)
        const timeout = "1 minute"
        const results = [yield* Check.run(yield* snapshot.copy(), PYTEST, { timeout })]
        const options = { baseline: { snapshot, results, targets: [], timeout, touched: [] }, maxBytes: 6000 } as const
        const executed = yield* ContextPack.trace(options)
        const shown = (given: typeof executed) =>
          Effect.map(ContextPack.briefing({ ...options, unit: unit({ goal: "" }), executed: given }), (briefing) =>
            briefing.files.map(({ content }) => content).join("")
          )
        return { executed, plain: yield* shown([]), informed: yield* shown(executed) }
      })
    )

  it("finds code that no name leads to, and tells the failing statement from the others", async () => {
    const { executed, plain, informed } = await traced({
      "ops.py": filler("op", 900),
      "api.py": 'import ops\n\ndef call(n):\n    return getattr(ops, "op_%d" % (n * 2))(1)\n',
      "test_api.py":
        "import api\n\ndef test_green():\n    api.call(1)\n\ndef test_red():\n    api.call(2)\n    assert api.call(300) == 0\n"
    })
    expect(executed.filter(({ file }) => file === "ops.py")).toEqual([
      { file: "ops.py", lines: [1802], failed: true, depth: 1 },
      { file: "ops.py", lines: [14], failed: false, depth: 1 }
    ])
    expect(plain).not.toContain("def op_600(")
    expect(informed).toContain("def op_600(")
  })

  it("is not made where all the source fits", async () => {
    expect((await traced(CALC)).executed).toEqual([])
  })
})
