/** Runs the command with Node reporting another platform. That shows which way coder goes there, not that it works. */
import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { describe, expect, it } from "vitest"
import { RIGHT, TESTS } from "./add.js"
import { endpoint, fenced, onTerminal, project } from "./harness.js"

const pretence = (platform: NodeJS.Platform, release: string) => `
import os from "node:os"
import { syncBuiltinESMExports } from "node:module"
Object.defineProperty(process, "platform", { value: "${platform}" })
os.release = () => "${release}"
syncBuiltinESMExports()
`

/** A project, and a folder that stands for the rest of the machine. */
const on = (platform: NodeJS.Platform, files: Readonly<Record<string, string>>, release = "23.0.0") => {
  const home = project(files)
  const machine = project({ "pretence.mjs": pretence(platform, release) })
  const NODE_OPTIONS = `--import=${pathToFileURL(join(machine.dir, "pretence.mjs")).href}`
  Object.assign(home.env, { NODE_OPTIONS })
  const coder = (args: ReadonlyArray<string>, env: object = {}) =>
    home.coder(args, { env: { CODER_ISOLATION: "process", ...env } })
  return { home, machine, coder }
}

describe("with no sandbox", () => {
  const REFUSAL = /no sandbox here.*CODER_ISOLATION=process/
  const files = {
    "solution.py": RIGHT,
    "test_add.py": TESTS,
    "add.test.js": 'import { add } from "./add.js"\ntest("adds", () => expect(add(1, 2)).toBe(3))\n',
    "tasks.jsonl": `${JSON.stringify({ id: "add", task: "Add.", tests: TESTS })}\n`
  }

  it.each([
    ["solve", "Add.", "--tests", "add.test.js"],
    ["solve", "Add.", "--draft-tests", "--yes"],
    ["fix", "Add.", "--verify", "false"],
    ["fix", "Add.", "--draft-tests", "--yes", "--verify", "pytest"],
    ["eval", "tasks.jsonl", "--out", "rows.jsonl"]
  ])("refuses %s %s %s before it spends or downloads", async (command, ...args) => {
    const { home, machine } = on("darwin", files)
    const model = await endpoint([fenced(RIGHT)])
    const cache = join(machine.dir, "cache")
    const run = await home.coder([command, ...model.flags, ...args], { env: { CODER_CACHE_DIR: cache } })
    expect([run.code, run.stderr, model.requests]).toEqual([2, expect.stringMatching(REFUSAL), []])
    // Only the library of the sandbox that it tried.
    expect(readdirSync(cache).filter((name) => !name.includes("sandbox-runtime"))).toEqual([])
  })

  it("refuses in check, verify, the hook and the MCP server", async () => {
    const { home, machine } = on("darwin", files)
    const touch = `touch '${join(machine.dir, "ran")}'`
    for (const args of [["check", "solution.py", "--tests", "test_add.py"], ["verify", touch], ["mcp"]]) {
      expect(await home.coder(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(REFUSAL) })
    }
    expect((await home.coder(["verify", "--hook", touch], { stdin: "{}" })).json.systemMessage).toMatch(REFUSAL)
    expect(existsSync(join(machine.dir, "ran"))).toBe(false)
  })

  it("asks on a terminal, and remembers only a yes", async () => {
    const { home } = on("darwin", files)
    expect((await onTerminal(home, "coder verify true", [["from now on?", "n\n"]])).code).toBe(2)
    expect((await home.coder(["verify", "true"])).code).toBe(2)
    expect((await onTerminal(home, "coder doctor; coder verify true", [["from now on?", "y\n"]])).code).toBe(0)
    expect((await home.coder(["verify", "true"])).code).toBe(0)
  })

  it("takes a repository's consent only once its config is trusted", async () => {
    const { home } = on("darwin", { "coder.yaml": "sandbox: { require: process }\n" })
    expect(await home.coder(["verify", "true"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("coder trust")
    })
    await home.coder(["trust"])
    expect((await home.coder(["verify", "true"])).code).toBe(0)
  })
})

describe("on macOS", () => {
  it("holds a Python module to the memory limit", async () => {
    const hog = "import time\n\ndef add(a, b):\n    kept = b'x' * 300_000_000\n    time.sleep(600)\n"
    const { coder, machine } = on("darwin", {
      "solution.py": hog,
      "test_add.py": `from solution import add\n\ndef test_add():\n    assert add(1, 2) == 3\n`
    })
    machine.write("coder.yaml", "sandbox:\n  memory_mb: 200\n")
    const config = ["--config", join(machine.dir, "coder.yaml"), "--test-timeout", "100", "--per-test-timeout", "100"]
    const run = await coder(["check", "solution.py", "--tests", "test_add.py", "--json", ...config])
    expect(run.stdout, run.stderr).toContain("it used more than 200 MB of memory")
  })

  it("lets a command find the user's Python packages, wherever their build keeps them", async () => {
    const { coder, machine } = on("darwin", { "a.txt": "" })
    const folders = ["Library/Python/3.12/lib/python/site-packages", ".local/lib/python3.12/site-packages"]
    for (const folder of folders) machine.write(`${folder}/mine.py`, "")
    const finds = folders.map((folder) => `test -f "$HOME/${folder}/mine.py"`).join(" && ")
    const run = await coder(["verify", `sh -c '${finds} && test -z "$PYTHONUSERBASE"'`], { HOME: machine.dir })
    expect(run.code, run.stdout + run.stderr).toBe(0)
    for (const folder of folders) expect(existsSync(join(machine.dir, folder, "mine.py"))).toBe(true)
  })

  it.each([
    ["22.6.0", true],
    ["23.0.0", false]
  ])("with Darwin %s, refuses the embedded model: %s", async (release, refused) => {
    const { coder, machine } = on("darwin", {}, release)
    const run = await coder(["doctor", "--delegate", "local"], { CODER_CACHE_DIR: join(machine.dir, "cache") })
    expect(run.stdout.includes("needs macOS 14"), run.stdout).toBe(refused)
  })
})
