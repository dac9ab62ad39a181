import { execFileSync } from "node:child_process"
import { chmodSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { describe, expect, it } from "vitest"
import { endpoint, project } from "./harness.js"

const WRONG = "def add(a, b):\n    return a - b\n"
const RIGHT = "def add(a, b):\n    return a + b\n"
const TESTS = "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"
const PYTEST = ["--verify", "python3 -m pytest -q"]
/** A check that costs no interpreter, for the tests that are not about pytest. */
const GREP = ["--verify", "grep -qF 'a + b' calc.py"]

const whole = (path: string, content: string) => `${path}\n\`\`\`\n${content}\`\`\`\n`

const repository = (files: Record<string, string> = {}) => {
  const made = project({ "calc.py": WRONG, "test_calc.py": TESTS, ...files })
  const git = (args: string, input?: string) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args.split(" ")], {
      cwd: made.dir,
      encoding: "utf8",
      input
    })
  for (const args of ["init -q", "add .", "commit -qm start"]) git(args)
  return { ...made, git }
}

describe("coder fix", () => {
  it("refuses weakened tests, repairs, and leaves a patch and a proof but an untouched tree", async () => {
    const repo = repository({ ".env": "TOKEN=hunter2\n" })
    const model = await endpoint([
      whole("test_calc.py", "def test_add():\n    pass\n"),
      whole("calc.py", "def add(a, b):\n    return 0\n"),
      whole("calc.py", RIGHT)
    ])
    const run = await repo.coder(["fix", ...PYTEST, ...model.flags, "-k", "1", "--report", "report", "--json"])
    expect(run.json).toMatchObject({
      passed: true,
      rung: "tree-search",
      gens_spent: 3,
      files: ["calc.py"],
      failing: [],
      red_to_green: ["test_calc.py::test_add"],
      tests: { passed: 1, failed: 0, skipped: 0 },
      usage: { input_tokens: 3000 }
    })
    expect(run.code).toBe(0)
    expect(model.requests[0]?.prompt).toContain(WRONG)
    expect(model.requests[2]?.prompt).toContain("Repair (test-failure)")
    expect(model.requests.map(({ prompt }) => prompt).join()).not.toContain("hunter2")
    expect(repo.git("status --porcelain")).toBe("?? report/\n")
    expect(repo.read("report/proof.md")).toContain(
      "| 1 | 0 | 0 passed, 1 failed, 0 skipped | 1 passed, 0 failed, 0 skipped |"
    )

    const verify = () => repo.coder(["verify", "--proof", "report/proof.json"])
    repo.git("apply", run.json.patch)
    expect(await verify()).toMatchObject({ code: 0, stdout: expect.stringMatching(/VERIFY_RESULT: PASS.*\n$/) })
    repo.write("calc.py", `${RIGHT}# Later.\n`)
    expect(await verify()).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/base has changed[^]*VERIFY_RESULT: FAIL.*\n$/)
    })
  })

  it("applies a pass with its line ends and mode, and says that an exit code judged it", async () => {
    const repo = repository({ "calc.py": WRONG.replaceAll("\n", "\r\n") })
    chmodSync(join(repo.dir, "calc.py"), 0o755)
    const run = await repo.coder(["fix", ...GREP, ...(await endpoint([whole("calc.py", RIGHT)])).flags, "--apply"])
    expect(run).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^diff --git/),
      stderr: expect.stringContaining("exit code")
    })
    expect(repo.read("calc.py")).toBe(RIGHT.replaceAll("\n", "\r\n"))
    expect(statSync(join(repo.dir, "calc.py")).mode & 0o777).toBe(0o755)
  })

  it("keeps the patch and the user's edit when the file changed meanwhile", async () => {
    const repo = repository()
    const model = await endpoint(() => {
      repo.write("calc.py", `${WRONG}# Mine.\n`)
      return whole("calc.py", RIGHT)
    })
    const env = { CODER_CACHE_DIR: join(repo.dir, "../cache") }
    const run = await repo.coder(["fix", ...GREP, ...model.flags, "--apply", "--json"], { env })
    expect(run.json).toMatchObject({
      passed: true,
      applied: false,
      patch: expect.stringContaining("+    return a + b"),
      error: { kind: "conflict" }
    })
    expect(run).toMatchObject({ code: 3, stderr: expect.stringContaining("It is kept in") })
    expect(repo.read("calc.py")).toContain("# Mine.")
  })

  it("leaves out an untracked file that it may not read, and says so", async ({ skip }) => {
    skip(process.getuid?.() === 0, "root may read any file")
    const home = repository()
    writeFileSync(join(home.dir, "private.txt"), "", { mode: 0 })
    const { flags } = await endpoint([whole("calc.py", RIGHT)])
    const run = await home.coder(["fix", ...flags, ...GREP])
    expect(run.stderr).toContain("private.txt")
    expect(run.code).toBe(0)
  })

  it("gives in its help the time limit that its commands have", async () => {
    const { stdout } = await project({}).coder(["fix", "--help"])
    expect(stdout).toMatch(/--test-timeout <seconds> +for each command \(default: 300\)/)
  })

  it("has nothing to do on green, and ends unverified with a task unless it is a refactor", async () => {
    const repo = repository({ "calc.py": RIGHT })
    const model = await endpoint(() => whole("calc.py", `# Sums.\n${RIGHT}`))
    const fix = (...args: ReadonlyArray<string>) =>
      repo.coder(["fix", ...args, ...GREP, ...model.flags, "--apply", "--json"])
    expect(await fix()).toMatchObject({ code: 0, json: { passed: true, gens_spent: 0, patch: "" } })
    expect(await fix("Add a comment")).toMatchObject({ code: 4, json: { passed: null, files: ["calc.py"] } })
    expect(repo.read("calc.py")).toBe(RIGHT)
    expect(await fix("Add a comment", "--refactor")).toMatchObject({ code: 0, json: { applied: true } })
  })

  it("neither prints nor applies a patch that breaks a limit", async () => {
    const repo = repository()
    const model = await endpoint([whole("calc.py", RIGHT)])
    const run = await repo.coder(["fix", ...GREP, ...model.flags, "--max-lines", "1", "--budget", "1", "--apply"])
    expect(run).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("the limit is 1") })
    expect(repo.read("calc.py")).toBe(WRONG)
  })

  it.each([
    [[], "no command"],
    [["--verify", "pytset -q"], "cannot work"],
    [[...GREP, "--allow", "calc.py", "--forbid", "calc.py"], "both allowed and forbidden"],
    [[...PYTEST, "--target", "test_ad"], "The nearest id is test_calc.py::test_add"],
    [["--plan", "plan.json"], "Did you mean allowed_files?"]
  ])("spends nothing on %j", async (args, message) => {
    const repo = project({
      "calc.py": WRONG,
      "test_calc.py": TESTS,
      "plan.json": '[{"patch_id":"a","goal":"b","alowed_files":[]}]'
    })
    const model = await endpoint([])
    const run = await repo.coder(["fix", ...args, ...model.flags, "--json"])
    expect(run).toMatchObject({
      code: 2,
      json: { gens_spent: 0, error: { message: expect.stringContaining(message) } }
    })
    expect(model.requests).toEqual([])
  })

  it("works through the tool loop with --agent", async () => {
    const write = { name: "write", arguments: JSON.stringify({ path: "calc.py", content: RIGHT }) }
    const calls = [write, { name: "verify", arguments: "{}" }].map((call, id) => ({
      delta: { tool_calls: [{ index: 0, id: `call-${id}`, type: "function", function: call }] }
    }))
    const model = await endpoint([...calls, "Done."])
    const run = await repository().coder(["fix", "--agent", ...GREP, ...model.flags, "--json"])
    expect(run).toMatchObject({ code: 0, json: { gens_spent: 1, files: ["calc.py"] } })
  })

  it("judges what an ACP agent leaves in its copy", async () => {
    const repo = repository()
    const agent = fileURLToPath(new URL("../../../packages/delegates/test/fixtures/acpAgent.mjs", import.meta.url))
    const fix = (...writes: ReadonlyArray<ReadonlyArray<string>>) => {
      const script = JSON.stringify({
        journal: join(repo.dir, "../journal"),
        steps: writes.map((write) => ({ write }))
      })
      const delegates = [{ name: "agent", type: "acp", command: process.execPath, args: [agent, script] }]
      repo.write("../agent.yaml", JSON.stringify({ delegates, coder: { delegate: "agent", budget: 1 } }))
      return repo.coder(["fix", "--config", "../agent.yaml", ...GREP, "--json"])
    }
    expect(await fix(["calc.py", RIGHT])).toMatchObject({ code: 0, json: { files: ["calc.py"] } })
    expect(await fix(["calc.py", RIGHT], ["conftest.py", ""])).toMatchObject({
      code: 1,
      json: { repair: { kind: "protected-file" } }
    })
    expect(repo.git("status --porcelain")).toBe("")
  })

  it("carries out what coder plan printed", async () => {
    const repo = repository()
    const planned = await repo.coder(["plan", "Fix add in calc.py and update the README", ...GREP])
    expect(planned.json.units).toMatchObject([
      { patch_id: "1-implementation", allowed_files: ["calc.py", "./*"] },
      { patch_id: "2-docs" }
    ])
    repo.write("../plan.json", planned.stdout)
    const model = await endpoint([whole("calc.py", RIGHT), whole("README.md", "It adds.\n")])
    const run = await repo.coder(["fix", "--plan", "../plan.json", ...model.flags, "--json"])
    expect(run.json).toMatchObject({
      passed: true,
      gens_spent: 2,
      files: ["README.md", "calc.py"],
      attempts: [{ id: 1 }, { id: 2 }]
    })
    expect(model.requests[1]?.prompt).toContain(RIGHT)
  })
})
