import * as Sandbox from "@coder/host/Sandbox"
import type { Verdict } from "@coder/verifier/Verdict"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import * as Executor from "../src/Executor.js"
import type { Work } from "../src/UnitResult.js"
import { CALC, type Edits, patchOf, project, RIGHT, run, unit, WRONG } from "./project.js"

const returning = (value: string): Edits => ({ "calc.py": `def add(a, b):\n    return ${value}\n` })

/** Tries the candidates in turn as a search would, and counts the runs of a green test that lies in a file of its own. */
const fix = (files: Record<string, string>, candidates: ReadonlyArray<Edits>, goal = "Fix add") =>
  run(
    Effect.gen(function* () {
      const fs = yield* FileSystem
      const folder = yield* fs.makeTempDirectoryScoped()
      const counter = `def test_rest():\n    open("${folder}/runs", "a").write(".")\n`
      const verdicts: Array<Verdict> = []
      const apply = ({ baseline, verifier }: Work) =>
        Effect.gen(function* () {
          const patches = yield* Effect.forEach(candidates, (edits) => patchOf(baseline.snapshot, edits))
          for (const patch of patches) verdicts.push(yield* verifier.verify(patch))
          const scores = verdicts.map(({ passed, tests }) => (passed ? Infinity : tests.passed))
          return { patch: patches[scores.indexOf(Math.max(...scores))] }
        })
      const snapshot = yield* project({ ...files, "test_rest.py": counter })
      const result = yield* Executor.run({ snapshot, units: [unit({ goal })], apply }).pipe(
        Effect.provide(Sandbox.layer({ writable: [folder] }))
      )
      return { ...result, verdicts, wholeRuns: (yield* fs.readFileString(`${folder}/runs`)).length }
    })
  )

describe("the whole suite", () => {
  it("runs twice, and once more for a candidate that breaks another test", async () => {
    const result = await fix(CALC, [returning("a * b"), returning("("), returning("3"), { "calc.py": RIGHT }])
    expect(result).toMatchObject({ status: "passed", wholeRuns: 3, evidence: ["test_calc.py::test_add"] })
    expect(result.verdicts.map(({ tests }) => tests.passed)).toEqual([2, 0, 2, 3])
  })

  it("has the last word on the best partial, which cannot rise by its own tests", async () => {
    const own = "import pytest\n@pytest.mark.parametrize('n', range(9))\ndef test_mine(n): pass\n"
    const result = await fix(CALC, [{ ...returning("0"), "test_mine.py": own }])
    expect(result).toMatchObject({ status: "failed", wholeRuns: 2 })
    expect(result.units[0]?.judgement?.verdict.tests).toMatchObject({ passed: 1, failed: 2 })
  })
})

describe("a red test that needs another to run first", () => {
  const prepares = "import calc\ndef test_prepare():\n    calc.ready = True\n"
  const [sums, isReady] = ["    assert calc.add(1, 2) == 3\n", "    assert calc.ready\n"]

  it.each([
    ["in its file", { "test_b.py": `${prepares}def test_add():\n${isReady}${sums}` }],
    ["in its file, past the failure", { "test_b.py": `${prepares}def test_add():\n${sums}${isReady}` }],
    ["elsewhere", { "test_a.py": prepares, "test_b.py": `import calc\ndef test_add():\n${isReady}${sums}` }],
    [
      "elsewhere, past the failure",
      { "test_a.py": prepares, "test_b.py": `import calc\ndef test_add():\n${sums}${isReady}` }
    ]
  ])("does not sink the right patch: %s", async (_, tests) => {
    const result = await fix({ "calc.py": WRONG, ...tests }, [returning("0"), { "calc.py": RIGHT }])
    expect(result.status).toBe("passed")
  })
})

describe("ids that change between runs", () => {
  const tests = `import calc, pytest, uuid
@pytest.mark.parametrize("tag", [uuid.uuid4().hex for _ in range(getattr(calc, "TAGS", 2))])
def test_add(tag):
    assert calc.add(1, 2) == 3
@pytest.mark.parametrize("case", getattr(calc, "CASES", [1]))
def test_case(case):
    assert case
`

  it("match by function and count, and hide no lost or swapped case", async () => {
    const candidates = [WRONG + "#", `TAGS = 1\n${RIGHT}`, `CASES = [2]\n${RIGHT}`, RIGHT].map((text) => ({
      "calc.py": text
    }))
    const result = await fix({ "calc.py": WRONG, "test_calc.py": tests }, candidates)
    expect(result.verdicts.map(({ failures }) => failures[0]?.kind)).toEqual(["assertion", "guard", "guard", undefined])
    expect([result.status, result.evidence.length, result.wholeRuns]).toEqual(["passed", 2, 5])
  })
})

describe("a test that stays red", () => {
  const other = {
    "clock.py": "def hour():\n    return 0\n",
    "test_x.py": "import clock\ndef test_x():\n    assert clock.hour()\n"
  }

  it.each([
    ["uses none of the code", { "test_x.py": "def test_x():\n    assert 1 == 2\n" }, "Make the checks pass", undefined],
    [
      "needs a package that is not installed",
      {
        "requirements.txt": "absent\n",
        "test_x.py": "import calc\ndef test_x():\n    import absent\n    calc.add(1, 1)\n"
      },
      "Make the checks pass",
      true
    ],
    ["is about other code than the goal", other, "Fix add", undefined],
    ["may be part of the goal", other, "Make the checks pass", undefined],
    [
      "uses the changed code",
      { "test_x.py": "from calc import add\ndef test_x():\n    assert not add\n" },
      "Fix add",
      undefined
    ]
  ])("and %s", async (_, files, goal, final) => {
    const result = await fix({ ...CALC, ...files }, [{ "calc.py": RIGHT }], goal)
    expect([result.status, result.verdicts[0]?.final, result.wholeRuns]).toEqual(["failed", final, 2])
    expect(result.verdict.warnings?.join()).toMatch(
      /test_add green.*already red before it: test_x.py::test_x.*`targets`/
    )
  })
})

describe("warnings", () => {
  it("name a new test file that was never collected", async () => {
    const files = { ...CALC, "pytest.ini": "[pytest]\nnorecursedirs = more\n" }
    const test = "def test_new(): pass\n"
    const result = await fix(files, [{ "calc.py": RIGHT, "more/test_unseen.py": test, "test_seen.py": test }])
    expect(result.wholeRuns).toBe(3)
    expect(result.verdict.warnings).toEqual([
      expect.stringContaining("more/test_unseen.py is new, but was not collected")
    ])
  })

  it("name the limit that a baseline ran into", async () => {
    const units = [unit({ verification_commands: [["sleep", "60"]] })]
    const apply = () => Effect.succeed({})
    const result = await run(
      Effect.flatMap(project(CALC), (snapshot) => Executor.run({ snapshot, units, apply, timeout: 200 }))
    )
    expect(result.verdict.warnings?.[0]).toMatch(/timed out after 0.2 s.*`timeout`/)
  })
})
