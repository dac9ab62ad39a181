import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { endpoint, fenced, project } from "./harness.js"

const edit = (path: string, text: string) => `${path}\n${fenced(text, "").replace(/.*\n/, "")}`
const CHECK = "grep -q yes answer.txt"
const FIX = ["fix", "--verify", CHECK, "--concurrency", "1", "--json"]
const fileOf = (home: ReturnType<typeof project>, id: string) =>
  join(home.env.XDG_STATE_HOME, "coder", "runs", `${id}.jsonl`)

it.each([
  ["--verify", ["--verify", CHECK]],
  ["another --forbid", ["--forbid", "other.txt"]],
  ["nothing else", []]
])("resuming with %s keeps the run's bounds", async (_, flags) => {
  const model = await endpoint(() => edit("answer.txt", "yes\n"))
  const home = project({ "answer.txt": "no, and private\n", "other.txt": "\n" })
  const { run_id } = (await home.coder([...FIX, ...model.flags, "--forbid", "answer.txt", "--budget", "1"])).json
  const resumed = await home.coder(["fix", "--resume", run_id, "--budget", "2", "--apply", "--json", ...flags])
  expect(resumed).toMatchObject({ code: 1, json: { applied: false, gens_spent: 2 } })
  expect(home.read("answer.txt")).toBe("no, and private\n")
  expect(model.requests.map(({ prompt }) => prompt).join()).not.toContain("and private")
})

it("a bare resume has the run's folder, caps and delegate, and then those of the last resume", async () => {
  const [model, other] = [await endpoint(() => edit("answer.txt", "still no\n")), await endpoint([])]
  const home = project({ "inner/answer.txt": "no\n", "answer.txt": "yes\n" })
  const env = { OPENAI_BASE_URL: other.url, OPENAI_MODEL: "other" }
  const first = await home.coder([...FIX, ...model.flags, "--dir", "inner", "--budget", "1", "--max-lines", "1"])
  const resume = async (...flags: Array<string>) =>
    (await home.coder(["fix", "--resume", first.json.run_id, "--json", ...flags], { env })).json

  expect(await resume()).toMatchObject({ status: "failed", gens_spent: 1, repair: { kind: "too-large" } })
  expect(await resume("--budget", "2", "--max-lines", "9")).toMatchObject({ gens_spent: 2 })
  const again = await resume()
  expect(again).toMatchObject({ status: "failed", gens_spent: 2 })
  expect(again.repair.kind).not.toBe("too-large")
  expect([model.requests.length, other.requests.length]).toEqual([2, 0])
})

it("a delegate that cannot be had again is refused, and no key is stored", async () => {
  const [model, other] = [await endpoint(() => edit("answer.txt", "no!\n")), await endpoint([])]
  const home = project({ "answer.txt": "no\n" })
  const config = join(home.dir, "..", "config.yaml")
  const declare = (url: string) =>
    writeFileSync(
      config,
      JSON.stringify({ delegates: [{ name: "d", type: "openai", url, model: "m", api_key: "k3y" }] })
    )
  const resume = (id: string, env = {}) => home.coder(["fix", "--resume", id, "--budget", "2"], { env })
  const refusal = (words: string) => ({ code: 2, stderr: expect.stringContaining(words) })

  declare(model.url)
  const declared = (await home.coder([...FIX, "--config", config, "--budget", "1"])).json.run_id
  expect(readFileSync(fileOf(home, declared), "utf8")).not.toContain("k3y")
  declare(other.url)
  expect(await resume(declared)).toMatchObject(refusal("another address"))
  declare(model.url)
  expect((await resume(declared)).code).toBe(1)
  expect(model.requests.map(({ authorization }) => authorization)).toEqual(["Bearer k3y", "Bearer k3y"])

  const env = { OPENAI_BASE_URL: model.url, OPENAI_MODEL: "m", OPENAI_API_KEY: "first" }
  const ambient = (await home.coder([...FIX, "--budget", "1"], { env })).json.run_id
  const moved = { ...env, OPENAI_BASE_URL: other.url, OPENAI_API_KEY: "second" }
  expect(await resume(ambient, moved)).toMatchObject(refusal("another address"))
  expect(await resume(ambient, { OPENAI_BASE_URL: model.url })).toMatchObject(refusal("OPENAI_API_KEY is not set"))

  const withoutSetup = readFileSync(fileOf(home, ambient), "utf8").replace(/"setup"/, '"unknown"')
  writeFileSync(fileOf(home, ambient), withoutSetup)
  expect(await resume(ambient, moved)).toMatchObject(refusal("does not say which delegate"))
  expect([model.requests.length, other.requests.length]).toEqual([3, 0])
})

it("a solve goes on from another folder, with its tests and caps, and writes only when asked", async () => {
  const model = await endpoint([fenced("def add(a, b):\n    return 0\n"), fenced("def add(a, b):\n    return a + b\n")])
  const home = project({ "test_add.py": "from solution import add\nassert add(2, 3) == 5\n", "away/file": "" })
  const solve = ["solve", "add(a, b)", "--tests", "test_add.py", "--out", "add.py", "--concurrency", "1", "--json"]
  const { run_id } = (await home.coder([...solve, ...model.flags, "--budget", "1"])).json
  const resume = ["solve", "--resume", run_id, "--json"]
  expect((await home.coder(resume, { cwd: "away" })).json).toMatchObject({ passed: false, gens_spent: 1 })
  expect((await home.coder([...resume, "--budget", "2"], { cwd: "away" })).json.passed).toBe(true)
  expect(existsSync(join(home.dir, "add.py"))).toBe(false)
})

it("a config's only delegate is used, and of several one must be picked", async () => {
  const [model, other] = [await endpoint(() => edit("answer.txt", "yes\n")), await endpoint([])]
  const delegate = (name: string) => ({ name, type: "openai", url: model.url, model: "m" })
  const home = project({
    "answer.txt": "no\n",
    "one.yaml": JSON.stringify({ delegates: [delegate("a")] }),
    "two.yaml": JSON.stringify({ delegates: [delegate("a"), delegate("b")] })
  })
  const env = { OPENAI_BASE_URL: other.url, OPENAI_MODEL: "other" }
  expect((await home.coder([...FIX, "--config", "one.yaml"], { env })).code).toBe(0)
  const refused = await home.coder([...FIX, "--config", "two.yaml"], { env })
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("declares a, b but picks none") })
  expect(other.requests).toEqual([])
})
