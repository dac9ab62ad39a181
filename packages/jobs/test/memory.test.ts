/** What `verify` remembers. Each run of the checks prints a word of its own, so an answer shows which run it came from. */
import * as Sandbox from "@coder/host/Sandbox"
import * as Effect from "effect/Effect"
import * as Fc from "effect/FastCheck"
import { execFileSync } from "node:child_process"
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { Verify } from "../src/index.js"
import { committed, type Files, run } from "./repository.js"

let cache = ""
beforeEach(() => void vi.stubEnv("CODER_CACHE_DIR", (cache = join(committed({ keep: "" }).directory, "cache"))))
afterEach(() => void vi.unstubAllEnvs())

const CHECK = `const { existsSync, readFileSync } = require("node:fs")
const read = (file) => (existsSync(file) ? Number(readFileSync(file, "utf8")) : 0)
require("node:test")("sum", () => {
  console.log("run " + require("node:crypto").randomUUID())
  const sum = require("./source.js") + require("dependency") + read("ignored.txt") + read("untracked.txt") + Number(process.env.SHOP_EXTRA ?? 0)
  require("node:assert").equal(sum % 2, 0)
})
`

const project = (files: Files = {}) => {
  const made = committed({
    ".gitignore": "node_modules\nignored.txt\nnotes.log\n",
    "a.test.js": CHECK,
    "source.js": "module.exports = 0\n",
    ...files
  })
  made.write({ "node_modules/dependency/index.js": "module.exports = 0\n", "ignored.txt": "0", "notes.log": "" })
  /** A file that has only just been written could be written again within the same tick of the disk's clock. */
  const verify = async (input: Partial<Verify.Input> = {}, sandbox: Sandbox.Options = {}) => {
    await setTimeout(30)
    const job = Verify.run({ directory: made.directory, commands: ["node --test"], ...input })
    return run(Effect.provide(job, Sandbox.layer(sandbox)))
  }
  return { ...made, verify }
}

const runOf = ({ output }: Verify.Result) => /run [\da-f-]{36}/.exec(output)?.[0]

describe("an answer", () => {
  it("is given again while nothing changes, unless a fresh one is asked for", async () => {
    const { verify } = project()
    const first = await verify()
    expect(await verify()).toEqual({ ...first, remembered: true })
    expect(runOf(await verify({ fresh: true }))).not.toBe(runOf(first))
  })

  it("needs no run after a change to an ignored file that the checks did not open, or one that is taken back", async () => {
    const { verify, write } = project()
    const first = await verify()
    write({ "notes.log": "more", "source.js": "module.exports = 2\n" })
    expect(runOf(await verify())).not.toBe(runOf(first))
    write({ "source.js": "module.exports = 0\n" })
    expect(runOf(await verify())).toBe(runOf(first))
  })

  it("is kept though a test's name holds a password of the project's own", async () => {
    const { verify, write } = project({
      "b.test.js": 'require("node:test")("http://me:s3cr3t-pw9@example.test", () => {})\n'
    })
    const first = await verify()
    write({ "notes.log": "more" })
    expect(runOf(await verify())).toBe(runOf(first))
  })

  it("that was green is not given again once a fresh run has failed", async () => {
    const tools = committed({ "bin/data/flag": "yes" })
    vi.stubEnv("PATH", `${process.env["PATH"]}:${join(tools.directory, "bin")}`)
    const { verify } = project()
    const commands = [["grep", "-q", "yes", join(tools.directory, "bin/data/flag")]]
    expect((await verify({ commands })).passed).toBe(true)
    tools.write({ "bin/data/flag": "no" })
    expect((await verify({ commands, fresh: true })).passed).toBe(false)
    expect((await verify({ commands })).passed).toBe(false)
  })

  it("that is red is believed only once it has come twice", async () => {
    const { verify } = project({ "source.js": "module.exports = 1\n" })
    const answers = [await verify(), await verify(), await verify()]
    expect(answers.map(({ passed, remembered }) => [passed, remembered])).toEqual([
      [false, undefined],
      [false, undefined],
      [false, true]
    ])
  })

  it.each<[string, Sandbox.Options]>([
    ["the network", { network: true }],
    ["a port", { ports: [9] }],
    ["a folder to write", { writable: ["/nonexistent"] }],
    ["no sandbox", { isolation: "process", require: "process" }]
  ])("is never kept from a run that had %s", async (_, sandbox) => {
    const { verify } = project()
    expect(runOf(await verify({}, sandbox))).not.toBe(runOf(await verify({}, sandbox)))
  })

  it("lapses with an edit to a package that Python loaded from outside the project", async () => {
    const outside = committed({ keep: "" })
    const python = join(outside.directory, "venv/bin/python")
    execFileSync("python3", ["-m", "venv", "--without-pip", join(outside.directory, "venv")])
    const site = execFileSync(python, ["-c", "import site; print(site.getsitepackages()[0])"]).toString().trim()
    writeFileSync(join(site, "rates.py"), "RATE = 1\n")
    const { verify } = project()
    const input = { commands: [[python, "-c", "import rates; assert rates.RATE == 1"]] }
    await verify(input)
    expect(await verify(input)).toMatchObject({ passed: true, remembered: true })
    writeFileSync(join(site, "rates.py"), "RATE = 2\n")
    expect((await verify(input)).passed).toBe(false)
  })

  it("lapses with an edit to a tracked file in a folder that is usually a build's", async () => {
    const { verify, write } = project({ "pom.xml": "", "target/expected.txt": "right" })
    const input = { commands: ["grep -q right target/expected.txt"] }
    expect((await verify(input)).passed).toBe(true)
    write({ "target/expected.txt": "wrong" })
    expect((await verify(input)).passed).toBe(false)
  })

  it("is not kept if a file was removed while the checks ran", async () => {
    const { verify, write } = project({ "needed.txt": "" })
    const input = { commands: ["sh -c 'sleep 2; cat needed.txt'"] }
    const running = verify(input)
    await vi.waitUntil(
      () => existsSync(join(cache, "projects")) && execFileSync("find", [cache, "-name", "needed.txt"]).length > 0,
      { timeout: 60_000 }
    )
    write({ "needed.txt": null })
    expect((await running).passed).toBe(true)
    expect((await verify(input)).passed).toBe(false)
  })

  it("lapses with a new tag, if the checks asked git", async () => {
    const { directory, verify } = project()
    const input = { commands: ["sh -c 'test -z \"$(git tag)\"'"] }
    expect((await verify(input)).passed).toBe(true)
    execFileSync("git", ["tag", "v1"], { cwd: directory })
    expect((await verify(input)).passed).toBe(false)
  })

  it("is kept where no check can see it, with no secret, and a damaged one is only run again", async () => {
    const { verify } = project()
    vi.stubEnv("SHOP_TOKEN", "tok-0123456789abcdef")
    await verify({ commands: ["sh -c 'echo $SHOP_TOKEN'"] }, { env: ["SHOP_TOKEN"] })
    expect((await verify({ commands: [["ls", join(cache, "memory")]] })).passed).toBe(false)
    const first = await verify()
    for (const name of readdirSync(join(cache, "memory"))) {
      expect(readFileSync(join(cache, "memory", name), "utf8")).not.toContain("tok-0123456789abcdef")
      writeFileSync(join(cache, "memory", name), '{"sources": 1')
    }
    expect(runOf(await verify())).not.toBe(runOf(first))
  })
})

describe("a remembered verdict equals a fresh one", () => {
  const PLACES = ["source.js", "node_modules/dependency/index.js", "ignored.txt", "untracked.txt"]
  const step = Fc.record({
    what: Fc.constantFrom(...PLACES, "variable", "lend", "remove", "commit", "nothing"),
    digit: Fc.integer({ min: 0, max: 2 })
  })

  it.each([1, 2, 3])("after random edits to files, dependencies and settings (seed %i)", async (seed) => {
    const { directory, verify, write } = project()
    let sandbox: Sandbox.Options = {}
    const gist = ({ passed, failing, review, error }: Verify.Result) => ({ passed, failing, review, error })
    for (const { what, digit } of Fc.sample(step, { seed, numRuns: 10 })) {
      const file = join(directory, what)
      const before = statSync(file, { throwIfNoEntry: false })
      if (PLACES.includes(what)) write({ [what]: what.endsWith(".js") ? `module.exports = ${digit}\n` : `${digit}` })
      // Its size and its time are as they were.
      if (before) utimesSync(file, before.atime, before.mtime)
      if (what === "variable") vi.stubEnv("SHOP_EXTRA", `${digit}`)
      if (what === "lend") sandbox = { env: sandbox.env ? undefined : ["SHOP_EXTRA"] }
      if (what === "remove") rmSync(join(directory, digit ? "ignored.txt" : "untracked.txt"), { force: true })
      if (what === "commit")
        execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "--allow-empty", "-am", "x"], {
          cwd: directory
        })
      const remembered = await verify({ base: "HEAD" }, sandbox)
      expect(gist(remembered), what).toEqual(gist(await verify({ base: "HEAD", fresh: true }, sandbox)))
    }
  })
})
