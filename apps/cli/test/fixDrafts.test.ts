import { describe, expect, it } from "vitest"
import { connect, endpoint, onTerminal, PATIENCE, project } from "./harness.js"

const REPORT = "add(1, 2) gives -1, and should give 3."
const WRONG = "def add(a, b):\n    return a - b\n"
const RIGHT = "def add(a, b):\n    return a + b\n"
const OLD = "from calc import add\n\n\ndef test_zero():\n    assert add(1, 0) == 1\n"
const DRAFT = `${OLD}\n\ndef test_sum():\n    assert add(1, 2) == 3\n`
const PYTEST = "python3 -m pytest -q"
const CHECKS = ["--verify", PYTEST, "--concurrency", "1"]
const FIX = ["fix", REPORT, "--draft-tests", ...CHECKS, "--json"]

const whole = (path: string, text: string) => `${path}\n\`\`\`\n${text}\`\`\`\n`
const code = (text: string) => whole("calc.py", text)
const tests = (text: string) => whole("test_calc.py", text)
const repository = () => project({ "calc.py": WRONG, "test_calc.py": OLD })

describe("fix --draft-tests", PATIENCE, () => {
  it("goes from a report on stdin to an applied patch with its test, and a proof that runs again", async () => {
    const typo = DRAFT.replace("add(1, 2)", "ad(1, 2)")
    const model = await endpoint([tests(typo), tests(DRAFT), tests(DRAFT.replace("== 3", "== -1")), code(RIGHT)])
    const home = repository()
    const flags = ["--draft-tests", "--yes", "--apply", "--report", "../report", "--json", ...CHECKS, ...model.flags]
    const run = await home.coder(["fix", "--task-file", "-", ...flags], { stdin: REPORT })
    expect(run.json).toMatchObject({
      passed: true,
      evidence: "drafted",
      note: expect.stringContaining("on drafted tests"),
      gens_spent: 4,
      red_to_green: ["test_calc.py::test_sum"],
      suspect_tests: []
    })
    expect(run.json.attempts).toMatchObject([{ rung: "draft" }, { rung: "draft" }, { id: 3, status: "failed" }, {}])
    expect(model.requests[0]?.prompt).toMatch(/only tests[^]*gives -1[^]*a - b/)
    expect(model.requests[0]?.prompt).toMatch(/test_calc.py \(only add tests\)[^]*test_zero/)
    expect(model.requests[1]?.prompt).toMatch(/wrong reason[^]*NameError/)
    expect([run.code, home.read("calc.py"), home.read("test_calc.py")]).toEqual([0, RIGHT, DRAFT])
    expect(home.read("../report/proof.md")).toContain("drafted by a model, and accepted by the user")

    const proof = JSON.parse(home.read("../report/proof.json"))
    const again = await home.coder(["verify", "--proof", "../report/proof.json"])
    expect([again.code, again.stderr]).toEqual([0, expect.stringContaining("drafted by a model")])

    const green = proof.drafted.patch.replace("== 3", "!= 0")
    home.write("../report/proof.json", JSON.stringify({ ...proof, drafted: { ...proof.drafted, patch: green } }))
    const forged = await home.coder(["verify", "--proof", "../report/proof.json"])
    expect([forged.code, forged.stdout + forged.stderr]).toEqual([1, expect.stringContaining("pass already")])
  })

  it("drafts a project's first tests, and is unverified, as is its proof, when nobody accepted them", async () => {
    const { flags } = await endpoint([tests(DRAFT), code(RIGHT)])
    const home = project({ "calc.py": WRONG })
    const run = await home.coder([...FIX, "--apply", "--report", "../report", ...flags])
    expect(run.json).toMatchObject({ passed: null, evidence: "drafted", files: ["calc.py", "test_calc.py"] })
    expect([run.code, home.read("calc.py")]).toEqual([4, WRONG])
    expect((await home.coder(["verify", "--proof", "../report/proof.json"])).code).not.toBe(0)
  })

  it("keeps the drafted tests frozen in a file that --allow names", async () => {
    const { flags } = await endpoint([tests(DRAFT), tests(DRAFT.replace("== 3", "== -1"))])
    const allow = ["--allow", "calc.py", "--allow", "test_calc.py"]
    const { json } = await repository().coder([...FIX, "--yes", "--budget", "2", ...allow, ...flags])
    expect(json).toMatchObject({ passed: false, repair: { kind: "protected-file" } })
  })

  it("refuses a fix that passes an old test only because the draft replaces the code", async () => {
    const masking = `import calc\n\ncalc.ZERO = 0\n\n\ndef test_sum():\n    assert calc.add(1, 2) == 3\n`
    const { flags } = await endpoint([
      whole("test_more.py", masking),
      code("ZERO = 1\n\n\ndef add(a, b):\n    return a + b + ZERO\n")
    ])
    const { json } = await repository().coder([...FIX, "--yes", "--budget", "2", ...flags])
    expect(json).toMatchObject({ passed: false, note: expect.stringContaining("without the drafted ones") })
  })

  it("names the test against which two candidates agree, and keeps it", async () => {
    const wrong = `${DRAFT}\n\ndef test_negative():\n    assert add(-1, -1) == 2\n`
    const [repair, afresh] = ["b + a", "sum([a, b])"].map((sum) => code(`def add(a, b):\n    return ${sum}\n`))
    const { flags } = await endpoint([tests(wrong), code(RIGHT), repair, afresh])
    const { json, code: exit } = await repository().coder([...FIX, "--yes", "--budget", "4", ...flags])
    expect([exit, json.suspect_tests]).toEqual([1, ["test_calc.py::test_negative"]])
    expect(json.patch).toContain("+def test_negative")
  })

  it("counts only the new test, when a feature's name kept the old ones from loading", async () => {
    const one = "export const one = () => 1\n"
    const old = 'import test from "node:test"\nimport { one } from "./a.mjs"\n\ntest("one", () => void one())\n'
    const draft = `${old.replace("{ one }", "{ one, two }")}test("two", () => void two())\n`
    const { flags } = await endpoint([whole("a.test.mjs", draft), whole("a.mjs", `${one}export const two = () => 2\n`)])
    const command = ["fix", "Add two", "--draft-tests", "--yes", "--verify", "node --test", "--json", ...flags]
    const { json } = await project({ "a.mjs": one, "a.test.mjs": old }).coder(command)
    expect(json).toMatchObject({ passed: true, red_to_green: ["a.test.mjs > two"] })
  })

  it("asks for no fix when no draft is usable", async () => {
    const model = await endpoint([tests(DRAFT) + code(RIGHT)])
    const { json, code: exit } = await repository().coder([...FIX, "--budget", "1", ...model.flags])
    expect(json).toMatchObject({ patch: null, evidence: null, note: expect.stringContaining("changes calc.py") })
    expect(exit).toBe(1)
  })

  it.each([
    [["fix", "--draft-tests"], "needs a task"],
    [[...FIX, "--refactor"], "does not go with --refactor"],
    [[...FIX, "--task-file", "calc.py"], "not both"],
    [["fix", "--task-file", "-"], "is empty"]
  ])("refuses %j before anything is spent", async (args, message) => {
    const model = await endpoint([])
    const run = await repository().coder([...args, ...model.flags])
    expect([run.code, run.stderr, model.requests]).toEqual([2, expect.stringContaining(message), []])
  })

  it.each([
    [[], null],
    [["--accept-drafts"], true]
  ])("over MCP, leaves acceptance to the operator: %j", async (flags, passed) => {
    const model = await endpoint([tests(DRAFT), code(RIGHT)])
    const { call } = await connect(["--verify", PYTEST, ...flags, ...model.flags], repository())
    expect(await call("coder_fix", { task: REPORT, draft_tests: true })).toMatchObject({ passed, evidence: "drafted" })
  })

  it("on a terminal, freezes the tests as the user edited them", async () => {
    const { flags } = await endpoint([tests(DRAFT), code(RIGHT)])
    const home = repository()
    const line = `echo "${REPORT}" | coder fix --task-file - --draft-tests --apply --verify "${PYTEST}" ${flags.join(" ")}`
    const dialogue = [
      ["go on unverified: ", "e\n"],
      ["go on unverified: ", "y\n"]
    ] as const
    const run = await onTerminal(home, line, dialogue, { EDITOR: "sed -i.bak s/test_sum/test_mine/" })
    expect([run.code, home.read("test_calc.py")]).toEqual([0, DRAFT.replace("test_sum", "test_mine")])
  })
})

describe("fix, with a patch that adds to a test file", PATIENCE, () => {
  it("is unverified, says that the patch's own test went green", async () => {
    const { flags } = await endpoint([code(RIGHT) + tests(DRAFT)])
    const { json, code: exit } = await repository().coder(["fix", REPORT, ...CHECKS, "--json", ...flags])
    expect([exit, json.note]).toEqual([4, expect.stringMatching(/own tests.*test_sum/)])
  })

  it("passes on the user's red test, which alone is the evidence", async () => {
    const { flags } = await endpoint([code(RIGHT) + tests(`${DRAFT}\n\ndef test_more():\n    assert add(2, 2) == 4\n`)])
    const home = project({ "calc.py": WRONG, "test_calc.py": DRAFT })
    const { json } = await home.coder(["fix", ...CHECKS, "--json", ...flags])
    expect(json).toMatchObject({ passed: true, evidence: "given", red_to_green: ["test_calc.py::test_sum"] })
  })

  it("fails if the old tests pass only beside what was added", async () => {
    const { flags } = await endpoint([
      tests(`${DRAFT}\n\nadd = lambda a, b: a + b\n\n\ndef test_more():\n    assert add(2, 2)\n`)
    ])
    const home = project({ "calc.py": WRONG, "test_calc.py": DRAFT })
    const { json } = await home.coder(["fix", ...CHECKS, "--budget", "1", "--json", ...flags])
    expect(json).toMatchObject({ passed: false, review: [{ kind: "bent-test" }] })
  })
})
