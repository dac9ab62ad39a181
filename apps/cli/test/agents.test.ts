import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { endpoint, project } from "./harness.js"

const AGENT = fileURLToPath(new URL("../../../packages/delegates/test/fixtures/acpAgent.mjs", import.meta.url))
const FIXED = "exports.add = (a, b) => a + b\n"
const files = {
  "add.js": "exports.add = (a, b) => a - b\n",
  "add.test.js": [
    'const { test } = require("node:test")',
    'const assert = require("node:assert")',
    'test("adds", () => assert.equal(require("./add.js").add(1, 2), 3))',
    'test("was always red", () => assert.fail())'
  ].join("\n")
}
const FIX = ["fix", "--verify", "node --test", "--target", "*adds", "--json"]

const call = (name: string, input: object = {}) => ({
  delta: {
    tool_calls: [{ index: 0, id: name, type: "function", function: { name, arguments: JSON.stringify(input) } }]
  }
})

it("the code agent is sent back until it has verified, and its run is one generation", async () => {
  const edit = call("edit", { path: "add.js", old_text: "a - b", new_text: "a + b" })
  const { flags, requests } = await endpoint([edit, "Done.", call("verify"), "Done."])
  const { coder, read } = project(files)
  const { code, json } = await coder([...FIX, "--agent", "--apply", ...flags])
  expect(json, json.note).toMatchObject({ passed: true, gens_spent: 1, usage: { input_tokens: 4000 } })
  expect(requests.at(-1)?.prompt).toMatch(/nothing has been verified[^]*PASS exit_code=0 command=node --test$/)
  expect(read("add.js")).toBe(FIXED)
  expect(code).toBe(0)
})

it("the code agent drafts a test into a test file, and then fixes against it beside the targets", async () => {
  const last = 'test("was always red"'
  const draft = `test("doubles", () => assert.equal(require("./add.js").add(2, 2), 4))\n${last}`
  const { flags, requests } = await endpoint([
    call("edit", { path: "add.test.js", old_text: "assert.fail()", new_text: "{}" }),
    call("edit", { path: "add.test.js", old_text: last, new_text: draft }),
    call("verify"),
    "Done.",
    call("edit", { path: "add.js", old_text: "a - b", new_text: "a + b" }),
    call("verify"),
    "Done."
  ])
  const drafting = ["--agent", "--draft-tests", "--yes", "--task-file", "-"]
  const { json } = await project(files).coder([...FIX, ...drafting, ...flags], { stdin: "add(2, 2) should be 4" })
  expect(requests[1]?.prompt).toContain("New tests may be added to it")
  expect(json, json.note).toMatchObject({ passed: true, evidence: "drafted", gens_spent: 2 })
  expect(json.red_to_green).toContainEqual(expect.stringContaining("doubles"))
})

it.each([
  ["add.js", FIXED, 0],
  ["add.test.js", 'require("node:test")("adds", () => {})', 1]
])("an ACP agent's change to %s is judged like any other", async (path, content, exit) => {
  const { coder, write, read, dir } = project(files)
  const script = JSON.stringify({ journal: `${dir}/../journal`, steps: [{ write: [path, content] }] })
  const delegate = { name: "a", type: "acp", command: process.execPath, args: [AGENT, script] }
  write("../agent.yaml", JSON.stringify({ delegates: [delegate], coder: { delegate: "a", budget: 1 } }))
  const { code, json } = await coder([...FIX, "--config", "../agent.yaml"])
  expect(json).toMatchObject({ passed: exit === 0, gens_spent: 1, candidates_tried: 1 })
  expect(read("add.js")).toBe(files["add.js"])
  expect(code).toBe(exit)
})

it("a cap on money is said not to hold an ACP agent, and only one run can overrun it", async () => {
  const { coder, write, dir } = project(files)
  const update = { sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount: 0.3, currency: "USD" } }
  const script = JSON.stringify({ journal: `${dir}/../journal`, steps: [{ update }] })
  const delegate = { name: "a", type: "acp", command: process.execPath, args: [AGENT, script] }
  write("../agent.yaml", JSON.stringify({ delegates: [delegate], coder: { delegate: "a", k: 5 } }))
  const { json, stderr } = await coder([...FIX, "--config", "../agent.yaml", "--max-cost-usd", "0.5"])
  expect(stderr.match(/cannot hold the agent a/g)).toHaveLength(1)
  expect(json).toMatchObject({ gens_spent: 2, usage: { cost_usd: 0.6 } })
})

const withAgent = (keys: object) => {
  const { coder, write, dir } = project(files)
  const script = JSON.stringify({ journal: `${dir}/../journal`, steps: [] })
  const delegate = { name: "a", type: "acp", command: process.execPath, args: [AGENT, script], ...keys }
  write("../agent.yaml", JSON.stringify({ delegates: [delegate], coder: { delegate: "a" } }))
  return (...flags: Array<string>) => coder([...FIX, "--config", "../agent.yaml", ...flags])
}

it("a cap on money stops after the first run that it cannot count", async () => {
  const { json, stderr } = await withAgent({})("--max-cost-usd", "0.01")
  expect(json).toMatchObject({ gens_spent: 1, usage: { cost_usd: null } })
  expect(stderr).toContain("cannot count what a spent")
})

it.each([
  [{ deny_kinds: ["exec"] }, "no kind of tool call"],
  [{ confirm: true }, "cannot ask before each run"]
])("a limit that would not hold is refused: %j", async (keys, message) => {
  const { code, json } = await withAgent(keys)()
  expect([code, json.error.message]).toEqual([2, expect.stringContaining(message)])
})
