import { execFileSync } from "node:child_process"
import { existsSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { FILES, RIGHT, SOLVE, TESTS } from "./addModule.js"
import { BROKEN, EDIT, jsonl, repository, REPOSITORY_TASK } from "./batches.js"
import { connect, endpoint, fenced, PATIENCE, project } from "./harness.js"

const MINE = "mine\n"
const GREP = ["--verify", "grep -qF 'a + b' calc.py"]
const TASK = { id: "add", task: "add", tests: TESTS, language: "javascript", reference: RIGHT }
const EVAL = ["eval", "tasks.jsonl", "--out", "out.jsonl", "--json"]
const DRAFT = ["solve", "add", "--draft-tests", "--concurrency", "1", "--tests-out", "mine.test.mjs"]

describe("a file that coder did not write", PATIENCE, () => {
  it.each([
    ["mine.test.mjs", DRAFT],
    ["proof.json", ["fix", ...GREP, "--report", "."]],
    ["proof.md", ["fix", ...GREP, "--report", "."]],
    ["patch.diff", ["fix", ...GREP, "--report", "."]],
    ["index.html", [...EVAL, "--html", "index.html"]],
    ["notes.jsonl", [...EVAL, "--record", "notes.jsonl"]]
  ])("is refused before anything is spent: %s", async (file, args) => {
    const model = await endpoint([])
    const home = project({ [file]: MINE, "calc.py": BROKEN, "tasks.jsonl": jsonl(TASK) })
    const run = await home.coder([...args, ...model.flags])
    expect([run.code, model.requests, home.read(file)]).toEqual([2, [], MINE])
    expect(run.stderr).toContain(`${file} is not`)
  })

  it.each(["verify.json", "verify.md"])("is left by verify, which does write over its own %s", async (file) => {
    const home = project()
    const verify = async () => (await home.coder(["verify", "true", "--report", "."])).code
    expect([await verify(), await verify()]).toEqual([0, 0])
    home.write(file, MINE)
    expect([await verify(), home.read(file)]).toEqual([2, MINE])
  })

  it("is left when it comes during the run, while an earlier proof or page is replaced", async () => {
    const proof = readFileSync(new URL("../../../test/formats/1/proof.json", import.meta.url), "utf8")
    const home = project({ "calc.py": BROKEN, "r/proof.json": proof, "r/patch.diff": JSON.parse(proof).patch })
    const model = await endpoint(() => {
      if (model.requests.length === 3) home.write("r/proof.md", MINE)
      return EDIT
    })
    const fix = async () => (await home.coder(["fix", ...GREP, "--report", "r", ...model.flags])).code
    expect([await fix(), await fix(), await fix(), home.read("r/proof.md")]).toEqual([0, 0, 3, MINE])
    const show = async (file: string) => (await home.coder(["show", "--html", file])).code
    expect([await show("p.html"), await show("p.html"), await show("r/proof.md")]).toEqual([0, 0, 2])
  })

  it("is kept when --out replaces it", async () => {
    const home = project({ ...FILES, "add.mjs": MINE })
    const run = await home.coder([...SOLVE, "--out", "add.mjs", ...(await endpoint([fenced(RIGHT, "js")])).flags])
    expect([run.code, home.read("add.mjs")]).toEqual([0, RIGHT])
    expect(readFileSync(/is kept in (.*)\.$/m.exec(run.stderr)?.[1] ?? "", "utf8")).toBe(MINE)
  })

  it("includes a draft once it is edited, but not before", async () => {
    const home = project()
    const draft = async (tests: string, ...flags: ReadonlyArray<string>) => {
      const model = await endpoint([fenced(tests, "js"), fenced(RIGHT, "js")])
      return (await home.coder([...DRAFT, ...flags, ...model.flags])).code
    }
    expect(await draft(`${TESTS}\n`)).toBe(4)
    // As an earlier release left it: with a record alone.
    rmSync(join(home.env.XDG_STATE_HOME, "coder/drafts"), { recursive: true })
    expect([await draft(`${TESTS}\n// 2\n`, "--no-record"), await draft(`${TESTS}\n// 3\n`)]).toEqual([4, 4])
    home.write("mine.test.mjs", `${home.read("mine.test.mjs")}// Mine.\n`)
    expect(await draft(TESTS)).toBe(2)
  })

  it("is safe beside eval's results, and a new recording of a task takes the place of the old", async () => {
    const home = project({ "tasks.jsonl": jsonl(TASK), "out.jsonl.tmp": MINE })
    const model = await endpoint(() => fenced(`${RIGHT}// ${model.requests.length}\n`, "js"))
    const record = ["--record", "replies.jsonl", "--html", "page.html", ...model.flags]
    await home.coder([...EVAL, ...record])
    home.write("out.jsonl", home.read("out.jsonl").repeat(2))
    expect((await home.coder([...EVAL, ...record])).code).toBe(0)
    const again = await home.coder(["eval", "tasks.jsonl", "--out", "again.jsonl", ...record])
    expect([again.code, home.read("out.jsonl.tmp")]).toEqual([0, MINE])
    expect(JSON.parse(home.read("replies.jsonl")).reply).toContain("// 2")
    expect(again.stderr).toContain("is kept in")
  })
})

describe("an edit during the run", PATIENCE, () => {
  const CHECK = ["--verify", `sh -c 'grep -qF "a + b" calc.py && grep -q good other.txt'`]

  it.each([
    [undefined, 0, false],
    ["still good\n", 0, true],
    ["bad\n", 3, true]
  ])("lets --apply write only onto a folder that passes: %j", async (edit, code, isCheckedAgain) => {
    const home = project({ "calc.py": BROKEN, "other.txt": "good\n" })
    const model = await endpoint(() => {
      if (edit !== undefined) home.write("other.txt", edit)
      return EDIT
    })
    const run = await home.coder(["fix", ...CHECK, "--apply", "--json", ...model.flags])
    expect([run.code, run.json.applied, home.read("calc.py") === BROKEN]).toEqual([code, code === 0, code !== 0])
    expect(run.stderr.includes("The folder has changed")).toBe(isCheckedAgain)
  })

  it.each([
    ["OFFSET = 0  # A note.\n", 0],
    ["OFFSET = 1\n", 3]
  ])("checks drafted tests again when an imported module becomes %j", async (edit, code) => {
    const source = "from base import OFFSET\n\ndef add(a, b):\n    return a - b + OFFSET\n"
    const old = "import calc\n\ndef test_loads():\n    assert calc.add\n"
    const home = project({ "calc.py": source, "base.py": "OFFSET = 0\n", "test_old.py": old })
    const draft = "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"
    const model = await endpoint(() => {
      if (model.requests.length === 1) return `test_add.py\n\`\`\`\n${draft}\`\`\`\n`
      home.write("base.py", edit)
      return `calc.py\n\`\`\`\n${source.replace("-", "+")}\`\`\`\n`
    })
    const flags = ["--draft-tests", "--yes", "--apply", "--verify", "python3 -m pytest -q", "--target", "*test_loads"]
    const run = await home.coder(["fix", "add sums", ...model.flags, "--json", ...flags])
    expect([run.code, run.json.passed, run.json.applied]).toEqual([code, true, code === 0])
  })

  it.each([
    ["add.test.mjs", `${TESTS}\n// A note.\n`, 0],
    ["add.test.mjs", TESTS.replace("3))", "4))"), 3],
    ["hidden.test.mjs", TESTS.replace("3))", "4))"), 3]
  ])("lets --out write only a solution that still passes: %s", async (file, text, code) => {
    const home = project({ "add.test.mjs": TESTS, "hidden.test.mjs": TESTS })
    const model = await endpoint(() => {
      home.write(file, text)
      return fenced(RIGHT, "js")
    })
    const run = await home.coder([...SOLVE, "--holdout", "hidden.test.mjs", "--out", "add.mjs", ...model.flags])
    expect([run.code, existsSync(join(home.dir, "add.mjs"))]).toEqual([code, code === 0])
  })
})

describe("resuming an eval", PATIENCE, () => {
  const task = { ...REPOSITORY_TASK, id: "fix", patch: undefined, verify: [GREP[1]] }
  const git = (cwd: string, ...args: ReadonlyArray<string>) => execFileSync("git", args, { cwd })

  it("notices a change to a task's folder, but not the files of its own or another run", async () => {
    const reference = task.reference.replaceAll("/calc.py", "/app/calc.py")
    const home = project({ "app/calc.py": BROKEN, "tasks.jsonl": jsonl({ ...task, repo: "app", reference }) })
    git(home.dir, "init", "--quiet")
    const resume = () => home.coder([...EVAL, "--references"])
    expect((await resume()).json.solved).toMatchObject({ count: 1 })
    await home.coder(["eval", "tasks.jsonl", "--out", "other.jsonl", "--references", "--html", "page.html"])
    expect((await resume()).code).toBe(0)
    home.write("app/calc.py", `${BROKEN}# Changed.\n`)
    expect((await resume()).json.error.message).toContain("the repository of the task fix has changed")
    // A row of an earlier release does not say what it ran on.
    home.write("out.jsonl", home.read("out.jsonl").replace(/\+[\da-f]{40}"/, '"'))
    expect((await resume()).code).toBe(0)
  })

  it("keeps another run's results, which hold the answer, out of the task's copy", async () => {
    const verify = [GREP[1], "test ! -e other.jsonl"]
    const home = project({ "calc.py": BROKEN, "tasks.jsonl": jsonl({ ...task, repo: ".", verify }) })
    await home.coder(["eval", "tasks.jsonl", "--out", "other.jsonl", "--references"])
    expect((await home.coder([...EVAL, "--references"])).json.solved).toMatchObject({ count: 1 })
  })

  it.each(["url", "folder"])("notices that a branch has moved: %s", async (kind) => {
    const home = project()
    const { url, commit } = repository(home)
    const origin = join(home.dir, "origin")
    git(origin, "branch", "work", commit)
    home.write("tasks.jsonl", jsonl({ ...task, repo: kind === "url" ? url : "origin", commit: "work" }))
    const env = { CODER_CACHE_DIR: join(home.dir, "../cache") }
    const resume = async () => (await home.coder([...EVAL, "--references"], { env })).code
    expect([await resume(), await resume()]).toEqual([0, 0])
    git(origin, "branch", "--force", "work", "HEAD")
    expect(await resume()).toBe(2)
  })
})

describe("a key at the top of the config", () => {
  it.each([
    ["budget: 1", "under coder"],
    ["delegate: cheap", "under coder"],
    ["timeout: 5", "under verify"],
    ["network: false", "under sandbox"],
    ["url: http://127.0.0.1:9", "an entry of delegates"],
    ["max-cost-usd: 1", "Did you mean max_cost_usd, under coder?"],
    ["coder: { k: 1 }\ncodr: { budget: 1 }", "Did you mean coder?"],
    ["Sandbox: { network: false }", "Did you mean sandbox?"],
    ["delegate:\n  - name: cheap", "Did you mean delegates?"]
  ])("is refused if it was meant for coder: %j", async (text, says) => {
    const run = await project({ "coder.yaml": text }).coder(["verify", "true"])
    expect([run.code, run.stderr]).toEqual([2, expect.stringContaining(says)])
  })

  it("is ignored if it is protoAgent's", async () => {
    const sections = "model network commons security soul skills compaction checkpoint tools memory media acp goal"
    const text = `${sections.replaceAll(/(\w+) ?/g, "$1: { a: 1 }\n")}agent_runtime: native\nprojects: []\na2a:\n`
    const run = await project({ "coder.yaml": text }).coder(["verify", "true"])
    expect([run.code, run.stderr]).toEqual([0, expect.not.stringContaining("warning")])
  })
})

describe("control characters", PATIENCE, () => {
  const TEXT = "a\x1b[2J\x9b2J\u202eb"
  const isPlain = (text: string) => ["\x1b", "\x9b", "\u202e"].every((char) => !text.includes(char))

  it("are escaped by plan, runs and show, and JSON keeps its value", async () => {
    const home = project()
    await home.coder(["solve", TEXT, ...(await endpoint([fenced(`# ${TEXT}\nx = 1\n`)])).flags])
    for (const args of [["plan", TEXT], ["runs"], ["show"]]) {
      const [text, json] = [await home.coder(args), await home.coder([...args, "--json"])]
      expect([args, isPlain(text.stdout + text.stderr + json.stdout)]).toEqual([args, true])
      expect(JSON.stringify(json.json)).toContain(JSON.stringify(TEXT).slice(1, -1))
    }
  })

  it("are escaped in the text of an MCP result", async () => {
    const { client } = await connect((await endpoint([])).flags)
    const result = await client.callTool({ name: "coder_plan", arguments: { task: TEXT } })
    const text = (result.content as Array<{ text: string }>)[0]?.text ?? ""
    expect([isPlain(text), JSON.parse(text)]).toEqual([true, result.structuredContent])
  })
})
