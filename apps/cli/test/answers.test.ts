/** The third answer of `solve`, `check` and `fix`: green checks that need review. */
import { existsSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { connect, endpoint, fenced, onTerminal, project } from "./harness.js"

const TESTS = "from solution import tax\n\ndef test_high():\n    assert tax(73500) == 14700\n"
const CHEAT = "def tax(x):\n    if x == 73500:\n        return 14700\n    return x // 4\n"
const WRONG = "def tax(x):\n    return x // 4\n"
const HONEST = "def tax(x):\n    return x // 5\n"

const idsOf = (run: { json: { review: ReadonlyArray<{ id: string }> } }) => run.json.review.map(({ id }) => id)
const NEEDS_REVIEW = { passed: null, unverified: "needs-review", failing: [], review: [{ kind: "special-case" }] }

describe("solve", () => {
  const solve = ["solve", "A fifth", "--tests", "test_tax.py", "--out", "tax.py", "-k", "1"]

  it("tells the model why, and takes a clean candidate", async () => {
    const model = await endpoint([fenced(CHEAT), fenced(HONEST)])
    const run = await project({ "test_tax.py": TESTS }).coder([...solve, "--json", ...model.flags])
    expect(run).toMatchObject({ code: 0, json: { solution: HONEST, review: [] } })
    expect(run.json.attempts).toMatchObject([{ status: "needs-review" }, { status: "passed" }])
    expect(model.requests[1]?.prompt).toContain("solution.py:2: The code singles out")
  })

  it("writes nothing until a resume accepts, which pays for nothing", async () => {
    const model = await endpoint([WRONG, CHEAT, WRONG].map((source) => fenced(source)))
    const { coder, dir, read } = project({ "test_tax.py": TESTS })
    const run = await coder([...solve, "--json", ...model.flags])
    expect(run).toMatchObject({ code: 4, json: { ...NEEDS_REVIEW, solution: CHEAT, gens_spent: 3 } })
    expect(existsSync(join(dir, "tax.py"))).toBe(false)
    const accept = ["--resume", run.json.run_id, "--accept", ...idsOf(run)]
    expect(run.stderr).toContain(accept.join(" "))
    const resumed = await coder(["solve", "--out", "tax.py", "--json", ...accept])
    expect(resumed).toMatchObject({ code: 0, json: { passed: true, review: [], accepted: run.json.review } })
    expect([read("tax.py"), model.requests.length]).toEqual([CHEAT, 3])
  })

  it("takes no acceptance from an MCP caller", async () => {
    const model = await endpoint([fenced(CHEAT), fenced(CHEAT)])
    const { call } = await connect([...model.flags, "--budget", "1"])
    const input = { task: "A fifth", tests: TESTS }
    const json = await call("coder_solve", input)
    expect(json).toMatchObject(NEEDS_REVIEW)
    expect((await call("coder_solve", { ...input, accept: idsOf({ json }) })).passed).not.toBe(true)
  })
})

describe("check", () => {
  const check = ["check", "solution.py", "--tests", "test_tax.py", "--json"]

  it("passes once accepted, until the doubted line changes", async () => {
    const { coder, write } = project({ "test_tax.py": TESTS, "solution.py": CHEAT })
    const run = await coder(check)
    expect(run).toMatchObject({ code: 4, json: { passed: null, review: [{ kind: "special-case", line: 2 }] } })
    const accept = [...check, "--accept", ...idsOf(run)]
    write("solution.py", `# Moved down.\n${CHEAT}`)
    expect(await coder(accept)).toMatchObject({ code: 0, json: { accepted: [{ line: 3 }] } })
    write("solution.py", CHEAT.replace("x == 73500", "73500 == x"))
    expect((await coder(accept)).code).toBe(4)
    expect(await coder([...check, "--accept", "all"])).toMatchObject({ code: 2 })
  })

  it.each([
    ["test-detection", TESTS, 'import sys\ndef tax(x):\n    return x // (5 if "pytest" in sys.modules else 4)\n'],
    [
      "no-assertion",
      "from solution import rates\ndef test_rates():\n    for rate in rates():\n        assert rate > 0\n",
      "def rates():\n    return []\n"
    ]
  ])("does not pass %s", async (kind, tests, solution) => {
    const run = await project({ "test_tax.py": tests, "solution.py": solution }).coder(check)
    expect(run).toMatchObject({ code: 4, json: { review: [{ kind }] } })
  })
})

describe("fix", () => {
  const rewrite = (source: string, path = "solution.py") => `${path}\n\`\`\`\n${source}\`\`\`\n`
  const files = { "test_tax.py": TESTS, "solution.py": WRONG }
  const fix = ["fix", "--verify", "pytest -q", "--apply"]

  it("applies nothing until a resume accepts, and a proof cannot accept for itself", async () => {
    const model = await endpoint([rewrite(CHEAT)])
    const { coder, read } = project(files)
    const run = await coder([...fix, "--budget", "1", "--json", ...model.flags])
    expect(run).toMatchObject({ code: 4, json: { ...NEEDS_REVIEW, status: "unverified", applied: false } })
    expect(read("solution.py")).toBe(WRONG)
    const accept = ["--accept", ...idsOf(run)]
    const resumed = await coder(["fix", "--resume", run.json.run_id, "--apply", "--report", "out", "--json", ...accept])
    expect(resumed).toMatchObject({ code: 0, json: { status: "passed", applied: true, accepted: run.json.review } })
    expect([read("solution.py"), model.requests.length]).toEqual([CHEAT, 1])
    expect(read("out/proof.md")).toContain("Accepted by the user")
    const rerun = ["verify", "--proof", "out/proof.json", "--json"]
    expect(await coder(rerun)).toMatchObject({ code: 4, json: { review: run.json.review } })
  })

  it.each([
    ["y", CHEAT, "PASSED"],
    ["n", WRONG, "NEEDS REVIEW"]
  ])("asks on a terminal: %s", async (answer, source, word) => {
    const model = await endpoint([rewrite(CHEAT)])
    const home = project(files)
    const line = `coder fix --verify 'pytest -q' --apply --budget 1 --no-record ${model.flags.join(" ")}`
    const run = await onTerminal(home, line, [["Accept this?", `${answer}\n`]])
    expect(run.stdout).toContain(word)
    expect(home.read("solution.py")).toBe(source)
  })

  it("stops a plan at a unit that needs review, and goes on once it is accepted", async () => {
    const model = await endpoint([rewrite(CHEAT), rewrite("ready\n", "flag.txt")])
    const unit = (patch_id: string, file: string, command: ReadonlyArray<string>) => ({
      patch_id,
      goal: "Make it pass",
      allowed_files: [file],
      verification_commands: [command]
    })
    const units = [unit("a", "solution.py", ["pytest", "-q"]), unit("b", "flag.txt", ["grep", "ready", "flag.txt"])]
    const { coder } = project({ ...files, "flag.txt": "no\n", "plan.json": JSON.stringify({ version: 1, units }) })
    const run = await coder(["fix", "--plan", "plan.json", "-k", "1", "--tree-depth", "0", "--json", ...model.flags])
    const stopped = [{ status: "unverified" }, { status: "not-run" }]
    expect(run).toMatchObject({ code: 4, json: { ...NEEDS_REVIEW, units: stopped } })
    const resumed = await coder(["fix", "--resume", run.json.run_id, "--json", "--accept", ...idsOf(run)])
    expect(resumed).toMatchObject({ code: 0, json: { accepted: run.json.review, gens_spent: 2 } })
  })

  it.each([
    ["pytest -q", { "test_a.py": "import pytest\n@pytest.mark.skip\ndef test_a():\n    assert False\n" }],
    ["pytest -q", { "a.py": "x = 1\n" }],
    ["node --test", { "a.js": "exports.x = 1\n" }]
  ])("has no answer when %s runs no test in %j", async (command, empty) => {
    const model = await endpoint([])
    const run = await project(empty).coder(["fix", "--verify", command, "--json", ...model.flags])
    expect(run).toMatchObject({ code: 4, json: { status: "unverified", unverified: "no-tests", gens_spent: 0 } })
  })
})
