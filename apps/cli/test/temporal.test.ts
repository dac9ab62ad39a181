/** Batches on real workers and a real server. All but the first test need `temporal` on PATH. */
import { type ChildProcess, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest"
import { ONE_OF_THREE, RIGHT, TESTS } from "./add.js"
import { byId, EDIT, jsonl, repository, REPOSITORY_TASK, WITH_FILES, WITH_TASK } from "./batches.js"
import { type Answer, type ChatRequest, endpoint, fenced, PATIENCE, project } from "./harness.js"

const freeAddress = async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await once(server.close(), "close")
  return `127.0.0.1:${port}`
}

const hear = (child: ChildProcess) => {
  let said = ""
  child.stderr?.on("data", (chunk) => (said += chunk))
  return (words: string) => vi.waitFor(() => expect(said).toContain(words), PATIENCE)
}

const task = (id: string) => ({ id, task: `add for ${id}.`, tests: TESTS })
const [WRONG, HANG] = [fenced(ONE_OF_THREE), { hang: true } as const]

/** Answers each task from its own script, and with the right code after that. */
const scripted = async (scripts: Record<string, Array<Answer | Promise<Answer>>>) => {
  const idOf = ({ prompt }: ChatRequest) => /add for (\w+)\./.exec(prompt)?.[1] ?? "other"
  const model = await endpoint(
    (request) => scripts[idOf(request)]?.shift() ?? (request.prompt.includes("calc.py") ? EDIT : fenced(RIGHT))
  )
  const calls = (id: string) => model.requests.filter((request) => idOf(request) === id).length
  const asked = (id: string, times: number) => vi.waitFor(() => expect(calls(id)).toBe(times), PATIENCE)
  return { ...model, calls, asked }
}

const later = () => {
  let give: (answer: Answer) => void = () => {}
  return { answer: new Promise<Answer>((resolve) => (give = resolve)), give }
}

it("a worker refuses to run others' code with limits only", async () => {
  const run = await project().coder(["worker", "--temporal", await freeAddress()], {
    env: { CODER_ISOLATION: "process" }
  })
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("require: process")])
})

const hasServer = spawnSync("temporal", ["--version"]).status === 0
if (!hasServer) console.warn("Skipping the tests of workers: there is no `temporal` on PATH.")

describe.skipIf(!hasServer)("with a Temporal server", () => {
  let address = ""
  let server: ChildProcess | undefined
  beforeAll(async () => {
    address = await freeAddress()
    const [ip = "", port = ""] = address.split(":")
    const flags = ["--headless", "--ip", ip, "--port", port, "--log-level", "never"]
    server = spawn("temporal", ["server", "start-dev", ...flags], { stdio: "ignore" })
    const ask = ["task-queue", "describe", "--task-queue", "any", "--address", address]
    await vi.waitUntil(() => spawnSync("temporal", ask).status === 0, { ...PATIENCE, interval: 500 })
  })
  afterAll(() => void server?.kill("SIGKILL"))

  // It comes first, so that no other test waits for npm.
  it(
    "installs the SDK on first use, and says how to start a server where none answers",
    { timeout: 1_200_000 },
    async () => {
      const home = project({ "tasks.jsonl": jsonl(task("a")) })
      const nowhere = ["--temporal", await freeAddress()]
      const commands = [["eval", "tasks.jsonl", "--out", "out.jsonl"], ["worker"]]
      for (const run of await Promise.all(commands.map((command) => home.coder([...command, ...nowhere])))) {
        expect([run.code, run.stderr]).toEqual([3, expect.stringContaining("temporal server start-dev")])
      }
    }
  )

  /** Each worker has a folder of its own. */
  const cluster = (queue: string) => {
    const where = ["--temporal", address, "--queue", queue]
    const worker = (flags: ReadonlyArray<string>) => {
      const child = project().start(["worker", ...where, ...flags])
      onTestFinished(() => void child.kill("SIGKILL"))
      return Object.assign(child, { says: hear(child) })
    }
    const evaluate = ["eval", "tasks.jsonl", "--out", "out.jsonl", "--concurrency", "1", "--json", ...where]
    return { worker, evaluate }
  }

  it("a batch comes through a kill and a freeze as a local run does, paying twice only for calls in flight", async () => {
    const home = project(WITH_FILES)
    const { url, commit } = repository(home)
    const fix = { ...REPOSITORY_TASK, id: "fix", repo: url, commit }
    home.write("tasks.jsonl", jsonl(task("a"), task("b"), WITH_TASK, fix))
    const late = later()
    const model = await scripted({ a: [WRONG, late.answer], b: [WRONG, late.answer] })
    const { worker, evaluate } = cluster("faults")
    const flags = [...model.flags, "--allow-repo", url]
    const [killed, frozen] = [worker(flags), worker(flags)]
    await Promise.all([killed.says("Waiting for tasks"), frozen.says("Waiting for tasks")])

    const remote = home.coder([...evaluate, "--record", "replies.jsonl"])
    await Promise.all([model.asked("a", 2), model.asked("b", 2)])
    killed.kill("SIGKILL")
    frozen.kill("SIGSTOP")
    worker(flags)
    const unbroken = await scripted({ a: [WRONG], b: [WRONG] })
    const local = [
      "eval",
      "tasks.jsonl",
      "--out",
      "local.jsonl",
      "--concurrency",
      "1",
      "--record",
      "local-replies.jsonl"
    ]
    await home.coder([...local, ...unbroken.flags])
    expect((await remote).json).toMatchObject({ complete: true, solved: { count: 4, of: 4 } })

    late.give(WRONG)
    frozen.kill("SIGCONT")
    await frozen.says("left to another worker")
    expect([model.calls("a"), model.calls("b"), model.calls("other")]).toEqual([3, 3, 2])
    const timeless = (file: string) => byId(home.read(file).replaceAll(/"elapsed_ms":\d+/g, '"elapsed_ms":0'))
    expect(timeless("out.jsonl")).toEqual(timeless("local.jsonl"))
    const replies = (file: string) => home.read(file).split("\n").sort()
    expect(replies("replies.jsonl")).toEqual(replies("local-replies.jsonl"))
  })

  it("says that there is no worker, collects what finished while the client was dead, and cancels on Ctrl-C", async () => {
    const elsewhere = { ...REPOSITORY_TASK, id: "refused", repo: "file:///nowhere" }
    const home = project({ "tasks.jsonl": jsonl(task("a"), task("b"), elsewhere) })
    const late = later()
    const model = await scripted({ a: [late.answer], b: [WRONG, HANG] })
    const { worker, evaluate } = cluster("clients")
    const dying = home.start(evaluate)
    await hear(dying)(`Start one with: coder worker --temporal ${address} --queue clients`)
    const { says } = worker([...model.flags, "--jobs", "3"])
    await Promise.all([model.asked("a", 1), model.asked("b", 2)])
    dying.kill("SIGKILL")
    late.give(fenced(RIGHT))
    await says("a: solved")

    const cancelled = home.start(evaluate)
    await hear(cancelled)("a: solved")
    cancelled.kill("SIGINT")
    expect((await once(cancelled, "exit"))[0]).toBe(130)
    expect(byId(home.read("out.jsonl"))["b"]).toMatchObject({ gens_spent: 2, error: { kind: "interrupted" } })

    const { json } = await home.coder(evaluate)
    expect(json).toMatchObject({ solved: { count: 2, of: 2 }, total: { generations: 4 } })
    expect(json.problems).toEqual([{ line: 3, message: expect.stringContaining("no --allow-repo") }])
    expect([model.calls("a"), model.calls("b"), existsSync(join(home.dir, "out.jsonl.pending"))]).toEqual([1, 3, false])
  })

  it("the run's cap holds across workers and sittings, and counts the call of a worker that was killed", async () => {
    const home = project({ "tasks.jsonl": jsonl(task("a"), task("b"), task("c")) })
    const model = await scripted({ a: [WRONG, HANG, WRONG], b: [WRONG, WRONG], c: [WRONG, WRONG] })
    const { worker, evaluate } = cluster("caps")
    const capped = [...evaluate, "--budget", "2", "--run-budget", "4"]
    const killed = worker(model.flags)
    await killed.says("Waiting for tasks")
    const first = home.coder([...capped, "--jobs", "1"])
    await model.asked("a", 2)
    killed.kill("SIGKILL")
    worker([...model.flags, "--jobs", "2"])
    for (const run of [await first, await home.coder(capped)]) {
      expect(run.json).toMatchObject({
        solved: { count: 0, of: 1 },
        total: { generations: 4 },
        error: { kind: "budget" }
      })
    }
    expect(model.requests).toHaveLength(4)
    expect(byId(home.read("out.jsonl"))["a"]).toMatchObject({ gens_spent: 2, earlier: [{ gens_spent: 1 }] })
  })

  it("a generous cap changes nothing, though a task outgrows its share of it", async () => {
    const home = project({ "tasks.jsonl": jsonl(task("a")) })
    const model = await scripted({ a: [WRONG] })
    const { worker, evaluate } = cluster("shares")
    const dear = { name: "dear", type: "openai", url: model.url, model: "m", price: { input: 15, output: 75 } }
    home.write("worker.yaml", JSON.stringify({ delegates: [dear] }))
    const { says } = worker(["--config", join(home.dir, "worker.yaml"), "--delegate", "dear"])
    await says("Waiting for tasks")
    const { json } = await home.coder([...evaluate, "--run-max-cost-usd", "50", "--run-budget", "100"])
    await says("needs a larger lease")
    expect(json).toMatchObject({ solved: { count: 1 }, total: { generations: 2, cost_usd: 0.033 } })
    expect(model.requests.map((request) => Object.keys(request).some((key) => key.startsWith("max_")))).toEqual([
      false,
      false
    ])
  })
})
