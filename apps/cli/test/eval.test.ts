import { appendFileSync } from "node:fs"
import { join } from "node:path"
import { gzipSync } from "node:zlib"
import { expect, it, vi } from "vitest"
import { ONE_OF_THREE, returning, RIGHT, TESTS } from "./add.js"
import { jsonl } from "./batches.js"
import { type Answer, endpoint, fenced, finish, PATIENCE, project } from "./harness.js"

const task = (id: string, more = {}) => ({ id, task: `add for ${id}`, tests: TESTS, reference: RIGHT, ...more })
const rows = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))

const THREE = jsonl(task("a"), task("b"), task("c"))
const EVAL = ["eval", "tasks.jsonl", "--out", "out.jsonl", "--concurrency", "1", "--json"]

it("replays replies in order, and summarises rates, rungs and holdout", async () => {
  const holdout = "from solution import add\n\ndef test_big():\n    assert add(500, 1) == 501\n"
  const home = project({
    "tasks.jsonl": jsonl(task("easy", { holdout }), task("hard"), task("overfit", { holdout }), task("lost")),
    "replies.jsonl": jsonl(
      { id: "hard", reply: ONE_OF_THREE },
      { id: "easy", reply: RIGHT },
      { id: "overfit", reply: returning("min(a + b, 99)") },
      { id: "lost", reply: ONE_OF_THREE },
      { id: "hard", reply: fenced(RIGHT) }
    )
  })
  const run = await home.coder([...EVAL, "--replay", "replies.jsonl", "--jobs", "2"])
  expect(run.json).toMatchObject({
    complete: true,
    solved: { count: 2, of: 4, rate: 0.5 },
    visible: { count: 3, of: 4 },
    holdout: { count: 1, of: 2 },
    by_rung: { greedy: 1, "best-of-k": 1 },
    solved_within: [0, 1, 2],
    per_solve: { generations: 2.5, tokens: null }
  })
  expect(rows(home.read("out.jsonl")).find((row) => row.id === "lost")).toMatchObject({
    rung: "best-partial",
    gens_spent: 1
  })
  expect(run.code).toBe(0)
})

it("judges the references of HumanEval's own format, compressed", async () => {
  const row = {
    task_id: "Example/0",
    prompt: 'def one():\n    return 1\n\ndef inc(x):\n    """Adds one."""\n',
    canonical_solution: "    return x + 1\n",
    test: "def check(candidate):\n    assert candidate(1) == 1 + one()\n",
    entry_point: "inc"
  }
  const home = project({
    "he.jsonl.gz": gzipSync(jsonl(row, { ...row, task_id: "Example/1", canonical_solution: "    return x\n" }))
  })
  const run = await home.coder(["eval", "he.jsonl.gz", "--out", "out.jsonl", "--references"])
  expect(run.stdout).toContain("1/2 = 50.0%")
  expect(rows(home.read("out.jsonl")).map(({ passed, gens_spent }) => [passed, gens_spent])).toEqual([
    [true, 0],
    [false, 0]
  ])
})

it("reports bad tasks by line, scores the rest, and takes a mended task on the next run", async () => {
  const file = (tests: string) =>
    `\uFEFF${jsonl(task("a"))}\r\n{oops\n${jsonl({ id: "x" }, task("a"), task("b", { tests }))}`
  const home = project({ "tasks.jsonl": file("def test_(:\n") })
  const first = await home.coder([...EVAL, "--references"])
  expect(first.json.problems.map((problem: { line: number }) => problem.line)).toEqual([3, 4, 5, 6])
  expect([first.code, first.json.solved.of, first.json.unscored]).toEqual([0, 1, 1])

  home.write("tasks.jsonl", file(TESTS))
  const second = await home.coder([...EVAL, "--references"])
  expect(second.json).toMatchObject({ solved: { count: 2, of: 2 }, unscored: 0 })
  expect(rows(home.read("out.jsonl")).map((row) => row.id)).toEqual(["a", "b"])
})

it("resumes after a kill, paying again for nothing that had finished, and the recording replays", async () => {
  const model = await endpoint([fenced(RIGHT), { hang: true }, fenced(ONE_OF_THREE), fenced(RIGHT), fenced(RIGHT)])
  const home = project({ "tasks.jsonl": THREE })
  const args = [...EVAL, ...model.flags, "--record", "replies.jsonl"]
  const child = home.start(args)
  await vi.waitUntil(() => model.requests.length === 2, PATIENCE)
  child.kill("SIGKILL")
  await finish(child)
  appendFileSync(join(home.dir, "out.jsonl"), '{"id":"b","pass')

  const resumed = await home.coder(args)
  expect(resumed.json.solved).toMatchObject({ count: 3, of: 3 })
  expect(model.requests.filter((request) => request.prompt.includes("add for a"))).toHaveLength(1)
  expect(rows(home.read("out.jsonl")).map((row) => row.id)).toEqual(["a", "b", "c"])

  const replayed = await home.coder([
    "eval",
    "tasks.jsonl",
    "--out",
    "again.jsonl",
    "--replay",
    "replies.jsonl",
    "--json"
  ])
  expect(replayed.json).toMatchObject({ by_rung: resumed.json.by_rung, total: { tokens: resumed.json.total.tokens } })
})

it("notices a changed setting or task, and never touches a file that is not its own", async () => {
  const home = project({ "tasks.jsonl": THREE, "replies.jsonl": jsonl({ id: "a", reply: RIGHT }), "notes.txt": "mine" })
  const replay = ["--replay", "replies.jsonl"]
  await home.coder([...EVAL, ...replay])
  const before = home.read("out.jsonl")

  expect((await home.coder([...EVAL, ...replay, "--budget", "2"])).json.error.message).toContain(
    "budget was 6 and is now 2"
  )
  home.write("tasks.jsonl", jsonl(task("a"), task("b", { task: "other" }), task("c")))
  expect((await home.coder([...EVAL, ...replay])).json.error.message).toContain("the task b has changed")
  expect((await home.coder(["eval", "tasks.jsonl", "--out", "notes.txt", ...replay])).code).toBe(2)
  expect([home.read("out.jsonl"), home.read("notes.txt")]).toEqual([before, "mine"])
})

it("a dead endpoint stops the run and is not scored as wrong answers", async () => {
  const script: Array<Answer> = [fenced(RIGHT), fenced(ONE_OF_THREE), { status: 401, message: "revoked" }]
  const model = await endpoint(script)
  const home = project({ "tasks.jsonl": THREE })
  const run = await home.coder([...EVAL, ...model.flags])
  expect(run.json).toMatchObject({ complete: false, solved: { count: 1, of: 1 }, error: { kind: "delegate" } })
  expect([run.code, model.requests.length]).toEqual([3, 3])

  script.push(fenced(RIGHT), fenced(RIGHT))
  expect((await home.coder([...EVAL, ...model.flags])).json.solved).toMatchObject({ count: 3, of: 3 })
})

it("the cap for the run holds across sittings, and a task that it cut short is unscored", async () => {
  const model = await endpoint(() => fenced(ONE_OF_THREE))
  const home = project({ "tasks.jsonl": THREE })
  for (let sitting = 0; sitting < 2; sitting++) {
    const run = await home.coder([...EVAL, ...model.flags, "--budget", "2", "--run-budget", "3"])
    expect(run.json).toMatchObject({ solved: { count: 0, of: 1 }, unscored: 1, error: { kind: "budget" } })
    expect([run.code, model.requests.length]).toEqual([1, 3])
  }
})

it("spend only adds up when an unscored task is tried again", async () => {
  const model = await endpoint(() => fenced(ONE_OF_THREE))
  const home = project({ "tasks.jsonl": jsonl(task("a")) })
  for (const cap of [2, 3, 3]) {
    const { json } = await home.coder([...EVAL, ...model.flags, "--run-budget", String(cap)])
    expect(model.requests).toHaveLength(cap)
    expect(json).toMatchObject({ total: { generations: cap, tokens: cap * 1020 }, by_delegate: [{ generations: cap }] })
  }
  expect(rows(home.read("out.jsonl"))).toMatchObject([
    { gens_spent: 1, solution: ONE_OF_THREE, earlier: [{ gens_spent: 2 }] }
  ])
})

it("keeps what was spent before an interruption or a refusal", async () => {
  const model = await endpoint([
    "No code.",
    { hang: true },
    "No code.",
    { status: 401, message: "revoked" },
    fenced(RIGHT)
  ])
  const home = project({ "tasks.jsonl": jsonl(task("a")) })
  const first = home.start([...EVAL, ...model.flags])
  await vi.waitFor(() => expect(model.requests).toHaveLength(2), PATIENCE)
  first.kill("SIGINT")
  await finish(first)
  await home.coder([...EVAL, ...model.flags])
  const { json } = await home.coder([...EVAL, ...model.flags])
  expect(json).toMatchObject({ solved: { count: 1 }, solved_within: [0, 1], total: { generations: 5, tokens: 3060 } })
})

it("the page shows runs side by side, and model output as text", async () => {
  const script = "</pre><script>alert(1)</script>"
  const home = project({
    "tasks.jsonl": jsonl(task("<b>id")),
    "replies.jsonl": jsonl({ id: "<b>id", reply: fenced(returning(`"${script}"`)) })
  })
  await home.coder(["eval", "tasks.jsonl", "--out", "refs.jsonl", "--references"])
  await home.coder([...EVAL, "--replay", "replies.jsonl", "--html", "page.html", "--compare", "refs.jsonl"])
  const page = home.read("page.html")
  expect(page).toContain("&lt;/pre&gt;&lt;script&gt;")
  expect(page).not.toMatch(/<script|<b>id|src=|href=/)
  expect(page.match(/<polyline/g)).toHaveLength(2)
})

it("stops, and asks for nothing more, when another run took the results while it was suspended", async () => {
  const home = project({ "tasks.jsonl": THREE })
  const [slow, quick] = [await endpoint(() => ({ hang: true })), await endpoint(() => fenced(RIGHT))]
  const first = home.start([...EVAL, "--jobs", "1", ...slow.flags])
  await vi.waitFor(() => expect(slow.requests).toHaveLength(1), PATIENCE)
  first.kill("SIGSTOP")
  const second = await home.coder([...EVAL, "--jobs", "1", ...quick.flags]).finally(() => first.kill("SIGCONT"))
  const woken = await finish(first)
  expect([second.code, woken.code === 0, slow.requests.length]).toEqual([0, false, 1])
  expect(woken.stderr).toContain("another run took over out.jsonl")
  expect(rows(home.read("out.jsonl")).map(({ id }) => id)).toEqual(["a", "b", "c"])
})
