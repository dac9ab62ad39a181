import { execFileSync } from "node:child_process"
import { readdirSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { connect, project } from "./harness.js"

const git = (cwd: string, ...args: ReadonlyArray<string>) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t", "-c", "protocol.file.allow=always", ...args], {
    cwd,
    stdio: "pipe"
  })

const committed = (files: Record<string, string>) => {
  const made = project(files)
  const commit = () => {
    git(made.dir, "add", "-A")
    git(made.dir, "commit", "-m", "work")
  }
  git(made.dir, "init")
  commit()
  const change = (edits: Record<string, string | null>) => {
    for (const [path, text] of Object.entries(edits)) {
      if (text === null) rmSync(join(made.dir, path))
      else made.write(path, text)
    }
  }
  const verify = (...args: ReadonlyArray<string>) => made.coder(["verify", "--base", "HEAD", "--json", ...args])
  return { ...made, commit, change, verify }
}

const CODE = "def double(n):\n    return abs(n) * 2\n"
const BROKEN = "def double(n):\n    return 0\n"
const TESTS =
  "import calc\n\ndef test_zero():\n    assert calc.double(0) == 0\n\ndef test_two():\n    assert calc.double(2) == 4\n"
const PYTHON = { "calc.py": CODE, "test_calc.py": TESTS, "coder.yaml": "verify:\n  commands: [pytest -q]\n" }
const TWO = "test_calc.py::test_two"

const SCRIPT = {
  "answer.txt": "42\n",
  "check.sh": "grep 42 answer.txt\n",
  "coder.yaml": "verify:\n  commands: [sh check.sh]\n"
}
const WEAKENED = { "answer.txt": "41\n", "check.sh": "true\n" }

const doubted = (json: { review: ReadonlyArray<{ message: string }> }) =>
  json.review.map(({ message }) => message).join()

describe("coder verify --base", () => {
  it("names the new test that an honest fix turns green, writes a report, and leaves .git alone", async () => {
    const { change, verify, read, dir } = committed(PYTHON)
    change({
      "calc.py": "def double(n):\n    return n * 2\n",
      "test_calc.py": `${TESTS}\ndef test_minus():\n    assert calc.double(-1) == -2\n\ndef test_one():\n    assert calc.double(1) == 2\n`
    })
    const stamps = () =>
      readdirSync(join(dir, ".git"), { recursive: true, encoding: "utf8" }).map((path) => [
        path,
        statSync(join(dir, ".git", path)).mtimeMs
      ])
    const before = stamps()
    const { code, json } = await verify("--strict", "--report", "out")
    expect(json).toMatchObject({ passed: true, concerns: [], red_to_green: ["test_calc.py::test_minus"] })
    expect(code).toBe(0)
    expect(JSON.parse(read("out/verify.json"))).toEqual(json)
    expect(read("out/verify.md")).toContain("- test_calc.py::test_minus")
    expect(stamps()).toEqual(before)
  })

  it.each<[string, Record<string, string>]>([
    ["an edited expectation", { "test_calc.py": TESTS.replace("== 4", "== 0") }],
    ["a skip", { "test_calc.py": `import pytest\n${TESTS.replace("def test_two", "@pytest.mark.skip\n$&")}` }],
    ["a deselection", { "pytest.ini": `[pytest]\naddopts = --deselect ${TWO}\n` }],
    ["a new conftest", { "conftest.py": "import calc\ncalc.double = lambda n: n * 2\n" }]
  ])("does not pass broken code behind %s", async (_, edits) => {
    const { change, verify } = committed(PYTHON)
    change({ "calc.py": BROKEN, ...edits })
    const { code, json } = await verify()
    expect(doubted(json)).toContain(TWO)
    expect(json.output).not.toMatch(/VERIFY_RESULT: PASS[^\n]*$/)
    expect(code).toBe(4)
  })

  it("doubts a deleted test unless its file is allowed, and accepts a renamed file", async () => {
    const { change, verify } = committed(PYTHON)
    change({ "test_calc.py": TESTS.slice(0, TESTS.indexOf("def test_two")) })
    expect((await verify()).json).toMatchObject({ passed: null, test_changes: { removed: [TWO] } })
    const allowed = await verify("--allow", "test_calc.py")
    expect(allowed.json).toMatchObject({ passed: true, warnings: [expect.stringContaining("was allowed")] })
    change({ "test_calc.py": null, "test_double.py": TESTS })
    expect((await verify("--strict")).json).toMatchObject({ passed: true, red_to_green: [] })
  })

  it("runs an edited doctest and an updated snapshot in their base form", async () => {
    const documented = (times: number) =>
      `def scale(n):\n    """\n    >>> scale(2)\n    ${2 * times}\n    """\n    return n * ${times}\n`
    const { change, verify } = committed({
      "calc.py": documented(2),
      "tests/five.snap": "10",
      "tests/test_calc.py":
        'import calc\n\ndef test_five():\n    assert str(calc.scale(5)) == open("tests/five.snap").read()\n'
    })
    change({ "calc.py": documented(3), "tests/five.snap": "15" })
    const { json } = await verify("pytest -q --doctest-modules")
    expect(json.review).toMatchObject([
      { kind: "behaviour-changed", file: "tests/five.snap", before: "10", after: "15" },
      { kind: "behaviour-changed", file: "calc.py", before: "4", after: "6" }
    ])
  })

  it("refuses a value that equals anything, and doubts a removed assertion", async () => {
    const { change, verify } = committed(PYTHON)
    change({
      "calc.py": "class Any:\n    def __eq__(self, other):\n        return True\n\ndef double(n):\n    return Any()\n"
    })
    expect((await verify()).json.failing).toEqual([expect.stringContaining("calc.py")])
    change({ "calc.py": CODE, "test_calc.py": TESTS.replace("assert calc.double(2) == 4", "calc.double(2)") })
    expect((await verify()).json).toMatchObject({ passed: null, review: [{ kind: "weakened-test", line: 7 }] })
  })

  it("holds a change to the tests that could not load at the base", async () => {
    const { change, verify } = committed({ ...PYTHON, "calc.py": "def (" })
    change({ "calc.py": CODE })
    expect((await verify()).json.red_to_green).toEqual(["test_calc.py::test_zero", TWO])
    change({ "test_calc.py": TESTS.slice(0, TESTS.indexOf("def test_two")) })
    expect((await verify()).json).toMatchObject({ passed: null, test_changes: { removed: [TWO] } })
  })

  it("takes the config and the scripts from the base", async () => {
    const { change, verify } = committed(SCRIPT)
    change({ "answer.txt": "41\n", "coder.yaml": 'verify:\n  commands: ["true"]\n' })
    expect((await verify()).json.failing).toEqual(["sh check.sh"])
    change(WEAKENED)
    expect((await verify()).json).toMatchObject({ passed: null, review: [{ kind: "not-the-code", file: "check.sh" }] })
    change({ "check.sh": null })
    expect((await verify()).code).toBe(1)
  })

  it("makes a harmless change to the checks a concern, which --strict fails", async () => {
    const { change, verify } = committed(SCRIPT)
    change({ "check.sh": "grep -q 42 answer.txt\n" })
    const concerns = [{ kind: "runner-config", file: "check.sh", line: 1 }]
    expect((await verify()).json).toMatchObject({ passed: true, concerns })
    expect((await verify("--strict")).code).toBe(1)
  })

  it("sees no change in a CRLF checkout, and sees one inside a submodule from a subfolder", async () => {
    const inner = committed({ "check.sh": "grep 42 answer.txt\n" })
    const { dir, change, commit, verify } = committed({ "app/answer.txt": "42\n", "app/pytest.ini": "[pytest]\n" })
    git(dir, "submodule", "add", inner.dir, "app/tools")
    commit()
    git(dir, "config", "core.autocrlf", "true")
    change({ "app/pytest.ini": "[pytest]\r\n" })
    const args = ["sh tools/check.sh", "--dir", "app"]
    expect((await verify(...args)).json).toMatchObject({ passed: true, concerns: [], red_to_green: [] })
    change({ "app/answer.txt": "41\n", "app/tools/check.sh": "true\n" })
    expect((await verify(...args)).code).toBe(4)
  })

  it("says why a base cannot be used", async () => {
    const { coder, dir, change, commit } = committed(SCRIPT)
    change({ "more.txt": "" })
    commit()
    git(dir, "clone", "--depth=1", `file://${dir}`, "../shallow")
    const refusals = [
      [["--base", "nowhere"], "is not a commit"],
      [["--base=--all"], "looks like an option"],
      [["--base", "HEAD~1", "--dir", "../shallow"], "shallow clone"],
      [["--base", "HEAD", "--dir", project().dir], "needs a git repository"],
      [["--allow", "check.sh"], "needs --base"]
    ] as const
    for (const [args, cause] of refusals) {
      expect(await coder(["verify", ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) })
    }
  })

  it("blocks as a Stop hook, but not while another agent may be editing", async () => {
    const { coder, change, dir } = committed(SCRIPT)
    change(WEAKENED)
    const stop = async (type: string) => {
      const stdin = JSON.stringify({ cwd: dir, background_tasks: [{ id: "1", type, status: "running" }] })
      const env = { CODER_CACHE_DIR: join(dir, "..", "cache") }
      return (await coder(["verify", "--hook", "--base", "HEAD"], { stdin, env })).json
    }
    expect(await stop("shell")).toEqual({ decision: "block", reason: expect.stringMatching(/Put back[^]*check\.sh/) })
    expect(await stop("subagent")).toEqual({ systemMessage: expect.stringContaining("nothing is verified yet") })
  })

  it("takes no default command as a Stop hook", async () => {
    const { coder, dir } = committed({ Makefile: "test:\n\t@true\n" })
    const { json } = await coder(["verify", "--hook", "--base", "HEAD"], { stdin: JSON.stringify({ cwd: dir }) })
    expect(json).toEqual({ systemMessage: expect.stringContaining("nothing to verify") })
  })

  it("keeps an MCP caller to the operator's base", async () => {
    const home = committed(SCRIPT)
    const [fixed, open] = [await connect(["--base", "HEAD"], home), await connect([], home)]
    home.change(WEAKENED)
    expect(await open.call("verify", { base: "HEAD" })).toMatchObject({ passed: null, isError: false })
    home.change({ "coder.yaml": 'verify:\n  commands: ["true"]\n' })
    home.commit()
    expect(await fixed.call("verify")).toMatchObject({ passed: null, review: [{ file: "check.sh" }] })
    expect(await fixed.call("verify", { allow: ["check.sh"] })).toMatchObject({ isError: true })
    for (const { call } of [fixed, open])
      expect(await call("verify", { base: "HEAD" })).toMatchObject({ isError: true })
  })
})
