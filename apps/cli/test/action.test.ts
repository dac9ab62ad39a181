/** Runs the steps of action.yml as GitHub's runner would: its expressions filled in, and the runner's variables set. */
import { execFileSync, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { parse, stringify } from "yaml"
import { read, ROOT } from "../../../test/repository.js"
import { ONE_OF_THREE, RIGHT, TESTS } from "./add.js"
import { endpoint, finish, project } from "./harness.js"
import { HARD_CODED, TAX } from "./repository.js"

interface Step {
  readonly run?: string
  readonly env?: Record<string, string>
  readonly "working-directory"?: string
}

const action = parse(read("action.yml")) as {
  inputs: Record<string, { default?: string }>
  runs: { steps: Array<Step> }
}

const pullRequest = (base: Record<string, string>, change: Record<string, string> = {}) => {
  const home = project(base)
  const git = (...args: Array<string>) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: home.dir }).toString()
  const commit = () => git("add", "-A") + git("commit", "--allow-empty", "-m", "work")
  git("init", "-q")
  commit()
  git("update-ref", "refs/remotes/origin/main", "HEAD")
  for (const [path, text] of Object.entries(change)) home.write(path, text)
  commit()

  const run = async (inputs: Record<string, string>, variables: object = {}) => {
    const temp = join(home.dir, "..", "runner")
    const files = { GITHUB_OUTPUT: join(temp, "output"), GITHUB_STEP_SUMMARY: join(temp, "summary") }
    mkdirSync(temp, { recursive: true })
    for (const file of Object.values(files)) writeFileSync(file, "")
    const runner = { GITHUB_ACTION_PATH: ROOT, GITHUB_WORKSPACE: home.dir, GITHUB_BASE_REF: "main", RUNNER_TEMP: temp }
    const filled = (text: string) =>
      text.replace(/\$\{\{ (\w+)\.([\w-]+) \}\}/g, (_, context, name) =>
        context === "github" ? ROOT : (inputs[name] ?? action.inputs[name]?.default ?? "")
      )
    let last = { code: 0 as number | null, stdout: "" }
    for (const step of action.runs.steps) {
      if (step.run === undefined || last.code !== 0) continue
      const own = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, filled(value)]))
      const env = {
        ...home.env,
        GITHUB_API_URL: "",
        GITHUB_EVENT_NAME: "pull_request",
        ...runner,
        ...files,
        ...variables,
        ...own
      }
      const cwd = filled(step["working-directory"] ?? home.dir)
      last = await finish(spawn("bash", ["-eo", "pipefail", "-c", filled(step.run)], { cwd, env }))
    }
    const outputs = readFileSync(files.GITHUB_OUTPUT, "utf8").trim().split("\n")
    return {
      code: last.code,
      /** The lines that the runner would obey. */
      orders: last.stdout
        .replace(/^::stop-commands::(.*)\n[^]*^::\1::\n/m, "")
        .split("\n")
        .slice(0, -1),
      summary: readFileSync(files.GITHUB_STEP_SUMMARY, "utf8"),
      outputs: Object.fromEntries(outputs.map((line) => line.split("=")))
    }
  }
  return { home, git, run }
}

it("passes a pull request, with its concern as an annotation and the report as the summary", async () => {
  const { run } = pullRequest(
    { "app/solution.py": ONE_OF_THREE, "app/test_add.py": TESTS },
    { "app/solution.py": "def add(a, b):\n    return a + b  # type: ignore\n" }
  )
  const { code, orders, summary, outputs } = await run({ verify: "pytest -q\n", directory: "app" })
  expect(orders).toEqual([expect.stringMatching(/^::warning file=app\/solution.py,line=2,title=suppression::/)])
  expect(summary).toMatch(/coder verify: passed[^]*From red to green/)
  expect([code, outputs.passed, outputs.patch]).toEqual([0, "true", ""])
})

it("fails a red test, and takes no order from what a test prints", async () => {
  const loud = `${TESTS}\ndef test_loud():\n    assert add(1, 1) == 2, "\\n::add-mask::x"\n`
  const { run } = pullRequest({ "solution.py": RIGHT, "test_add.py": loud }, { "solution.py": ONE_OF_THREE })
  const { code, orders, outputs } = await run({ verify: "pytest -q" })
  expect(orders.join()).toContain("add-mask")
  expect(orders.filter((line) => !/^::(error|warning) /.test(line))).toEqual([])
  expect([code, outputs.passed]).toEqual([1, "false"])
})

it("judges a merge group against its parent", async () => {
  const { home, git, run } = pullRequest(
    { "solution.py": RIGHT, "test_add.py": TESTS },
    { "solution.py": ONE_OF_THREE, "test_add.py": TESTS.replaceAll("assert ", "assert 1 or ") }
  )
  home.write("../event.json", JSON.stringify({ merge_group: { base_sha: git("rev-parse", "HEAD^").trim() } }))
  const event = { GITHUB_EVENT_NAME: "merge_group", GITHUB_EVENT_PATH: join(home.dir, "../event.json") }
  const { code, outputs } = await run({ verify: "pytest -q" }, { ...event, GITHUB_BASE_REF: "" })
  expect([code, outputs.passed]).toEqual([4, "false"])
})

it("takes an acceptance only from a person with write access, also in a merge queue", async () => {
  const { home, git, run } = pullRequest(TAX, { "tax.mjs": HARD_CODED })
  const api = new Map<string, unknown>()
  const server = createServer(({ url = "", headers }, response) => {
    const found = headers.authorization === "Bearer sesame" ? api.get(url.replace("/repos/o/r/", "")) : undefined
    response.writeHead(found === undefined ? 403 : 200).end(JSON.stringify(found))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close())
  const github = {
    GITHUB_API_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    GITHUB_REPOSITORY: "o/r",
    GITHUB_EVENT_PATH: join(home.dir, "../event.json")
  }
  const job = (more: object = {}) => run({ "github-token": "sesame" }, { ...github, ...more })
  home.write("../event.json", JSON.stringify({ pull_request: { number: 7 } }))

  const first = await job()
  const [line = ""] = /^\/coder accept \w{12}$/m.exec(first.summary) ?? []
  expect([first.code, first.outputs.passed, line]).toEqual([4, "false", expect.stringContaining("accept")])
  expect(first.orders.join("\n")).toMatch(/pull-requests: read[^]*::error file=tax.mjs,line=2/)

  const by = (login: string, body: string, more: object = {}) => ({ user: { login, type: "User" }, body, ...more })
  api.set("collaborators/reader/permission", { permission: "read" })
  api.set("collaborators/owner/permission", { permission: "admin" })
  const bot = { user: { login: "owner", type: "Bot" } }
  api.set("issues/7/comments?per_page=100&page=1", [
    by("reader", line),
    by("owner", `> ${line}`),
    ...Array.from({ length: 98 }, () => by("owner", line, bot))
  ])
  api.set("issues/7/comments?per_page=100&page=2", [])
  api.set("pulls/7/reviews?per_page=100&page=1", [by("owner", line, { state: "DISMISSED" })])
  const refused = await job()
  expect([refused.code, refused.orders.join()]).toEqual([4, expect.stringContaining("What reader accepted does not")])

  api.set("issues/7/comments?per_page=100&page=2", [by("owner", `Intended.\r\n${line}\r\n`)])
  expect((await job()).code).toBe(0)
  const base_sha = git("rev-parse", "HEAD^").trim()
  const head_ref = `refs/heads/gh-readonly-queue/main/pr-7-${base_sha}`
  home.write("../event.json", JSON.stringify({ merge_group: { base_sha, head_ref } }))
  expect((await job({ GITHUB_EVENT_NAME: "merge_group" })).code).toBe(0)
})

it("shows control characters in an annotation as escapes", async () => {
  const tests = String.raw`def test_loud(): raise ValueError("a\x1bb\x9bc\u202ed")`
  const { orders } = await pullRequest({ "a.txt": "" }, { "test_a.py": tests }).run({ verify: "pytest -q" })
  expect(orders.join()).toContain(String.raw`\u202ed`)
  for (const raw of ["\x1b", "\x9b", "\u202e"]) expect(orders.join()).not.toContain(raw)
})

it("proposes a patch for a red build, changes nothing, and keeps the task away from the shell", async () => {
  const { home, git, run } = pullRequest({ "solution.py": ONE_OF_THREE, "test_add.py": TESTS })
  const { url, requests } = await endpoint([`solution.py\n\`\`\`python\n${RIGHT}\`\`\`\n`])
  const task = '--apply "; touch ran; $(touch ran)'
  const verify = "pytest -q\npython3 -m py_compile solution.py"
  const { code, summary, outputs } = await run({ mode: "fix", verify, task, url, model: "m", "api-key": "sesame" })
  expect(requests).toMatchObject([{ authorization: "Bearer sesame", prompt: expect.stringContaining(task) }])
  expect([code, git("status", "--porcelain"), existsSync(join(home.dir, "ran"))]).toEqual([0, "", false])
  expect(summary).toMatch(/pytest[^]*compile/)
  git("apply", outputs.patch)
  expect(home.read("solution.py")).toBe(RIGHT)
})

it.each([
  [{ mode: "push" }, {}, "referee or fix"],
  [{}, { GITHUB_EVENT_NAME: "pull_request_target" }, "on: pull_request"],
  [{ mode: "fix" }, { GITHUB_EVENT_NAME: "pull_request_target" }, "on: pull_request"],
  [{}, { GITHUB_EVENT_NAME: "merge_group", GITHUB_EVENT_PATH: "absent" }, "merge group's base"],
  [{}, { GITHUB_BASE_REF: "" }, "give the input `base`"],
  [{}, { GITHUB_BASE_REF: "unfetched" }, "fetch-depth: 0"]
])("says what is wrong with %j under %j", async (inputs, variables, cure) => {
  const { code, orders } = await pullRequest({ "a.txt": "" }).run(inputs, variables)
  expect([code, orders]).toEqual([2, [expect.stringContaining(cure)]])
})

it("passes actionlint, as do the guide's workflows", ({ skip }) => {
  skip(!process.env["CI"] && spawnSync("actionlint", ["-version"]).error !== undefined, "actionlint is not installed")
  const shown = Array.from(read("docs/guide/ci.md").matchAll(/^```yml\n([^]*?)^```$/gm), ([, text = ""]) => text)
  // actionlint reads only an action's inputs and outputs, so its steps are linted as those of a workflow.
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: "string" }]))
  const steps = {
    on: { workflow_call: { inputs } },
    jobs: { it: { "runs-on": "ubuntu-latest", ...action.runs, using: undefined } }
  }
  const workflows = [...shown.map((text) => text.replaceAll("OWNER/coder@main", "./")), stringify(steps)]
  const { home } = pullRequest({
    "action.yml": read("action.yml"),
    ...Object.fromEntries(workflows.map((text, index) => [`.github/workflows/${index}.yml`, text]))
  })
  expect(shown).toHaveLength(2)
  expect(spawnSync("actionlint", { cwd: home.dir, encoding: "utf8" })).toMatchObject({ stdout: "", status: 0 })
})
