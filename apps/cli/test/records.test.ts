import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { connect, endpoint, fenced, finish, onTerminal, PATIENCE, project } from "./harness.js"

const add = (body: string) => `def add(a, b):\n    return ${body}\n`
const TESTS = "from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
const SOLVE = ["solve", "Implement add(a, b).", "--tests", "test_add.py", "--concurrency", "1", "--json"]
const FIX = ["fix", "--verify", "pytest -q", "--concurrency", "1", "--json"]
const edit = (body: string) => `solution.py\n${fenced(add(body)).replace(/.*\n/, "")}`

type Home = ReturnType<typeof project>
const runs = (home: Home) => join(home.env.XDG_STATE_HOME, "coder", "runs")
const fileOf = (home: Home, id: string) => join(runs(home), `${id}.jsonl`)

it.each([
  ["SIGKILL", "killed"],
  ["SIGINT", "interrupted"]
] as const)("after %s, a run goes on and pays only for the call that was in flight", async (signal, status) => {
  const model = await endpoint([fenced(add("a * b")), { hang: true }, fenced(add("a + b"))])
  const home = project({ "test_add.py": TESTS })
  const child = home.start([...SOLVE, ...model.flags])
  await vi.waitUntil(() => model.requests.length === 2, PATIENCE)
  const [{ run_id: id, ...running }] = (await home.coder(["runs", "--json"])).json
  expect(running).toMatchObject({ status: "running", command: "solve" })
  const resume = ["solve", "--resume", id, "--concurrency", "1", "--json", ...model.flags]
  expect(await home.coder(resume)).toMatchObject({ code: 2, stderr: expect.stringContaining("still going") })

  child.kill(signal)
  const stopped = await finish(child)
  if (signal === "SIGINT") expect(stopped.json.run_id).toBe(id)
  else appendFileSync(fileOf(home, id), '{"kind":"reply","search":"co')
  expect((await home.coder(["show", "--json"])).json.status).toBe(status)

  const resumed = await home.coder(resume)
  expect(resumed.json).toMatchObject({ passed: true, run_id: id, gens_spent: 2, usage: { input_tokens: 2000 } })
  expect(model.requests).toHaveLength(3)
  expect((await home.coder(["show", id, "--json"])).json).toMatchObject({
    status: "passed",
    usage: resumed.json.usage,
    attempts: [{ status: "failed", failures: [{ id: "test_add.py::test_add" }] }, { candidate: add("a + b") }]
  })
})

it("a fix goes on with more budget and another delegate, and only on the same task, checks and files", async () => {
  const model = await endpoint(["FIND return", edit("a - b"), edit("0"), edit("a + b")])
  const home = project({ "test_add.py": TESTS, "solution.py": add("a * b") })
  // The records are inside the folder, and must not count as a change to it.
  const env = { XDG_STATE_HOME: join(home.dir, "state") }
  const first = await home.coder([...FIX, ...model.flags, "--budget", "2"], { env })
  const resume = (...args: Array<string>) =>
    home.coder([...args, "--resume", first.json.run_id, "--url", model.url, "--model", "other"], { env })
  const refusal = (words: string) => ({ code: 2, stderr: expect.stringContaining(words) })

  expect(await resume(...FIX, "--budget", "1")).toMatchObject(refusal("has spent 2 generations"))
  expect(await resume("fix", "Multiply.", "--verify", "pytest -q")).toMatchObject(refusal("the task has changed"))
  expect(await resume("fix", "--verify", "pytest -x")).toMatchObject(refusal("the commands that run them"))
  expect(await resume(...SOLVE)).toMatchObject(refusal("made by `coder fix`"))
  home.write("solution.py", add("a / b"))
  expect(await resume(...FIX)).toMatchObject(refusal("the files of the repository"))
  home.write("solution.py", add("a * b"))

  const resumed = await resume("fix", "--budget", "3", "--json")
  expect(resumed.json).toMatchObject({ passed: true, gens_spent: 3, usage: { input_tokens: 4000 } })
  expect(resumed.json.attempts.map((one: { delegate: string }) => one.delegate)).toEqual(["m", "m", "other"])
  expect(model.requests).toHaveLength(4)
  const { attempts } = (await home.coder(["show", "--json"], { env })).json
  const roles = attempts[0].messages.map((one: { role: string }) => one.role)
  expect(roles).toEqual(["system", "user", "assistant", "user", "assistant"])
})

it("a record is private, holds no key, and a model's text stays text on the screen and in the page", async () => {
  const [key, header] = ["key-0123456789", "header-0123456789"]
  const hostile = `"<script>alert(1)</script>\x1b[2J\x9b ${key} ${header}"`
  const model = await endpoint([fenced(add("0")), fenced(add(hostile))])
  const delegate = { name: "d", type: "openai", url: model.url, model: "m", api_key: key, headers: { "X-A": header } }
  const home = project({ "test_add.py": TESTS, "c.yaml": JSON.stringify({ delegates: [delegate] }) })
  const flags = ["--config", "c.yaml", "--delegate", "d", "-k", "1", "--budget", "2"]
  const { run_id: id } = (await home.coder([...SOLVE, ...flags])).json
  expect([statSync(runs(home)).mode & 0o777, statSync(fileOf(home, id)).mode & 0o777]).toEqual([0o700, 0o600])
  expect(readFileSync(fileOf(home, id), "utf8")).not.toContain("0123456789")

  const { stdout } = await home.coder(["show"])
  expect(stdout).toMatch(/^ {4}#2 tree-search of #1 \(d\): failed, 0\/1 tests passed, 1000 \+ 20 tokens$/m)
  expect(stdout).toContain('│ -    return 0\n      │ +    return "<script>alert(1)</script>\\x1b[2J\\x9b *** ***"')
  expect(stdout + (await home.coder(["show", "--json"])).stdout).not.toMatch(/(?!\n)\p{Cc}/u)
  await home.coder(["show", "--html", "run.html"])
  expect(home.read("run.html")).toContain('<span class="good">+    return &quot;&lt;script&gt;')
  expect(home.read("run.html")).not.toContain("<script")

  home.write("test_add.py", TESTS.replace("5", "6"))
  expect((await home.coder([...SOLVE, ...flags, "--resume", id])).stderr).toContain("the tests, or")
})

it("the oldest records go, and a run does without one that it cannot or should not keep", async () => {
  const model = await endpoint(() => fenced(add("a + b")))
  const home = project({ file: "" })
  const solve = ["solve", "Implement add(a, b).", "--json", ...model.flags]
  expect((await home.coder([...solve, "--no-record"])).json.run_id).toBeNull()
  expect(existsSync(runs(home))).toBe(false)
  expect(await home.coder(["show", "../x"])).toMatchObject({ code: 2, stderr: expect.stringContaining("no run ../x") })
  const blocked = await home.coder(solve, { env: { XDG_STATE_HOME: join(home.dir, "file") } })
  expect(blocked).toMatchObject({ code: 4, json: { run_id: null }, stderr: expect.stringContaining("goes on without") })

  const sample = readFileSync(fileOf(home, (await home.coder(solve)).json.run_id))
  const old = Array.from({ length: 200 }, (_, age) => `${age}`.padStart(8, "0"))
  for (const [age, id] of old.entries()) {
    writeFileSync(fileOf(home, id), age === 0 ? "damaged" : sample)
    utimesSync(fileOf(home, id), 1000 - age, 1000 - age)
  }
  const { run_id } = await (await connect(model.flags, home)).call("coder_solve", { task: "Implement add(a, b)." })
  expect(readdirSync(runs(home))).toHaveLength(200)
  const listed = await home.coder(["runs", "--json"])
  expect([listed.json[0].run_id, listed.json.at(-1).run_id]).toEqual([run_id, old[197]])
  expect(listed.stderr).toContain("00000000.jsonl is damaged")
})

it("drafted tests that the user sent back or accepted are neither drafted nor asked about again", async () => {
  const second = TESTS.replace("2, 3", "1, 4")
  const model = await endpoint([fenced(TESTS), fenced(second), fenced(add("0")), fenced(add("a + b"))])
  const home = project()
  await onTerminal(home, `coder solve "Implement add(a, b)." --draft-tests --budget 3 ${model.flags.join(" ")}`, [
    ["Accept these tests?", "r\n"],
    ["What should change?", "other numbers\n"],
    ["Accept these tests?", "y\n"]
  ])
  const [{ run_id }] = (await home.coder(["runs", "--json"])).json
  const resumed = await home.coder(["solve", "--resume", run_id, "--budget", "4", "--json", ...model.flags])
  expect(resumed.json).toMatchObject({ passed: true, gens_spent: 4, drafted_tests: second })
  expect(model.requests).toHaveLength(4)
})
