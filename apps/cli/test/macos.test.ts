/** Runs the command with Node reporting another platform. That shows which way coder goes there, not that it works. */
import { existsSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { describe, expect, it } from "vitest"
import { project } from "./harness.js"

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
  const coder = (args: ReadonlyArray<string>, env: object = {}) => home.coder(args, { env: { NODE_OPTIONS, ...env } })
  return { machine, coder }
}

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
