import { execFileSync } from "node:child_process"
import { readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { RIGHT, TESTS } from "./add.js"
import { BROKEN, byId, EDIT, jsonl, repository, REPOSITORY_TASK, WITH_FILES, WITH_TASK } from "./batches.js"
import { endpoint, project } from "./harness.js"

const EVAL = ["eval", "tasks.jsonl", "--out", "out.jsonl", "--concurrency", "1", "--json"]

it("a line may name its language, its tests' file and support, and a change to any of them is noticed", async () => {
  const script = {
    id: "script",
    task: "add",
    language: "javascript",
    tests_file: "add.test.js",
    reference: "exports.add = (a, b) => a - b\n"
  }
  const other = { id: "other", task: "add", tests: TESTS, reference: RIGHT, language: "English", repo: "a/b" }
  const home = project({
    ...WITH_FILES,
    "add.test.js": `const { add } = require("./solution")\nrequire("node:test")("adds", () => require("node:assert").equal(add(1, 2), 3))\n`,
    "tasks.jsonl": jsonl(WITH_TASK, script, other)
  })
  await home.coder([...EVAL, "--references"])
  expect(byId(home.read("out.jsonl"))).toMatchObject({
    with: { passed: true },
    script: { passed: false, failing: [expect.stringContaining("adds")] },
    other: { passed: true }
  })
  home.write("data/sum.txt", "4")
  expect((await home.coder([...EVAL, "--references"])).json.error.message).toContain("the task with has changed")
})

it("rows of the first release resume, though their lines have fields that it ignored", async () => {
  const sample = (name: string) => readFileSync(new URL(`../../../test/formats/1/${name}`, import.meta.url), "utf8")
  const tasks = Object.values(byId(sample("tasks.jsonl"))).map((task) => ({ ...task, language: "python" }))
  const home = project({
    "tasks.jsonl": jsonl(...tasks),
    "out.jsonl": sample("results.jsonl"),
    "replies.jsonl": sample("replies.jsonl")
  })
  const run = await home.coder([...EVAL, "--replay", "replies.jsonl"])
  expect([run.code, home.read("out.jsonl")]).toEqual([0, sample("results.jsonl")])
})

it("a line reaches nothing outside the task file's folder, nor the task file itself", async () => {
  const fields = [
    { with: ["../secret"] },
    { with: ["linked"] },
    { with: ["."] },
    { tests: null, tests_file: "../secret" }
  ]
  const lines = [...fields, {}].map((more, id) => ({ id, task: "add", tests: TESTS, reference: RIGHT, ...more }))
  const home = project({ secret: "", "set/linked/file": "", "set/tasks.jsonl": jsonl(...lines) })
  symlinkSync("../../secret", join(home.dir, "set/linked/link"))
  const { json } = await home.coder(["eval", "set/tasks.jsonl", "--out", "out.jsonl", "--references", "--json"])
  expect(json.problems.map(({ message }: { message: string }) => message)).toEqual([
    "with: ../secret is outside the task file's folder",
    "with: linked has a link that leads outside the task file's folder",
    expect.stringMatching(/^with: \. /),
    "tests_file: ../secret is outside the task file's folder"
  ])
  expect(json.solved).toMatchObject({ count: 1, of: 1 })
})

it("judges the references of repository tasks, and leaves unscored those that ask nothing or cannot start", async () => {
  const home = project()
  const { url, commit } = repository(home)
  const task = (id: string, more = {}) => ({ ...REPOSITORY_TASK, id, repo: url, commit, ...more })
  home.write(
    "tasks.jsonl",
    jsonl(
      task("url"),
      task("folder", { repo: "origin", commit: "HEAD~1" }),
      task("no later commit", {
        verify: ["sh -c 'test $(git rev-list --all --not HEAD | wc -l) = 0'", ...REPOSITORY_TASK.verify]
      }),
      task("empty", { reference: "" }),
      task("green", { commit: undefined, reference: "" }),
      task("no commit", { commit: "f".repeat(40) }),
      task("no fit", { patch: REPOSITORY_TASK.reference.replace("a - b", "a * b") }),
      task("program", { repo: "ext://touch ran" })
    )
  )
  const env = { CODER_CACHE_DIR: join(home.dir, "cache"), GIT_TRACE: join(home.dir, "trace") }
  await home.coder([...EVAL, "--references", "--jobs", "2"], { env })
  expect(byId(home.read("out.jsonl"))).toMatchObject({
    url: { passed: true, rung: "reference", red_to_green: ["test_calc.py::test_add"] },
    folder: { passed: true },
    "no later commit": { passed: true },
    empty: { passed: false, note: "the reference failed" },
    green: { error: { kind: "tests-broken" } },
    "no commit": { error: { message: expect.stringContaining("has no commit") } },
    "no fit": { error: { message: expect.stringContaining("its patch") } },
    program: { error: { message: expect.stringContaining("not allowed") } }
  })
  expect(home.read("trace").match(/built-in: git clone .*--bare .*file:/g)).toHaveLength(1)
  expect(execFileSync("git", ["status", "--porcelain"], { cwd: join(home.dir, "origin") }).toString()).toBe("")
})

it("a model fixes a repository without seeing the task file, and its recording replays", async () => {
  const model = await endpoint(["READ tasks.jsonl", EDIT])
  const task = { ...REPOSITORY_TASK, id: "fix", repo: ".", note: "KEPT FROM THE MODEL" }
  const home = project({ "calc.py": BROKEN, "tasks.jsonl": jsonl(task) })
  const live = await home.coder([...EVAL, ...model.flags, "--record", "replies.jsonl", "--html", "page.html"])
  expect(live.json).toMatchObject({ solved: { count: 1, of: 1 }, total: { generations: 1, tokens: 2040 } })
  expect(model.requests.at(-1)?.prompt).not.toContain(task.note)
  expect(home.read("page.html")).toContain("+    return a + b")
  expect(home.read("calc.py")).toBe(BROKEN)

  const again = await home.coder(["eval", "tasks.jsonl", "--out", "again.jsonl", "--replay", "replies.jsonl", "--json"])
  expect(again.json).toMatchObject({ solved: { count: 1 }, total: { generations: 1, tokens: 2040 } })
})
