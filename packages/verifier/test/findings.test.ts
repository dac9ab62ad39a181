import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import { describe, expect, it } from "vitest"
import { findingsReport } from "../src/internal/reports/findings.js"
import { projects } from "../src/Runners.js"
import * as Workspace from "../src/Workspace.js"
import { check, folder, scenario } from "./workspace/project.js"

const FILES = ["src/a.py", "src/a.ts", "src/b.js", "src/lib.rs", "m.go", "my notes.md"]

const read = (output: string) => {
  const report = findingsReport()
  output.split("\n").forEach(report.line)
  return report.results({
    locate: (path) => FILES.find((file) => [file, `./${file}`, `/project/${file}`].includes(path)),
    fatal: projects.flatMap(({ commands }) => commands.fatal ?? [])
  })
}

describe("findings", () => {
  it.each([
    ["ruff", "src/a.py", [1, 6], "F401"],
    ["ruff-concise", "src/a.py", [1, 6], "F401"],
    ["mypy", "src/a.py", [3, 4, 4, 5, 6], "[return-value]"],
    ["pyright", "src/a.py", [3, 4, 5, 5, 6], "reportReturnType"],
    ["tsc", "src/a.ts", [1, 4, 5], "TS2322"],
    ["tsc-pretty", "src/a.ts", [1, 4, 5], "TS2322"],
    ["eslint", "src/b.js", [1, 2, 2], "no-var"],
    ["go-vet", "m.go", [3, 5], "self-assignment"],
    ["clippy", "src/lib.rs", [2, 3, 1, 3], "unused variable"]
  ])("reads what %s printed", (tool, file, lines, first) => {
    const found = read(Fs.readFileSync(new URL(`fixtures/findings/${tool}.txt`, import.meta.url), "utf8"))
    expect(found.map((each) => [each.file, each.line])).toEqual(lines.map((line) => [file, line]))
    expect(found[0]?.message).toContain(first)
    expect(found.filter(({ severity }) => severity === "fatal")).toEqual([])
  })

  it.each([
    'src/a.py:2: note: "f" defined here',
    "note: function defined here\n --> src/lib.rs:1:4",
    "  /project/src/a.py:3:1 - information: Type of x is int",
    'Traceback (most recent call last):\n  File "src/a.py", line 3, in f\nValueError: x',
    "src/a.py:3: in f\n    g()\nsrc/a.py:9: ValueError",
    "src/a.py:3: DeprecationWarning: old",
    "/project/src/b.js:3\nthrow x\n^\nError: x\n    at f (/project/src/b.js:3:1)\n    at /project/src/b.js:4:1",
    "panic: x\nmain.f()\n\t/project/m.go:12 +0x1d",
    "thread 'main' panicked at src/lib.rs:2:5:\nx",
    "src/a.py:3:in `f': boom (RuntimeError)",
    "elsewhere.py:1: error: x"
  ])("finds none in %j", (output) => expect(read(output)).toEqual([]))

  it.each([
    ["my notes.md:3:1 MD013 Line length\r", "error"],
    ["src/a.py:1:1: warning: unused", "warning"],
    ["src/a.py:1: error: invalid syntax  [syntax]", "fatal"],
    ["invalid-syntax: Expected an identifier\n --> src/a.py:1:5", "fatal"],
    ["src/a.ts(1,7): error TS1005: ';' expected.", "fatal"],
    ["/project/src/b.js\n  1:5  error  Parsing error: Unexpected token", "fatal"],
    ["vet: ./m.go:3:2: undefined: x", "fatal"],
    ["error[E0308]: mismatched types\n --> src/lib.rs:1:4", "fatal"]
  ])("weighs %j as %s", (output, severity) => expect(read(output)).toMatchObject([{ severity }]))

  it("keeps ids apart, and the same when lines shift", () => {
    const ids = (...lines: Array<number>) =>
      read(lines.map((line) => `src/a.py:${line}: error: f is defined on line ${line - 1}`).join("\n")).map(
        ({ id }) => id
      )
    expect(new Set(ids(2, 5)).size).toBe(2)
    expect(ids(12, 40)).toEqual(ids(2, 5))
  })

  scenario("come from all of a long output, and only when the command fails", {}, () =>
    Effect.gen(function* () {
      const script = `seq -f "a.txt:%g: ${"long ".repeat(40)}" 2000; echo gone.txt:1: x; exit $1`
      const snapshot = yield* Workspace.snapshot(folder({ "a.txt": "", "lint.sh": script }))
      const red = yield* check(snapshot, "sh", "lint.sh", "1")
      expect([red.tests, red.findings?.length]).toEqual([null, 2000])
      expect((yield* check(snapshot, "sh", "lint.sh", "0")).findings).toBeUndefined()
    })
  )
})
