import { chmodSync, existsSync, statSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it, vi } from "vitest"
import { ONE_OF_THREE, returning, RIGHT, SOLVE, TESTS, TWO_OF_THREE } from "./add.js"
import { endpoint, fenced, finish, PATIENCE, project } from "./harness.js"

const add = (more = {}) => project({ "test_add.py": TESTS, ...more })
const wrong = (count: number) => Array.from({ length: count }, (_, index) => fenced(returning(`${index + 7}`)))

it("gives the contract's result for add(a, b)", async () => {
  const model = await endpoint([fenced(RIGHT)])
  const tests = "from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
  const run = await project({ "test_add.py": tests }).coder([...SOLVE, ...model.flags, "--json"])
  expect(run.json).toEqual({
    passed: true,
    rung: "greedy",
    gens_spent: 1,
    candidates_tried: 1,
    note: "solved 1-shot",
    failing: [],
    solution: RIGHT,
    version: 1,
    tests: { passed: 1, failed: 0, skipped: 0 },
    holdout: null,
    usage: { input_tokens: 1000, output_tokens: 20, cost_usd: null },
    isolation: expect.stringMatching(/^(namespaces|landlock|seatbelt|process)$/),
    attempts: [{ id: 1, rung: "greedy", parent: null, delegate: "m", status: "passed", failing: [] }],
    elapsed_ms: expect.any(Number),
    failures: [],
    warnings: [],
    concerns: [],
    review: [],
    accepted: [],
    by_delegate: [{ delegate: "m", gens_spent: 1, usage: run.json.usage }],
    evidence: "given",
    drafted_tests: null,
    run_id: expect.stringMatching(/^[\da-f]{8}$/)
  })
  expect(run.code).toBe(0)
  expect(model.requests[0]?.prompt).toContain("assert add(2, 3) == 5")
})

it("prints only the solution on stdout, and plain lines on a piped stderr", async () => {
  const model = await endpoint([fenced(ONE_OF_THREE), fenced(RIGHT)])
  const run = await add().coder([...SOLVE, ...model.flags])
  expect(run.stdout).toBe(RIGHT)
  expect(run.stderr).toContain("#1 greedy (m): failed, 1/3 tests passed; test_small: -1 == 5\n")
  expect(run.stderr).toContain("PASSED: solved by best-of-3")
  expect(run.stderr).not.toContain("\x1b")
  expect(model.requests[1]?.temperature).toBeGreaterThan(model.requests[0]?.temperature ?? NaN)
})

describe("the later rungs", () => {
  it("a repair is shown the best attempt, with actual and expected values", async () => {
    const model = await endpoint([ONE_OF_THREE, TWO_OF_THREE, "def add(a, b", RIGHT].map((code) => fenced(code)))
    const run = await add().coder([...SOLVE, ...model.flags, "--json"])
    expect(run.json).toMatchObject({ rung: "tree-search", note: "solved by refine@1", gens_spent: 4 })
    expect(run.json.attempts[3].parent).toBe(2)
    expect(model.requests[3]?.prompt).toContain("abs(a + b)")
    expect(model.requests[3]?.prompt).toContain("3 == -3")
  })

  it("fusion runs last, with what the budget has left", async () => {
    const [cheap, rich] = await Promise.all([endpoint(wrong(5)), endpoint([fenced(RIGHT)])])
    const config = `delegates:
  - { name: cheap, type: openai, url: "${cheap.url}", model: m }
  - { name: rich, type: openai, url: "${rich.url}", model: m, price: { input: 1, output: 100 } }
coder: { delegate: cheap, fusion_delegate: rich }
`
    const run = await add({ "c.yaml": config }).coder([...SOLVE, "--config", "c.yaml", "--json"])
    expect(run.json).toMatchObject({ rung: "fusion", note: "solved by fusion (k=1)", usage: { cost_usd: 0.003 } })
    expect(rich.requests[0]?.prompt).toContain("return 7")
  })

  it("the adaptive strategy repairs at once and uses the whole budget", async () => {
    const model = await endpoint([fenced(TWO_OF_THREE), ...wrong(5)])
    const run = await add().coder([...SOLVE, ...model.flags, "--strategy", "adaptive", "--json"])
    expect(run.json.gens_spent).toBe(6)
    expect(run.json.attempts[1]).toMatchObject({ rung: "tree-search", parent: 1 })
  })
})

describe("exit codes", () => {
  it("1: the best partial is returned with its failing cases, and --out is left alone", async () => {
    const model = await endpoint([fenced(ONE_OF_THREE), fenced(TWO_OF_THREE), ""])
    const home = add({ "add.py": "mine" })
    const run = await home.coder([...SOLVE, ...model.flags, "--budget", "3", "--out", "add.py", "--json"])
    expect(run.json).toMatchObject({
      passed: false,
      rung: "best-partial",
      solution: TWO_OF_THREE,
      failing: ["test_add.py::test_negative"],
      gens_spent: 3,
      candidates_tried: 2
    })
    expect([run.code, home.read("add.py")]).toEqual([1, "mine"])
  })

  it("2: broken tests spend nothing", async () => {
    const model = await endpoint([fenced(RIGHT)])
    const run = await add({ "test_add.py": `import no_such_package\n${TESTS}` }).coder([
      ...SOLVE,
      ...model.flags,
      "--json"
    ])
    expect(run.json).toMatchObject({ gens_spent: 0, error: { kind: "tests-broken" } })
    expect([run.code, model.requests]).toEqual([2, []])
  })

  it("3: a rejected key stops the search, beside the best partial", async () => {
    const model = await endpoint([fenced(TWO_OF_THREE), { status: 401, message: "bad key sk-hush-hush" }])
    const run = await add().coder([...SOLVE, ...model.flags, "--api-key-env", "KEY", "--json"], {
      env: { KEY: "sk-hush-hush" }
    })
    expect(run.json).toMatchObject({ gens_spent: 2, solution: TWO_OF_THREE, error: { kind: "delegate" } })
    expect(run.code).toBe(3)
    expect(run.stdout + run.stderr).not.toContain("sk-hush-hush")
  })

  it.runIf(existsSync("/dev/full"))("3: a pass that cannot be written is still printed", async () => {
    const model = await endpoint([fenced(RIGHT)])
    const run = await add().coder([...SOLVE, ...model.flags, "--out", "/dev/full"])
    expect([run.code, run.stdout]).toEqual([3, RIGHT])
    expect(run.stderr).toContain("cannot write /dev/full")
  })

  it("4: with no tests there is one unverified generation, which is not written", async () => {
    const model = await endpoint([fenced(RIGHT)])
    const home = project()
    const run = await home.coder(["solve", "add", ...model.flags, "--out", "add.py", "--json"])
    expect(run.json).toMatchObject({
      passed: null,
      gens_spent: 1,
      solution: RIGHT,
      note: expect.stringContaining("no tests")
    })
    expect([run.code, existsSync(join(home.dir, "add.py"))]).toEqual([4, false])
  })

  it.each(["SIGINT", "SIGTERM"] as const)("130: %s ends a generation under way", async (signal) => {
    const model = await endpoint([fenced(ONE_OF_THREE), { hang: true }])
    const child = add().start([...SOLVE, ...model.flags, "--json"])
    await vi.waitUntil(() => model.requests.length === 2, PATIENCE)
    child.kill(signal)
    const run = await finish(child)
    expect(run.json).toMatchObject({ passed: false, gens_spent: 2, error: { kind: "interrupted" } })
    expect(run.code).toBe(130)
  })
})

it("--out replaces the file behind a link and keeps its mode", async () => {
  const model = await endpoint([fenced(RIGHT)])
  const home = add({ "real.py": "old" })
  chmodSync(join(home.dir, "real.py"), 0o750)
  symlinkSync("real.py", join(home.dir, "link.py"))
  await home.coder([...SOLVE, ...model.flags, "--out", "link.py"])
  expect([home.read("real.py"), statSync(join(home.dir, "real.py")).mode & 0o777]).toEqual([RIGHT, 0o750])
})

it("holdout tests reach no model, and a failure there fails the result", async () => {
  const model = await endpoint([fenced(returning("a + b if a < 100 else 0"))])
  const home = add({ "hidden.py": "from solution import add\n\ndef test_big():\n    assert add(4242, 1) == 4243\n" })
  const run = await home.coder([...SOLVE, ...model.flags, "--holdout", "hidden.py", "--out", "add.py", "--json"])
  expect(run.json).toMatchObject({
    passed: false,
    gens_spent: 1,
    holdout: { passed: false, failing: ["hidden.py::test_big"] }
  })
  expect([run.code, existsSync(join(home.dir, "add.py"))]).toEqual([1, false])
  expect(model.requests[0]?.prompt).not.toContain("4242")
})

it("files saved on Windows give the same prompt and result as clean ones", async () => {
  const model = await endpoint(() => fenced(RIGHT))
  const task = "Additionne a et b.\nRésultat: la somme.\n"
  const windows = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`
  for (const save of [String, windows]) {
    const home = project({ "task.md": save(task), "test_add.py": save(TESTS) })
    const run = await home.coder(["solve", "--task-file", "task.md", "--tests", "test_add.py", ...model.flags])
    expect([run.code, run.stdout]).toEqual([0, RIGHT])
  }
  expect(model.requests[1]?.prompt).toBe(model.requests[0]?.prompt)
})

it.each([
  { args: ["solve", "--typo"], says: "unknown option '--typo'" },
  { args: [...SOLVE, "--budjet", "2"], says: "Did you mean --budget?" },
  { args: [...SOLVE, "--budget", "0"], says: "whole number, 1 or more" },
  { args: ["solve", "add", "two", "numbers"], says: "in quotes" },
  { args: ["solve", "--tests", "test_add.py"], says: "there is no task" },
  { args: ["solve", "add", "--tests", "nope.py"], says: "nope.py: no such file or directory" },
  { args: ["solve", "add", "--tests", "utf16.py"], says: "Save it as UTF-8" },
  { args: ["solve", "--task-file", "huge.md"], says: "over the limit of 1 MiB" },
  { args: [...SOLVE, "--out", "test_add.py"], says: "would overwrite an input" },
  { args: [...SOLVE, "--out", "missing/add.py"], says: "does not exist" },
  { args: [...SOLVE, "--with", ".", "--holdout", "test_add.py"], says: "holds the holdout tests" }
])("refuses bad input with: $says", async ({ args, says }) => {
  const model = await endpoint([])
  const home = add({ "utf16.py": Buffer.from(`\uFEFF${TESTS}`, "utf16le"), "huge.md": "x".repeat(2 ** 20 + 1) })
  const run = await home.coder([...args, ...model.flags, "--json"])
  expect(run.json.error).toEqual({ kind: "usage", message: expect.stringContaining(says) })
  expect(run.stderr).toBe(`error: ${run.json.error.message}\n`)
  expect([run.code, model.requests, home.read("test_add.py")]).toEqual([2, [], TESTS])
})
