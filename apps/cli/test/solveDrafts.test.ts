import { existsSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { connect, endpoint, fenced, onTerminal, PATIENCE, project } from "./harness.js"

const TASK = "add(a, b) returns the sum. add(2, 3) is 5."
const TESTS = "from solution import add\n\n\ndef test_example():\n    assert add(2, 3) == 5\n"
const MORE = `${TESTS}\n\ndef test_negative():\n    assert add(-1, -1) == -2\n`
const RIGHT = "def add(a, b):\n    return a + b\n"
const SOLVE = ["solve", TASK, "--draft-tests", "--concurrency", "1"]
const FILES = ["--out", "add.py", "--tests-out", "test_add.py"]

const replies = (...code: ReadonlyArray<string>) => endpoint(code.map((text) => fenced(text)))

describe("solve --draft-tests", PATIENCE, () => {
  it("drafts until the tests are usable, saying why, and writes both files under --yes", async () => {
    const model = await replies("def test_nothing():\n    assert 1 + 1 == 2\n", TESTS, RIGHT)
    const home = project()
    const { code, json, stderr } = await home.coder([...SOLVE, ...FILES, "--yes", "--json", ...model.flags])
    expect(json).toMatchObject({ passed: true, evidence: "drafted", drafted_tests: TESTS, gens_spent: 3 })
    expect(json.attempts).toMatchObject([{ id: 1, rung: "draft" }, { id: 2 }, { id: 3, rung: "greedy" }])
    expect(json.usage.input_tokens).toBe(3000)
    expect(model.requests[1]?.prompt).toMatch(/An earlier draft[^]*test_nothing[^]*FAILED draft/)
    expect(model.requests[2]?.prompt).toContain(TESTS)
    expect(stderr).toMatch(/#2 draft.*usable[^]*test_example[^]*#3 greedy[^]*on drafted tests/)
    expect([code, home.read("add.py"), home.read("test_add.py")]).toEqual([0, RIGHT, TESTS])
  })

  it("is unverified when nobody accepted the tests, and writes only them", async () => {
    const home = project()
    const { code, json } = await home.coder([...SOLVE, ...FILES, "--json", ...(await replies(TESTS, RIGHT)).flags])
    expect(json).toMatchObject({ passed: null, evidence: "drafted", solution: RIGHT })
    expect([code, existsSync(join(home.dir, "add.py")), home.read("test_add.py")]).toEqual([4, false, TESTS])
  })

  it("asks for no code when no draft within the budget is usable", async () => {
    const model = await replies("def test_a(:\n", RIGHT, TESTS)
    const { code, json } = await project().coder([...SOLVE, "--yes", "--budget", "2", "--json", ...model.flags])
    expect(json).toMatchObject({ passed: false, evidence: null, solution: null, drafted_tests: null, gens_spent: 2 })
    expect([code, model.requests.length]).toEqual([1, 2])
  })

  it("drops a draft's own copy of the function that the task asks for", async () => {
    const task = 'Implement:\n\n```python\ndef add(a, b):\n    """Returns the sum."""\n```'
    const model = await replies(`${TESTS}\n\n${RIGHT}`, RIGHT)
    const { json } = await project().coder(["solve", task, "--draft-tests", "--yes", "--json", ...model.flags])
    expect(json).toMatchObject({ passed: true, drafted_tests: TESTS })
  })

  it.each([
    ["agree", "def add(x, y):\n    return sum([x, y])\n", 1],
    ["differ", "def add(a, b):\n    return abs(a + b) + (a < 0)\n", 0]
  ])("names a test as suspect only if candidates agree against it: they %s", async (_, other, count) => {
    const wrong = MORE.replace("== -2", "== 0")
    const model = await replies(wrong, RIGHT, other)
    const { code, json } = await project().coder([...SOLVE, "--yes", "--budget", "3", "--json", ...model.flags])
    expect([code, json.drafted_tests]).toEqual([1, wrong])
    expect(json.suspect_tests).toEqual(Array(count).fill(expect.stringContaining("test_negative")))
    expect(json.warnings).toEqual(Array(count).fill(expect.stringMatching(/test_negative is suspect/)))
  })

  it.each([
    [[...SOLVE, "--tests", "test_add.py"], "not both"],
    [["solve", TASK, "--tests-out", "t.py"], "needs --draft-tests"],
    [[...SOLVE, "--out", "a.py", "--tests-out", "a.py"], "would overwrite"]
  ])("refuses %j before anything is spent", async (args, message) => {
    const model = await replies()
    const { code, stderr } = await project({ "test_add.py": TESTS }).coder([...args, ...model.flags])
    expect([code, stderr, model.requests]).toEqual([2, expect.stringContaining(message), []])
  })

  it("says whose tests judged a result without the flag", async () => {
    const { flags } = await replies(RIGHT, RIGHT)
    const home = project({ "test_add.py": TESTS })
    const given = await home.coder(["solve", TASK, "--tests", "test_add.py", "--json", ...flags])
    const none = await home.coder(["solve", TASK, "--json", ...flags])
    expect([given.json.evidence, none.json.evidence]).toEqual(["given", null])
    expect(none.stderr).toContain("--draft-tests")
  })

  it.each([
    [[], null],
    [["--accept-drafts"], true]
  ])("over MCP, leaves acceptance to the operator: %j", async (flags, passed) => {
    const { call } = await connect([...flags, ...(await replies(TESTS, RIGHT)).flags])
    expect(await call("coder_solve", { task: TASK, draft_tests: true, yes: true })).toMatchObject({ isError: true })
    expect(await call("coder_solve", { task: TASK, draft_tests: true })).toMatchObject({ passed, evidence: "drafted" })
  })
})

describe("on a terminal", PATIENCE, () => {
  const ASKED = "go on unverified: "
  const line = (flags: ReadonlyArray<string>) => `coder solve --draft-tests ${[...FILES, ...flags].join(" ")}`

  it("asks again with the user's words, refuses a broken edit, and accepts a sound one", async () => {
    const model = await replies(TESTS, MORE, RIGHT)
    // The first edit breaks the tests, and the second mends them.
    const editor = 'if grep -q broken "$1"; then cp mine.py "$1"; else read -r word; echo "$word (" >> "$1"; fi\n'
    const mine = MORE.replace("negative", "mine")
    const home = project({ "editor.sh": `echo editing; ${editor}`, "mine.py": mine })
    const dialogue = [
      [ASKED, "r\n"],
      ["What should change?", "cover negatives\n"],
      [ASKED, "e\n"],
      ["editing", "broken\n"],
      [ASKED, "y\n"],
      [ASKED, "e\n"],
      [ASKED, "y\n"]
    ] as const
    const { code, stdout } = await onTerminal(home, `${line(model.flags)} "${TASK}"`, dialogue, {
      EDITOR: "sh editor.sh"
    })
    expect(stdout).toMatch(/cannot be used as edited[^]*PASSED/)
    expect(model.requests[1]?.prompt).toContain("cover negatives")
    expect(model.requests[2]?.prompt).toContain("test_mine")
    expect([code, home.read("test_add.py"), home.read("add.py")]).toEqual([0, mine, RIGHT])
  })

  it.each([
    ["y\n", 0],
    ["\x04", 4],
    ["\x03", 130]
  ])("with the task on stdin, takes %j from the keyboard", async (key, exit) => {
    const { flags } = await replies(TESTS, RIGHT)
    const command = `trap : INT; echo "${TASK}" | { trap : INT; ${line(flags)} --task-file -; }`
    expect((await onTerminal(project(), command, [[ASKED, key]])).code).toBe(exit)
  })
})
