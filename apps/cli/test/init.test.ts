import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { existsSync, readFileSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { parse } from "yaml"
import { endpoint, onTerminal, PATIENCE, project } from "./harness.js"
import { repository, TAX } from "./repository.js"

const CHECK = "node --test"

const withTest = (code: string, files: Record<string, string> = {}) =>
  repository({
    "a.test.mjs": [
      'import { equal } from "node:assert"',
      'import { once } from "node:events"',
      'import * as fs from "node:fs"',
      'import { connect } from "node:net"',
      'import { test } from "node:test"',
      'test("plain", () => {})',
      code
    ].join("\n"),
    ...files
  })

const WANTS_VARIABLE = 'test("rates", { skip: !process.env.RATES }, () => {})'

const listening = async (reply = "") => {
  const server = createServer((socket) => socket.on("error", () => {}).end(reply))
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close())
  return { server, port: (server.address() as AddressInfo).port }
}

describe("the config", PATIENCE, () => {
  it("gains the project's own command, and a second run changes nothing", async () => {
    const home = withTest("", { "package.json": JSON.stringify({ scripts: { test: CHECK } }) })
    const first = await home.coder(["init", "--yes", "--hook", "claude", "--json"])
    expect(first).toMatchObject({ code: 0, json: { passed: true, compared: true, tests: { passed: 1 } } })
    expect(parse(home.read("coder.yaml"))).toEqual({ verify: { commands: ["npm test"] } })
    expect((await home.coder(["init", "--yes", "--hook", "claude", "--json"])).json.written).toEqual([])
  })

  it("lends the variable and the file that tests want, and no others, and is then trusted", async () => {
    const home = withTest(
      [
        WANTS_VARIABLE,
        'test("token", () => equal(fs.readFileSync(".env", "utf8").length, 22))',
        'test("for nobody", { skip: process.env.IDLE !== "run" }, () => {})'
      ].join("\n"),
      { ".gitignore": ".env*\n", ".env": "TOKEN=k9Qx27mPzt41Lw0\n", ".env.production": "A=1\n" }
    )
    const env = { RATES: "1", IDLE: "no" }
    const { code, stdout } = await home.coder(["init", CHECK, "--yes"], { env })
    expect(parse(home.read("coder.yaml")).sandbox).toEqual({ env: ["RATES"], readable: [".env"] })
    expect(stdout).toContain("read .env, with any secret")
    expect(code).toBe(0)
    expect((await home.coder(["verify", "--json"], { env })).json.tests).toEqual({ passed: 3, failed: 0, skipped: 1 })
  })

  it.each([
    [
      "comments",
      "# ours\nverify: # checks\n    timeout: 90 # slow\nother: {a: 1}\n",
      ["# ours", "# checks", "    timeout: 90 # slow", "{a: 1}"]
    ],
    ["a blank section", "verify: # later\r\n", ["# later\r\n"]],
    ["nothing but a comment", "# ours\n", ["# ours"]],
    ["an alias", "shared: &shared { timeout: 90 }\nverify: *shared\n", ["shared: &shared { timeout: 90 }"]]
  ])("keeps %s", async (_, text, kept) => {
    const home = withTest("", { "coder.yaml": text })
    expect((await home.coder(["init", CHECK])).code).toBe(0)
    const before = parse(text) ?? {}
    expect(parse(home.read("coder.yaml"))).toEqual({ ...before, verify: { ...before.verify, commands: [CHECK] } })
    for (const part of kept) expect(home.read("coder.yaml")).toContain(part)
  })

  it("does not trust what the file already held", async () => {
    const loose = withTest("", { "coder.yaml": "sandbox: { network: true }\n" })
    expect(await loose.coder(["init", CHECK, "--yes"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("coder trust")
    })

    const home = withTest(WANTS_VARIABLE, { "coder.yaml": "delegates: [{ name: a, type: acp, command: x }]\n" })
    const { stderr } = await home.coder(["init", CHECK, "--yes"], { env: { RATES: "1" } })
    expect(stderr).toContain("coder trust")
    expect((await home.coder(["verify"])).code).toBe(2)
  })

  it("does not replace the user's own unasked", async () => {
    const home = withTest("")
    home.write("../config/coder/coder.yaml", "sandbox: { require: landlock }\n")
    const { code, stderr } = await home.coder(["init", CHECK])
    expect([code, existsSync(join(home.dir, "coder.yaml"))]).toEqual([2, false])
    expect(stderr).toContain("would take the place of")
  })

  it("leaves the user their own delegates and caps", async () => {
    const home = withTest("assert 1 == 2")
    const model = await endpoint(() => "I cannot.")
    const url = model.flags[model.flags.indexOf("--url") + 1]
    home.write(
      "../config/coder/coder.yaml",
      `delegates: [{ name: own, type: openai, url: "${url}", model: m }]\ncoder: { budget: 1 }\n`
    )
    await home.coder(["init", CHECK, "--yes"])
    expect((await home.coder(["fix", "--json"])).json).toMatchObject({
      gens_spent: 1,
      by_delegate: [{ delegate: "own" }]
    })
  })

  it("is not written for a command that cannot work", async () => {
    const home = withTest("")
    const { code, stderr } = await home.coder(["init", "no-such-runner", "--yes"])
    expect([code, existsSync(join(home.dir, "coder.yaml"))]).toEqual([2, false])
    expect(stderr).toContain("no-such-runner")
  })
})

describe("the comparison", PATIENCE, () => {
  it("runs nothing outside the sandbox without consent, and doubts a skip", async () => {
    const home = withTest(`${WANTS_VARIABLE}\nfs.writeFileSync("ran", "")`)
    const ran = await home.coder(["init", CHECK, "--json"], { env: { RATES: "1" } })
    expect(ran).toMatchObject({ code: 4, json: { passed: null, compared: false } })
    expect(existsSync(join(home.dir, "ran"))).toBe(false)
  })

  it("names a test that still differs", async () => {
    const home = withTest('test("home", { skip: process.env.HOME !== fs.readFileSync("home", "utf8") }, () => {})')
    home.write("home", process.env["HOME"] ?? "")
    const { code, stdout } = await home.coder(["init", CHECK, "--yes"])
    expect(stdout).toContain("a.test.mjs > home: passed outside the sandbox, skipped in it")
    expect(code).toBe(1)
  })

  it.each([
    ["writes a build that the tests load", "cp tax.mjs dist/", ["npm run build"]],
    ["does not write a build that fails", "false", undefined]
  ])("%s", async (_, build, setup) => {
    const home = withTest('import { tax } from "./dist/tax.mjs"\ntest("adds", () => equal(tax(1), 20))', {
      ".gitignore": "dist\n",
      "package.json": JSON.stringify({ scripts: { build } }),
      "tax.mjs": TAX["tax.mjs"],
      "dist/tax.mjs": TAX["tax.mjs"]
    })
    expect((await home.coder(["init", CHECK, "--yes"])).code).toBe(0)
    expect(parse(home.read("coder.yaml")).verify.setup).toEqual(setup)
  })

  it("lends a port only on a yes", async () => {
    const { port } = await listening("hello")
    const home = withTest(`test("greets", () => once(connect(${port}, "127.0.0.1"), "data"))`)
    const init = (answer: string) =>
      onTerminal(home, `coder init "${CHECK}"`, [
        ["any database that the tests use", "y\n"],
        ["verify.reset", `${answer}\n`]
      ])
    expect((await init("n")).stdout).toContain("greets: passed outside the sandbox, failed in it")
    expect(parse(home.read("coder.yaml")).sandbox).toBeUndefined()
    await init("y")
    expect(parse(home.read("coder.yaml")).sandbox).toEqual({ ports: [port] })
  })

  it("gives a fresh Redis in place of the user's", async () => {
    const { server, port } = await listening()
    await once(server.close(), "close")
    const redis = spawn("redis-server", ["--bind", "127.0.0.1", "--port", String(port), "--save", ""])
    onTestFinished(() => void redis.kill())
    const ask = (...words: Array<string>) => spawnSync("redis-cli", ["-p", String(port), ...words]).stdout.toString()
    await expect.poll(() => ask("ping"), PATIENCE).toBe("PONG\n")
    const home = withTest(
      `test("counts", async () => { const db = connect(${port}, "127.0.0.1"); db.write("INCR runs\\r\\n"); await once(db, "data"); db.end() })`
    )
    expect((await home.coder(["init", CHECK, "--yes"])).code).toBe(0)
    expect(parse(home.read("coder.yaml"))).toEqual({
      verify: { commands: [CHECK], services: [{ command: expect.anything(), port }] }
    })
    expect((await home.coder(["verify"])).code).toBe(0)
    expect(ask("get", "runs")).toBe("1\n")
  })
})

describe("hooks", PATIENCE, () => {
  const manual = readFileSync(new URL("../../../docs/agents.md", import.meta.url), "utf8")
  const documented = (file: string) =>
    JSON.parse(/```json\n([^]*?)```/.exec(manual.split(`In \`${file}\``)[1] ?? "")?.[1] ?? "")

  it("are those of the manual", async () => {
    const home = project(TAX)
    await home.coder(["init", ...["codex", "gemini", "copilot", "cursor"].flatMap((agent) => ["--hook", agent])])
    expect((await home.coder(["init", "--hook", "claude"])).stderr).toContain("may run the hook twice")
    for (const file of [
      ".claude/settings.json",
      ".codex/hooks.json",
      ".gemini/settings.json",
      ".github/hooks/coder.json",
      ".cursor/hooks.json"
    ])
      expect(JSON.parse(home.read(file))).toEqual(documented(file))
  })

  it("are not doubled for an agent that reads Claude's", async () => {
    const home = project(TAX)
    const { json } = await home.coder(["init", "--hook", "cursor", "--hook", "claude", "--json"])
    expect(json.written).toEqual([join(home.dir, ".claude/settings.json")])
  })

  it("keep comments, other hooks and an adapted hook of ours", async () => {
    const ours = '{ "hooks": [{ "type": "command", "command": "npx coder verify --hook --strict" }] }'
    const home = project({
      ...TAX,
      ".gemini/settings.json": `{\n\t// mine\n\t"hooks": {\n\t\t"AfterAgent": [${ours}],\n\t\t"BeforeTool": []\n\t}\n}\n`
    })
    await home.coder(["init", "--hook", "gemini"])
    const text = home.read(".gemini/settings.json")
    expect(text).toContain(`\t// mine\n\t"hooks": {\n\t\t"AfterAgent": [${ours}],`)
    expect(JSON.parse(text.replace("// mine", "")).hooks).toMatchObject({
      BeforeTool: [],
      SessionStart: [JSON.parse(ours)]
    })
  })

  it("refuse a broken file, and an unknown agent", async () => {
    const home = project({ ...TAX, ".claude/settings.json": '{\n  "hooks": \n' })
    const { code, stderr } = await home.coder(["init", "--hook", "claude"])
    expect([code, home.read(".claude/settings.json")]).toEqual([2, '{\n  "hooks": \n'])
    expect(stderr).toContain("settings.json is not JSON at line 3")
    expect((await home.coder(["init", "--hook", "vim"])).code).toBe(2)
  })
})
