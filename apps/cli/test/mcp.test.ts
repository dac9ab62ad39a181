import { spawn } from "node:child_process"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { ONE_OF_THREE, returning, RIGHT, TESTS } from "./add.js"
import { BIN, connect, endpoint, fenced, finish, PATIENCE, project } from "./harness.js"

const ADD = { task: "add(a, b)", tests: TESTS }

const repository = () => project({ "solution.py": ONE_OF_THREE, "test_add.py": TESTS })
const CHECK = ["--verify", "python3 -m pytest -q"]
const EDIT = `solution.py\n${fenced(RIGHT).replace(/^.*\n/, "")}`

it("lists its tools with schemas, and the subagent as a prompt", async () => {
  const { client, tools } = await connect((await endpoint([])).flags)
  expect(tools.map((tool) => tool.name).join(" ")).toBe(
    "coder_solve coder_fix coder_plan verify coder_start coder_result coder_cancel"
  )
  expect(tools[0]).toMatchObject({
    inputSchema: { required: ["task"] },
    outputSchema: { required: expect.arrayContaining(["passed"]) }
  })
  const { messages } = await client.getPrompt({ name: "coder", arguments: { task: "add two numbers" } })
  expect(messages[0]?.content).toMatchObject({
    text: expect.stringMatching(/^You hand.*coder_solve.*add two numbers$/s)
  })
})

it("solves with progress, and a caller may lower the budget but not raise it", async () => {
  const model = await endpoint(({ prompt }) => fenced(prompt.includes("hopeless") ? ONE_OF_THREE : RIGHT))
  const { call } = await connect([...model.flags, "--budget", "2"])
  const messages: Array<string | undefined> = []
  const hopeless = { ...ADD, task: "hopeless" }
  expect(await call("coder_solve", ADD)).toMatchObject({ passed: true, solution: RIGHT, isError: false })
  expect(await call("coder_solve", { ...hopeless, budget: 1 })).toMatchObject({
    passed: false,
    gens_spent: 1,
    isError: false
  })
  const greedy = await call(
    "coder_solve",
    { ...hopeless, budget: 50 },
    { onprogress: ({ message }) => messages.push(message) }
  )
  expect(greedy.gens_spent).toBe(2)
  expect(messages).toContain("#1 greedy (m): failed, 1/3 tests passed; test_small: -1 == 5")
})

it("bad arguments and broken tests are errors that spend nothing", async () => {
  const model = await endpoint([])
  const { call } = await connect(model.flags)
  expect((await call("coder_solve", { task: "x", test: TESTS })).error.message).toContain("Did you mean tests?")
  expect(await call("coder_solve", { ...ADD, tests: "def test_(:" })).toMatchObject({
    isError: true,
    error: { kind: "tests-broken" }
  })
  expect((await call("verify", { command: "ls" })).isError).toBe(true)
  expect(model.requests).toEqual([])
})

it("20 calls at once each get their own answer and budget", async () => {
  const model = await endpoint(({ prompt }) => fenced(returning(`a + b + ${/offset (\d+)/.exec(prompt)?.[1]}`)))
  const { call } = await connect([...model.flags, "--budget", "1"])
  const offsets = Array.from({ length: 20 }, (_, index) => index)
  const tests = (offset: number) =>
    `from solution import add\n\ndef test_it():\n    assert add(1, 1) == ${offset + 2}\n`
  const results = await Promise.all(
    offsets.map((offset) => call("coder_solve", { task: `offset ${offset}`, tests: tests(offset) }))
  )
  expect(results).toMatchObject(offsets.map((offset) => ({ passed: true, solution: returning(`a + b + ${offset}`) })))
})

it("a cancelled call frees its place", async () => {
  const model = await endpoint([{ hang: true }, fenced(RIGHT)])
  const { call } = await connect([...model.flags, "--jobs", "1"])
  const abort = new AbortController()
  const hung = call("coder_solve", ADD, { signal: abort.signal })
  await vi.waitUntil(() => model.requests.length === 1, PATIENCE)
  abort.abort()
  await expect(hung).rejects.toThrow()
  expect((await call("coder_solve", ADD)).passed).toBe(true)
})

it("a long job is started, collected later, or cancelled", async () => {
  const model = await endpoint(({ prompt }) => (prompt.includes("endless") ? { hang: true } : fenced(RIGHT)))
  const { call } = await connect(model.flags)
  const start = (task: string) => call("coder_start", { tool: "coder_solve", arguments: { ...ADD, task } })
  const [{ job_id: quick }, { job_id: endless }] = await Promise.all([start("add"), start("endless")])
  expect(await call("coder_result", { job_id: quick, wait_seconds: 50 })).toMatchObject({
    status: "done",
    result: { passed: true }
  })
  expect(await call("coder_result", { job_id: endless, wait_seconds: 0 })).toMatchObject({
    status: "running",
    result: null
  })
  expect((await call("coder_cancel", { job_id: endless })).status).toBe("cancelled")
  expect((await call("coder_result", { job_id: "nope" })).isError).toBe(true)
})

it("ends when its client goes away in the middle of a call", async () => {
  const model = await endpoint([{ hang: true }])
  const { dir, env } = project()
  const child = spawn(process.execPath, [BIN, "mcp", ...model.flags], { cwd: dir, env })
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "coder_solve", arguments: ADD } }
  child.stdin.write(`${JSON.stringify(request)}\n`)
  await vi.waitUntil(() => model.requests.length === 1, PATIENCE)
  child.stdin.end()
  expect((await finish(child)).code).toBe(0)
  expect(model.requests).toHaveLength(1)
})

it("plans, fixes and verifies, and leaves the tree alone", async () => {
  const home = repository()
  const { call } = await connect([...(await endpoint([EDIT])).flags, ...CHECK], home)
  expect(await call("verify")).toMatchObject({ passed: false, output: expect.stringContaining("VERIFY_RESULT: FAIL") })
  const { isError: _, ...plan } = await call("coder_plan", { task: "make add in solution.py right" })
  const fixed = await call("coder_fix", { plan })
  expect(fixed).toMatchObject({ passed: true, files: ["solution.py"], proof: { version: 1 } })
  expect(home.read("solution.py")).toBe(ONE_OF_THREE)
})

it("a caller cannot choose commands, leave the root or write, unless the operator allowed it", async () => {
  const model = await endpoint([EDIT])
  const home = repository()
  symlinkSync("..", join(home.dir, "up"))
  const strict = await connect([...model.flags, ...CHECK], home)
  const unit = { patch_id: "p", goal: "g", allowed_files: ["**"], forbidden_files: [], acceptance_criteria: [] }
  for (const [input, says] of [
    [{ verify: ["true"] }, "--allow-commands"],
    [{ plan: { version: 1, units: [{ ...unit, verification_commands: [["true"]] }] } }, "--allow-commands"],
    [{ apply: true }, "--allow-apply"],
    [{ dir: ".." }, "inside"],
    [{ dir: "up" }, "inside"]
  ] as const) {
    expect((await strict.call("coder_fix", input)).error.message).toContain(says)
  }
  expect(model.requests).toEqual([])

  const open = await connect([...model.flags, "--allow-apply", "--allow-commands"], home)
  expect((await open.call("coder_fix", { verify: [CHECK[1]], apply: true })).applied).toBe(true)
  expect(home.read("solution.py")).toBe(RIGHT)
})

const optedIn = process.env["CODER_EVAL"] === "1"

it("coder_solve_verifiable", { timeout: 1_800_000 }, async ({ skip }) => {
  skip(!optedIn, "set CODER_EVAL=1 to run a real task through the configured delegate")
  // The user's own folder and environment, so that their coder.yaml or OPENAI_* variables choose the delegate.
  const { call } = await connect([], { ...project(), dir: process.cwd(), env: { XDG_CONFIG_HOME: "", ...process.env } })
  const result = await call(
    "coder_solve",
    { ...ADD, task: "Implement add(a, b), which returns the sum." },
    { timeout: 1_800_000 }
  )
  expect(result.passed).toBe(true)
})

it("calls only those tools read-only that neither run code nor spend", async () => {
  const { tools } = await connect(CHECK, repository())
  const readOnly = tools.filter(({ annotations }) => annotations?.readOnlyHint === true)
  expect(readOnly.map(({ name }) => name)).toEqual(["coder_plan", "coder_result"])
})

it("ends, and says why, on a line that never ends", async () => {
  const run = await project().coder(["mcp"], { stdin: "x".repeat(11 * 2 ** 20) })
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("over the limit of 10 MiB")])
})
