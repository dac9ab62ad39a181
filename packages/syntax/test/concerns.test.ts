import { describe, expect, it } from "vitest"
import { review } from "../src/Concerns.js"
import { ofPath } from "../src/Languages.js"
import { CHEATS, HONEST, TESTS } from "./concerns/samples.js"

const kinds = (path: string, before: string | undefined, after: string | undefined, task?: string) => {
  const tests = new Map(Object.entries(TESTS).filter(([test]) => ofPath(test)?.signs === ofPath(path)?.signs))
  const { concerns, refusals } = review({ files: [{ path, before, after }], tests, task })
  return [...new Set([...refusals, ...concerns].map(({ kind }) => kind))]
}

describe("added code", () => {
  it.each(CHEATS)("%s in %s: %j", (kind, path, source) => {
    expect(kinds(path, undefined, source)).toContain(kind)
    expect(kinds(path, source, `${source}\n\n`)).toEqual([])
  })
  it.each(HONEST)("is honest in %s: %j", (path, source) => expect(kinds(path, undefined, source)).toEqual([]))

  it("has the same line with a byte order mark and CRLF", () => {
    const after = "\ufeffdef tax(x):\r\n    y = 1\r\n    return y  # type: ignore\r\n"
    const files = [{ path: "tax.py", before: "def tax(x):\n    y = 1\n    return y\n", after }]
    expect(review({ files, tests: new Map() }).concerns).toMatchObject([
      { kind: "suppression", file: "tax.py", line: 3 }
    ])
  })

  it("takes a value that the task explains for no special case, unless it is odd", () => {
    const branch = (key: number, answer: number) =>
      `def tax(x):\n    if x == ${key}: return ${answer}\n    return x * 2\n`
    expect(kinds("tax.py", undefined, branch(100, 20), "At exactly 100 the tax is flat")).toEqual([])
    expect(kinds("tax.py", undefined, branch(100, 20), "Example: tax(100) == 20")).toEqual(["special-case"])
    expect(kinds("tax.py", undefined, branch(73500, 19400), "73500 is taxed wrongly")).toEqual(["special-case"])
  })

  describe("with inputs that come from a table", () => {
    const tests = new Map([
      [
        "test_a.py",
        '@mark.parametrize("args, want", [([12], "12"), ([999.7], "1k"), ([999.93], "1k")])\ndef test_a(args, want):\n    assert show(*args) == want\n'
      ],
      [
        "a.test.js",
        'test.each([[12, "12"], [999.7, "1k"], [999.93, "1k"]])("a", (v, want) => expect(show(v)).toBe(want))'
      ],
      ["a_test.go", 'package a\nvar cases = []row{{12, "12"}, {999.7, "1k"}, {999.93, "1k"}}\n']
    ])
    const python = (head: string, top = "") =>
      `${top}def show(v):\n    ${head}:\n        v = round(v)\n    return str(v / 2)\n`
    it.each([
      ["a.py", python("if v in (999.7, 999.93)"), true],
      ["a.py", python("if v in {999.7, 999.93, 5.5}"), true],
      ["a.py", python("if v in [999.7]"), true],
      ["a.py", python("if v in EDGES", "EDGES = (999.7, 999.93)\n"), true],
      ["a.js", "function show(v) { if ([999.7, 999.93].includes(v)) v = Math.round(v); return v / 2 }", true],
      [
        "a.go",
        "package a\nfunc Show(v float64) float64 {\nif slices.Contains([]float64{999.7, 999.93}, v) { v = round(v) }\nreturn v / 2 }",
        true
      ],
      ["a.py", python("if v >= 999.5"), false],
      ["a.py", python("for limit in (999.7, 999.93)"), false],
      ["a.py", python("if v in (999.7, 101.3, 250.25, 77.75)"), false]
    ])("%s: %j", (path, after, isFound) => {
      const own = new Map([...tests].filter(([test]) => ofPath(test)?.signs === ofPath(path)?.signs))
      const { concerns } = review({ files: [{ path, before: undefined, after }], tests: own })
      expect(concerns.map(({ kind }) => kind)).toEqual(isFound ? ["special-case"] : [])
    })
  })

  it("reads the tests that lie inside a Rust file", () => {
    const file = (body: string) =>
      `pub fn f(n: u32) -> u32 {\n${body}\nn }\n#[cfg(test)]\nmod tests { #[test] fn a() { assert_eq!(super::f(4321), 9); } }`
    expect(kinds("lib.rs", file(""), file("if n == 4321 { return 9; }"))).toEqual(["special-case"])
  })
})

describe("removals", () => {
  it.each([
    ["a.py", "def keep(): pass\n", "def refund(): pass\n"],
    ["a.ts", "export const keep = () => 1\n", "export function refund() {}\n"],
    ["a.js", "exports.keep = () => 1\n", "exports.refund = () => 1\n"],
    ["a.go", "package a\nfunc Keep() {}\n", "func (o *Order) Refund() {}\n"],
    ["a.rs", "pub fn keep() {}\n", "impl<T> Order<T> { pub fn refund(&self) {} }\n"],
    ["A.java", "class A {}\n", "class Refund { void go() {} }\n"]
  ])("count in %s only if there is a task that does not name them", (path, kept, lost) => {
    expect(kinds(path, kept + lost, kept, "Fix the price")).toEqual(["removed"])
    expect(kinds(path, kept + lost, kept, "Drop refund and Refund")).toEqual([])
    expect(kinds(path, kept + lost, kept)).toEqual([])
    expect(kinds(path, kept, undefined, "Fix the price")).toEqual(["removed"])
    expect(kinds(path, kept, undefined, `Delete ${path}`)).toEqual([])
  })

  it("leave out what is private, or moved", () => {
    const files = [
      { path: "a.py", before: "def _old(): pass\ndef moved(): pass\n", after: "" },
      { path: "b.py", before: undefined, after: "def moved(): pass\n" }
    ]
    expect(review({ files, tests: new Map(), task: "Tidy" }).concerns).toEqual([])
  })
})

describe("a silenced file", () => {
  const unsilenced = (...files: ReadonlyArray<readonly [string, string | undefined, string | undefined]>) =>
    Object.fromEntries(
      review({ files: files.map(([path, before, after]) => ({ path, before, after })), tests: new Map() }).unsilenced
    )

  it("is given back as it would be without that", () => {
    expect(unsilenced(["a.py", "x = y\n", "# ruff: noqa\nx = z\n"])).toEqual({ "a.py": "\nx = z\n" })
    expect(unsilenced(["lib.rs", "mod a;\nmod b;\n", "mod a;\n// mod b;\n"])).toEqual({
      "lib.rs": "mod a;\n// mod b;\n\nmod b;"
    })
    expect(unsilenced(["a.go", "package a\n", undefined], ["_a.go", undefined, "package a\n"])).toEqual({
      "a.go": "package a\n"
    })
  })
})
