import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { FILES, RIGHT, SOLVE, TESTS, WRONG } from "./addModule.js"
import { connect, endpoint, fenced, project } from "./harness.js"

const AGENT = fileURLToPath(new URL("../../../packages/delegates/test/fixtures/acpAgent.mjs", import.meta.url))

const model = (name: string, url: string, keys: object = {}) => ({ name, type: "openai", url, model: name, ...keys })

/** Three models, of which only `large` is right. */
const cascade = async (coder: object = {}) => {
  const { url, requests } = await endpoint((asked) => fenced(asked.model === "large" ? RIGHT : WRONG, "js"))
  const delegates = [
    model("small", url),
    model("mid", url, { price: { input: 1, output: 0 } }),
    model("large", url, { price: { input: 10, output: 0 } })
  ]
  const usual = { delegate: "small", fusion_delegate: ["mid", "large"], k: 1, tree_depth: 0, concurrency: 1 }
  const home = project({
    "add.test.mjs": TESTS,
    "tasks.jsonl": JSON.stringify({ id: "add", task: "add two numbers", tests: TESTS }),
    "coder.yaml": JSON.stringify({ delegates, coder: { ...usual, ...coder } })
  })
  const run = (...args: Array<string>) => home.coder([...args, "--config", "coder.yaml"])
  return { home, run, asked: () => requests.map((request) => request.model) }
}

it("tries the delegates in order, and says what each spent", async () => {
  const { run, asked } = await cascade()
  const { json } = await run(...SOLVE, "--json")
  expect(asked()).toEqual(["small", "mid", "mid", "large"])
  expect(json).toMatchObject({ passed: true, rung: "fusion", gens_spent: 4 })
  expect(json.by_delegate).toEqual([
    { delegate: "small", gens_spent: 1, usage: { input_tokens: 1000, output_tokens: 20, cost_usd: null } },
    { delegate: "mid", gens_spent: 2, usage: { input_tokens: 2000, output_tokens: 40, cost_usd: 0.002 } },
    { delegate: "large", gens_spent: 1, usage: { input_tokens: 1000, output_tokens: 20, cost_usd: 0.01 } }
  ])
})

it("takes repeated flags over the config, and asks nobody after a pass", async () => {
  const { run, asked } = await cascade()
  const { stderr } = await run(...SOLVE, "--fusion-delegate", "large", "--fusion-delegate", "mid")
  expect(asked()).toEqual(["small", "large"])
  expect(stderr).toContain("\n  large: 1 generation, 1000 + 20 tokens, $0.0100\n")
})

it("keeps a turn for each under the adaptive strategy", async () => {
  const { run, asked } = await cascade({ strategy: "adaptive", budget: 4, fusion_k: 1 })
  expect((await run(...SOLVE)).stderr).not.toContain("can run out")
  expect(asked()).toEqual(["small", "small", "mid", "large"])
})

it("warns of a delegate that the budget does not reach", async () => {
  const { run, asked } = await cascade({ budget: 3 })
  expect((await run(...SOLVE)).stderr).toContain("a budget of 3 can run out before large is tried. --budget 5")
  expect(asked()).toEqual(["small", "mid", "mid"])
})

it("holds every delegate to trust and to the doctor's check", async () => {
  const { home, run, asked } = await cascade({ delegate: "local", fusion_delegate: ["local", "large"] })
  expect(await home.coder(SOLVE)).toMatchObject({ code: 2, stderr: expect.stringContaining("coder trust") })
  expect(asked()).toEqual([])
  const { json } = await run(
    "doctor",
    "--json",
    "--delegate",
    "small",
    "--fusion-delegate",
    "mid",
    "--fusion-delegate",
    "large"
  )
  expect(json.checks.filter(({ name }: { name: string }) => name === "delegate")).toHaveLength(3)
})

it("serves a cascade over MCP", async () => {
  const { call } = await connect(["--config", "coder.yaml"], (await cascade()).home)
  expect(await call("coder_solve", { task: "add two numbers", tests: TESTS })).toMatchObject({
    passed: true,
    by_delegate: [{ delegate: "small" }, { delegate: "mid" }, { delegate: "large" }]
  })
})

it("an eval records and replays a cascade, and resumes only in the same order", async () => {
  const { home, run } = await cascade()
  const evaluate = (...args: Array<string>) => run("eval", "tasks.jsonl", "--json", ...args)
  const solved = { solved: { count: 1 }, total: { generations: 4 } }
  expect((await evaluate("--out", "live.jsonl", "--record", "replies.jsonl")).json).toMatchObject(solved)
  expect((await evaluate("--out", "again.jsonl", "--replay", "replies.jsonl")).json).toMatchObject(solved)
  const swapped = await evaluate("--out", "live.jsonl", "--fusion-delegate", "large", "--fusion-delegate", "mid")
  expect(swapped.json.error.message).toContain("other settings: fusion")
  await evaluate("--out", "one.jsonl", "--fusion-delegate", "large")
  expect(JSON.parse(home.read("one.jsonl")).setup.fusion).toEqual({ type: "openai", model: "large" })
})

it("a fix goes from a model to a model with tools to an ACP agent", async () => {
  const { url, requests } = await endpoint(() => "I cannot.")
  const { coder, write, dir } = project(FILES)
  const script = JSON.stringify({ journal: `${dir}/../journal`, steps: [{ write: ["solution.mjs", RIGHT] }] })
  const delegates = [
    model("plain", url),
    model("tools", url, { agent: true }),
    { name: "outside", type: "acp", command: process.execPath, args: [AGENT, script] }
  ]
  const search = { delegate: "plain", fusion_delegate: ["tools", "outside"], k: 1, tree_depth: 0, fusion_k: 1 }
  write("../cascade.yaml", JSON.stringify({ delegates, coder: search }))
  const fix = ["fix", "--verify", "node --test", "--config", "../cascade.yaml", "--json"]

  expect((await coder([...fix, "--goal", "be brief"])).json.error.message).toContain("settings of --agent")
  const { json } = await coder([...fix, "--max-turns", "2"])
  expect(json, json.note).toMatchObject({
    passed: true,
    by_delegate: [{ delegate: "plain" }, { delegate: "tools", usage: { input_tokens: 2000 } }, { delegate: "outside" }]
  })
  expect(requests.map((request) => [request.model, "tools" in request])).toEqual([
    ["plain", false],
    ["tools", true],
    ["tools", true]
  ])
})
