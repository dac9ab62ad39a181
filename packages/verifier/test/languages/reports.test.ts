import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import * as path from "node:path"
import { text } from "node:stream/consumers"
import { pathToFileURL } from "node:url"
import { expect, it, onTestFinished } from "vitest"
import { asset } from "../../src/assets.js"
import type { TestResult } from "../../src/Check.js"
import type { ReportStream } from "../../src/internal/reports/result.js"
import { goReport } from "../../src/languages/go/testJson.js"
import { readJest, readNodeTest } from "../../src/languages/javascript/project/reports.js"
import { cargoReport, harnessArguments, harnessEnvironment } from "../../src/languages/rust/testJson.js"
import { need } from "./subjects.js"

/** It must not block: a cold compiler can outlast the minute that vitest waits for a worker. */
const runIn = async (files: Record<string, string>, [program = "", ...args]: ReadonlyArray<string>) => {
  const root = realpathSync(mkdtempSync(path.join(tmpdir(), "coder-")))
  onTestFinished(() => rmSync(root, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(root, name)), { recursive: true })
    writeFileSync(path.join(root, name), content)
  }
  const child = spawn(program, args, { cwd: root, env: { ...process.env, ...harnessEnvironment } })
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")])
  return { root, stdout, stderr, status: child.exitCode }
}

const read = (report: ReportStream, output: { stdout: string; stderr: string }) => {
  for (const stream of ["stderr", "stdout"] as const)
    for (const line of output[stream].split("\n")) report.line(line, stream)
  return report.results()
}

const statuses = (results: ReadonlyArray<TestResult> | null) =>
  Object.fromEntries((results ?? []).map(({ id, status }) => [id, status]))

it("reads node:test across files", async () => {
  const files = {
    "a.test.mjs": `import { describe, it } from "node:test"
describe("s", () => { it("x", () => {}); it("x", () => { throw new Error() }); it.todo("y") })`,
    "b.test.mjs": 'import "./absent.js"'
  }
  const { root, stdout } = await runIn(files, [
    process.execPath,
    "--test",
    `--test-reporter=${pathToFileURL(asset("node/node-test-reporter.mjs")).href}`
  ])
  expect(statuses(readNodeTest({ text: (extension) => (extension ? "" : stdout), seenAt: root }))).toEqual({
    "a.test.mjs > s > x": "passed",
    "a.test.mjs > s > x #2": "failed",
    "a.test.mjs > s > y": "skipped",
    "b.test.mjs": "load-error"
  })
})

it("reads the JSON of jest and vitest, and nothing else", async () => {
  const files = {
    "a.test.js": 'describe("s", () => { it("x", () => expect(1).toBe(2)); it.skip("y") })',
    "b.test.js": "= ("
  }
  const vitest = path.resolve("node_modules/vitest/vitest.mjs")
  const { root, stdout } = await runIn(files, [process.execPath, vitest, "run", "--globals", "--reporter=json"])
  expect(statuses(readJest(stdout, root))).toEqual({
    "a.test.js > s > x": "failed",
    "a.test.js > s > y": "skipped",
    "b.test.js": "load-error"
  })
  expect(readJest("3 passed", root)).toBeNull()
})

it("reads go test across packages", async (context) => {
  need(context, "go")
  const test = (name: string, body: string) => `package ${name}\nimport "testing"\nfunc TestA(t *testing.T) { ${body} }`
  const files = {
    "go.mod": "module m\ngo 1.20",
    "a/a_test.go": test("a", 't.Run("x", func(*testing.T) {}); t.Run("y", func(*testing.T) { panic("boom") })'),
    "b/b_test.go": test("b", "absent()")
  }
  const results = read(goReport({ module: "m" }), await runIn(files, ["go", "test", "-vet=off", "-json", "./..."]))
  expect(results.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { id: "m/a.TestA/x", status: "passed", file: "a" },
    { id: "m/a.TestA/y", status: "failed", message: expect.stringContaining("boom") },
    { id: "m/b", status: "load-error", file: "b", message: expect.stringContaining("undefined: absent") }
  ])
})

it("reads cargo test across targets", async (context) => {
  need(context, "cargo")
  const files = {
    "Cargo.toml": '[package]\nname = "r"\nversion = "0.1.0"\nedition = "2021"',
    "src/lib.rs": "/// ```\n/// r::f();\n/// ```\npub fn f() {}\n#[test] fn a() {}",
    "tests/api.rs": "#[test] fn a() { panic!() }"
  }
  const output = await runIn(files, [
    "cargo",
    "test",
    "--no-fail-fast",
    "--message-format=json",
    "--",
    ...harnessArguments
  ])
  expect(statuses(read(cargoReport(output.root), output))).toEqual({
    "src/lib.rs::a": "passed",
    "tests/api.rs::a": "failed",
    "src/lib.rs::f (doc)": "passed"
  })
})

it("gives a Go panic to the test that failed, though a parallel one was named in between", () => {
  const report = goReport()
  const send = (Action: string, Test: string, Output?: string) =>
    report.line(JSON.stringify({ Action, Test, Output }), "stdout")
  for (const name of ["TestHalf", "TestHalf/a", "TestHalf/b"]) send("run", name)
  send("pause", "TestHalf/a")
  for (const name of ["TestHalf/b", "TestHalf"]) {
    send("output", name, `--- FAIL: ${name} (0.00s)\n`)
    send("fail", name)
  }
  send("cont", "TestHalf/a")
  for (const line of ["=== CONT  TestHalf/a", "panic: boom [recovered, repanicked]", "\tsolution.go:2"])
    send("output", "TestHalf/a", `${line}\n`)

  expect(report.results()).toMatchObject([
    { id: "TestHalf/a", message: "It did not finish." },
    { id: "TestHalf/b", message: expect.stringMatching(/^panic: boom.*solution\.go:2$/s) }
  ])
})
