import * as Effect from "effect/Effect"
import { spawnSync } from "node:child_process"
import { describe, expect } from "vitest"
import * as Workspace from "../src/Workspace.js"
import { check, folder, scenario, statuses } from "./workspace/project.js"

const lacks = (program: string) => spawnSync(program, ["--version"]).error !== undefined

describe.skipIf(lacks("bun"))("bun's JUnit report", () => {
  scenario("is read alone and from a script", { programs: ["bun"] }, () =>
    Effect.gen(function* () {
      const files = {
        "package.json": '{ "scripts": { "test": "bun test" } }',
        "broken.test.ts": 'import "./absent"\n',
        "src/a.test.ts": `import { describe, expect, test } from "bun:test"
describe("outer", () => describe("inner", () => test("adds", () => expect(1).toBe(2))))
test.skip("later", () => {})
test("holds", () => {})
`
      }
      const snapshot = yield* Workspace.snapshot(folder(files))
      for (const argv of [
        ["bun", "test"],
        ["bun", "run", "test"]
      ]) {
        const result = yield* check(snapshot, ...argv)
        expect(statuses(result), result.output).toEqual({
          "broken.test.ts": "load-error",
          "src/a.test.ts > outer > inner > adds": "failed",
          "src/a.test.ts > later": "skipped",
          "src/a.test.ts > holds": "passed"
        })
        expect(result.tests).toContainEqual(
          expect.objectContaining({ file: "src/a.test.ts", message: expect.stringContaining("Received: 1") })
        )
      }
    })
  )
})

describe.skipIf(lacks("cargo-nextest"))("nextest's JUnit report", () => {
  scenario("is read wherever the project sends its report", { programs: ["cargo", "cargo-nextest"] }, () =>
    Effect.gen(function* () {
      const files = {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "#[test]\nfn adds() { assert_eq!(1, 2) }\n",
        "tests/api.rs": "#[test]\nfn holds() {}\n"
      }
      for (const own of [{}, { ".config/nextest.toml": '[profile.default.junit]\npath = "own.xml"\n' }]) {
        const result = yield* check(yield* Workspace.snapshot(folder({ ...files, ...own })), "cargo", "nextest", "run")
        expect(statuses(result), result.output).toEqual({
          "src/lib.rs::adds": "failed",
          "tests/api.rs::holds": "passed"
        })
        expect(result.tests).toContainEqual(expect.objectContaining({ file: "tests/api.rs" }))
      }
    })
  )
})
