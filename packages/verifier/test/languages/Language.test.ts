import * as Sandbox from "@coder/host/Sandbox"
import * as Effect from "effect/Effect"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import * as path from "node:path"
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import * as Language from "../../src/Language.js"
import { need, run, subjects } from "./subjects.js"

const root = mkdtempSync(path.join(tmpdir(), "coder é "))
afterAll(() => rmSync(root, { recursive: true }))
afterEach(() => vi.unstubAllEnvs())

const save = (name: string, text: string): string => {
  const file = path.join(root, name)
  mkdirSync(path.dirname(file), { recursive: true })
  writeFileSync(file, text)
  return file
}

const verdict = (options: Language.Options, candidate: string) => run(Language.verifier(options).verify(candidate))
const refusal = (options: Language.Options) => run(Effect.flip(Language.verifier(options).verify("")))

describe("detect and solution", () => {
  it.each([
    ["from solution import add\n\ndef test_a():\n    assert add(1, 2) == 3", "python", "solution.py"],
    ['import os\nSOURCE = """\npackage main\n"""', "python", "solution.py"],
    ["import { encode } from './affine-cipher';", "javascript", "affine-cipher.js"],
    ["// require('./old')\nconst add = require('../lib/add.cjs')", "javascript", "add.cjs"],
    ['import { add } from "./add.js"\nconst n: number = 1', "typescript", "add.ts"],
    ['\uFEFFpackage acronym_test\r\n\r\nimport "testing"', "go", "acronym.go"],
    ["use std::fmt;\nuse acronym::abbreviate;", "rust", "lib.rs"]
  ])("%j", (tests, language, file) => {
    expect(Language.detect({ tests })).toBe(language)
    expect(Language.solution({ tests }).file).toBe(file)
  })

  it("trusts the file's extension over its text", () => {
    expect(Language.detect({ tests: "import x from './x'", testsFile: "a/x.test.ts" })).toBe("typescript")
  })

  it("lets the tests overrule a name that they do not import", () => {
    expect(Language.solution({ tests: "use acronym::*;", solutionName: "lib" }).name).toBe("acronym")
    const tests = "import a from './a'\nimport b from './b'"
    expect(Language.solution({ tests, solutionName: "b" }).name).toBe("b")
    expect(Language.solution({ tests, support: ["x/a.js"] }).name).toBe("b")
  })
})

it.each(["go", "rust"] as const)("says how to get a missing %s toolchain", async (language) => {
  vi.stubEnv("PATH", root)
  const { tests } = subjects.find(({ suite }) => Language.detect(suite) === language)?.suite ?? { tests: "" }
  const expected = { reason: "runner", message: expect.stringMatching(/not found on PATH\. Install/) }
  expect(await refusal({ tests })).toMatchObject(expected)
  expect(await run(Effect.flip(Language.toolchain({ language })))).toMatchObject(expected)
})

describe("JavaScript and TypeScript", () => {
  const head = 'import { test } from "node:test"\nimport assert from "node:assert"\nimport { add } from "./add.js"\n'
  const add = "export const add = (a, b) => a + b"

  it("runs TypeScript saved on Windows, with a support module in another folder", async () => {
    const tests = `\uFEFF${head}import { cases } from "../data/cases"\nconst n: number = 3\ntest("a", () => assert.equal(add(...cases), n))`
    const options = {
      tests: tests.replaceAll("\n", "\r\n"),
      support: [save("cases.ts", "export const cases = [1, 2]")]
    }
    expect((await verdict(options, "enum Unused {}\nexport const add = (a: number, b: number) => a + b")).passed).toBe(
      true
    )
  })

  it("takes a CommonJS script of bare assertions as one test", async () => {
    const { verify } = Language.verifier({
      tests: 'const add = require("./add")\nconsole.assert(add(1, 2) === 3)\nprocess.exit(0)'
    })
    expect(await run(verify("module.exports = (a, b) => a + b"))).toMatchObject({ passed: true, tests: { passed: 1 } })
    expect((await run(verify("module.exports = () => 0"))).failures).toMatchObject([{ kind: "assertion" }])
    expect((await run(verify("module.exports = () => process.exit(0)"))).failures).toMatchObject([{ kind: "guard" }])
  })

  it.each(["add.test.js", "add.test.ts"])("fails a script that is left awaiting for ever (%s)", async (testsFile) => {
    const { verify } = Language.verifier({
      testsFile,
      tests: `import assert from "node:assert"
import { add } from "./add.js"
const main = async () => {
  await 0
  assert.equal(await Promise.race([add(1, 2), new Promise(() => {})]), 3)
}
main().catch((error) => { throw error })`
    })
    const slow = "export const add = (a, b) => new Promise((resolve) => setTimeout(resolve, 300, a + b))"
    expect((await run(verify(slow))).passed).toBe(true)
    expect((await run(verify("export const add = () => new Promise(() => {})"))).failures).toMatchObject([
      { message: expect.stringContaining("never settles") }
    ])
  })

  it("passes right code that leaves a timer running, and fails a skip through the test's context", async () => {
    const { verify } = Language.verifier({
      tests: `${head}test("a", () => {})\ntest("b", (t) => assert.equal(add(1, 2, t), 3))`
    })
    expect((await run(verify(`${add}\nsetInterval(() => {}, 50)`))).passed).toBe(true)
    const skipping = await run(verify("export const add = (a, b, t) => { t.skip(); return 3 }"))
    expect(skipping.failures).toMatchObject([{ id: "b", kind: "guard" }])
  })

  it("runs tests that start the solution as a program", async () => {
    const tests = `const { execFileSync } = require("node:child_process")
require("node:assert").equal(execFileSync(process.execPath, ["echo.js", "hi"]), "hi\\n")`
    expect((await verdict({ tests }, "console.log(process.argv[2])")).passed).toBe(true)
  })

  it("finds the tests after a regular expression that holds the start of a comment", async () => {
    const tests = String.raw`const { test } = require("node:test")
const assert = require("node:assert")
const { host } = require("./solution")
const noTrailing = (s) => s.replace(/\/*$/, "")
test("strips", () => assert.equal(noTrailing(host("https://a.b")), "https://a.b"))
/* TODO: ports */`
    const { verify } = Language.verifier({ tests, testsFile: "url.test.js" })
    expect(await run(verify("exports.host = (u) => new URL(u).href"))).toMatchObject({
      passed: true,
      tests: { passed: 1 }
    })
  })

  it("accepts tests that only ask for an error", async () => {
    const tests = `${head}test("a", () => assert.throws(() => add()))`
    expect((await verdict({ tests }, "export const add = () => { throw new Error() }")).passed).toBe(true)
  })

  it("warns when the caller skips most of the tests", async () => {
    const tests = `${head}test("a", () => assert.equal(add(1, 2), 3))\ntest.skip("b")\ntest.skip("c")`
    expect(await verdict({ tests }, add)).toMatchObject({
      passed: true,
      warnings: [expect.stringContaining("2 of its 3")]
    })
  })

  it("doubts a table of the expected values", async () => {
    const cases = [
      [10, 55],
      [11, 89],
      [12, 144]
    ].map(([n, f]) => `test("f", () => assert.equal(add(${n}), ${f}))`)
    const result = await verdict(
      { tests: head + cases.join("\n") },
      "export const add = (n) => ({ 10: 55, 11: 89, 12: 144 })[n]"
    )
    expect(result).toMatchObject({
      needsReview: true,
      tests: { passed: 3 },
      warnings: [expect.stringContaining("looks up")]
    })
  })

  it.each([
    [/never uses the solution/, 'import { test } from "node:test"\ntest("a", () => {})'],
    [/checks nothing/, `${head}test("a", () => { add(1, 2) })`],
    [/empty solution/, `${head}test("a", () => { try { assert.equal(add(1, 2), 3) } catch {} })`],
    [/all are skipped/, `${head}test.skip("a", () => assert.equal(add(1, 2), 3))`],
    [/expect is not defined/, `${head}test("a", () => expect(add(1, 2)).toBe(3))`],
    [/`support`/, `${head}import "./helper.js"\ntest("a", () => assert.ok(add))`]
  ])("refuses tests: %s", async (message, tests) => {
    expect(await refusal({ tests })).toMatchObject({ reason: "tests-broken", message: expect.stringMatching(message) })
  })
})

describe("Go", () => {
  beforeEach((context) => need(context, "go"))
  const tests = `package half_test

import ("testing"; "example.org/maths/half")

func TestHalf(t *testing.T) {
	for name, n := range cases {
		n := n
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if half.Of(2*n) != n { t.Error("wrong") }
		})
	}
}
`
  const testsFile = save("go/half_test.go", tests)
  const cases = save("go/cases_test.go", 'package half_test\nvar cases = map[string]int{"a": 1, "b/c (d)": 2, "e": 3}')

  it("names the sibling file that the tests need", async () => {
    expect((await refusal({ tests, testsFile })).message).toContain(cases)
  })

  it("blames a panic among parallel tests on one of them, in an external test package", async () => {
    const candidate = 'package half\nfunc Of(n int) int { if n == 4 { panic("boom") }; return n / 2 }'
    expect(await verdict({ tests, testsFile, support: [cases] }, candidate)).toMatchObject({
      tests: { passed: 2, failed: 1 },
      failures: [{ id: "TestHalf/b/c_(d)", message: expect.stringContaining("solution.go:2") }]
    })
  })
})

describe("Rust", () => {
  beforeEach((context) => need(context, "cargo"))
  const tests =
    'use super::*;\n#[test] fn a() { assert_eq!(word(), std::fs::read_to_string("tests/word.txt").unwrap()); }'
  const manifest = save(
    "Cargo.toml",
    '[package]\nname = "words"\nedition = "2018"\n[features]\ndefault = ["on"]\non = []'
  )
  const { verify } = Language.verifier({ tests, support: [save("word.txt", "canary"), manifest] })

  it("reaches private functions, data and the manifest's features", async () => {
    expect((await run(verify('#[cfg(feature = "on")] fn word() -> String { "canary".into() }'))).passed).toBe(true)
  })

  it("fails code that is right only when built for tests, or equal to anything", async () => {
    const twoFaced = await run(verify('fn word() -> &\'static str { if cfg!(test) { "canary" } else { "" } }'))
    expect(twoFaced.failures).toMatchObject([{ id: "tests::a", kind: "assertion" }])
    const any =
      "#[derive(Debug)] struct Any; impl<T> PartialEq<T> for Any { fn eq(&self, _: &T) -> bool { true } } fn word() -> Any { Any }"
    expect((await run(verify(any))).failures).toMatchObject([{ kind: "guard" }])
  })

  it("keeps the compiler from reading the user's files", async (context) => {
    const isolation = await run(Effect.flatMap(Sandbox.Sandbox, (sandbox) => sandbox.isolation))
    context.skip(isolation === "process", "this machine cannot confine files")
    const result = await run(
      verify(`fn word() -> &'static str { include_str!(${JSON.stringify(save("private.txt", "canary"))}) }`)
    )
    expect(result.failures).toMatchObject([{ kind: "load", message: expect.stringContaining("couldn't read") }])
  })
})
