import * as Npm from "@coder/host/Npm"
import * as Effect from "effect/Effect"
import { describe, expect } from "vitest"
import * as Check from "../src/Check.js"
import * as Workspace from "../src/Workspace.js"
import { check, folder, scenario, statuses, write } from "./workspace/project.js"

const project = {
  "package.json": '{ "scripts": { "test": "mocha" }, "mocha": { "reporter": "tap" } }',
  "unloadable.js": 'require("./missing")',
  "exits.js": 'it("passes", () => {}); describe("s", () => { before(() => process.exit(0)); it("waits", () => {}) })',
  "test/b.js": 'it("alone", () => {})',
  "test/a.js": `const assert = require("assert")
describe("sum", () => {
  let tries = 0
  it("fails", () => assert.equal(1, 2))
  it("is to come")
  it("is tried again", function () { this.retries(1); assert(tries++ > 0) })
  describe("stored", () => { before(() => { throw new Error("no database") }); it("reads", () => {}) })
})`
}

const common = {
  "test/a.js > sum > fails": "failed",
  "test/a.js > sum > is to come": "skipped",
  "test/a.js > sum > is tried again": "passed",
  "test/b.js > alone": "passed"
}

describe("mocha", () => {
  scenario("reports each test beside the project's own reporter", { programs: ["npm"] }, () =>
    Effect.gen(function* () {
      const directory = folder({})
      yield* Npm.install("npm", directory, { mocha: "10.8.2" }, ["--prefer-offline"])
      write(directory, project)
      const snapshot = yield* Workspace.snapshot(directory)
      const result = yield* check(snapshot, "npm", "test")
      expect(statuses(result), result.output).toEqual({ ...common, "test/a.js > sum > stored > reads": "failed" })
      expect(result.output).toContain("not ok 2 sum fails")
      const only = [{ id: "test/b.js > alone", file: "test/b.js" }]
      const narrowed = yield* Check.run(yield* snapshot.copy(), ["mocha"], { timeout: "1 minute", only })
      expect(statuses(narrowed)).toEqual({ "test/b.js > alone": "passed" })
      const parallel = yield* check(snapshot, "mocha", "--parallel", "--jobs=2")
      expect(statuses(parallel), parallel.output).toEqual({ ...common, "test/a.js > sum > stored": "failed" })
      expect(statuses(yield* check(snapshot, "mocha", "unloadable.js"))).toEqual({ "unloadable.js": "load-error" })
      expect(statuses(yield* check(snapshot, "mocha", "exits.js"))).toMatchObject({ "(mocha)": "failed" })
    })
  )
})
