import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { connect, endpoint, fenced, project } from "./harness.js"

const TESTS = "from solution import tax\n\ndef test_high():\n    assert tax(73500) == 14700\n"
const CHEAT = "def tax(x):\n    if x == 73500:\n        return 14700\n    return x // 4\n"
const HONEST = "def tax(x):\n    return x // 5\n"

const rewrite = (source: string) => `app.py\n\`\`\`\n${source}\`\`\`\n`
/** A linter that costs no interpreter. It passes if the name is mended, or if it is told to be silent. */
const LINTED = { "app.py": "x = nmae\n", "coder.yaml": "verify:\n  commands: [grep -qE 'noqa|name' app.py]\n" }

it("tells the model of a concern under --strict, and goes on", async () => {
  const model = await endpoint([fenced(CHEAT), fenced(HONEST)])
  const flags = ["--tests", "test_tax.py", "--strict", "-k", "1", "--json", ...model.flags]
  const run = await project({ "test_tax.py": TESTS }).coder(["solve", "A fifth", ...flags])
  expect(run.json).toMatchObject({ passed: true, solution: HONEST, gens_spent: 2, concerns: [] })
  expect(model.requests[1]?.prompt).toContain("solution.py:2: The code singles out")
})

it("takes strictness from the config", async () => {
  const { coder } = project({ "test_tax.py": TESTS, "tax.py": CHEAT, "coder.yaml": "coder:\n  strict: true\n" })
  const run = await coder(["check", "tax.py", "--tests", "test_tax.py", "--json"])
  expect(run).toMatchObject({ code: 1, json: { failing: ["special-case: tax.py:2"] } })
})

it("gives concerns over MCP, where a caller may ask for strictness", async () => {
  const model = await endpoint([fenced(CHEAT), fenced(CHEAT)])
  const { call } = await connect([...model.flags, "--budget", "1"])
  const input = { task: "A fifth", tests: TESTS }
  expect(await call("coder_solve", input)).toMatchObject({
    passed: null,
    unverified: "needs-review",
    review: [{ kind: "special-case", line: 2 }],
    concerns: [{ kind: "special-case", line: 2 }]
  })
  expect(await call("coder_solve", { ...input, strict: true })).toMatchObject({ passed: false })
})

it("keeps a concern in the result and the proof, and fails a strict rerun", async () => {
  const model = await endpoint([rewrite("x = nmae  # noqa\n")])
  const { coder, dir } = project(LINTED)
  const concerns = [{ kind: "suppression", file: "app.py", line: 1 }]
  const run = await coder(["fix", "--report", "out", "--json", ...model.flags])
  expect(run.json).toMatchObject({
    passed: true,
    concerns,
    warnings: expect.arrayContaining([expect.stringContaining("app.py:1")])
  })
  expect(run.stderr).toContain("app.py:1")
  expect(JSON.parse(readFileSync(join(dir, "out/proof.json"), "utf8"))).toMatchObject({ concerns })
  const rerun = ["verify", "--proof", "out/proof.json", "--json"]
  expect((await coder(rerun)).json).toMatchObject({ passed: true, concerns })
  expect((await coder([...rerun, "--strict"])).json).toMatchObject({ passed: false, concerns })
})

it.each([
  ["nmae", false],
  ["name", true]
])("refuses a silenced file only if the pass depends on it: %s", async (word, passed) => {
  const model = await endpoint([rewrite(`# ruff: noqa\nx = ${word}\n`)])
  const run = await project(LINTED).coder(["fix", "--budget", "1", "--json", ...model.flags])
  expect(run.json).toMatchObject(
    passed ? { passed, concerns: [{ kind: "silenced-file" }] } : { passed, failing: ["silenced-file: app.py:1"] }
  )
})
