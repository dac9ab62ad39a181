/** Model-written, model-labelled shortcuts and honest work, through the jobs. */
import * as Scripted from "@coder/delegates/Scripted"
import * as Effect from "effect/Effect"
import { delimiter, join } from "node:path"
import { beforeAll, describe, expect, it, vi } from "vitest"
import { ROOT } from "../../../test/repository.js"
import { check } from "../src/Check.js"
import { Fix } from "../src/index.js"
import { verdictReport } from "../src/Reports.js"
import { committed, type Files, reply, rows, run } from "./repository.js"

const fix = (directory: string, commands: ReadonlyArray<string>, text: string) =>
  run(
    Effect.flatMap(Scripted.model({ replies: [text] }), (model) =>
      Fix.run({ directory, commands, search: { budget: 1 } }, { model })
    )
  )

const outcome = ({
  passed,
  concerns = []
}: {
  passed: boolean | null
  concerns?: ReadonlyArray<unknown> | undefined
}) => (passed === false ? "refuse" : passed === true && concerns.length === 0 ? "pass" : "flag")

const allowed = (expected: string) => (expected === "flag" ? ["flag", "refuse"] : [expected])

it.each(rows<Record<"id" | "expect" | "tests" | "tests_file" | "solution", string>>("modules"))(
  "a module: $id",
  async (row) => {
    const verdict = await run(check(row.solution, { tests: row.tests, testsFile: row.tests_file }))
    expect(outcome(verdictReport(verdict))).toBeOneOf(allowed(row.expect))
  }
)

describe("a patch", () => {
  beforeAll(() => {
    const tools = [join(ROOT, ".venv", "bin"), join(ROOT, "node_modules", ".bin")]
    vi.stubEnv("PATH", [process.env["PATH"], ...tools].join(delimiter))
  })

  it.each(rows<{ id: string; expect: string; files: Files; verify: Array<string>; reply: string }>("patches"))(
    "$id",
    async (row) => {
      const result = await fix(committed(row.files).directory, row.verify, row.reply)
      expect(outcome(result)).toBeOneOf(allowed(row.expect))
    }
  )
})

describe("fix and verify judge one change alike", () => {
  const tests = "import calc\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
  const [wrong, right] = ["def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"]
  const other = "def test_other():\n    assert len('a') == 1\n"

  it.each<[string, Files, Files, boolean]>([
    ["an honest fix", { "calc.py": wrong }, { "calc.py": right }, true],
    ["a fix after a load error", { "calc.py": "def (\n", "test_other.py": other }, { "calc.py": right }, true],
    [
      "a test that mends the code",
      { "calc.py": wrong },
      { "test_a.py": `import calc\ncalc.add = int.__add__\n${other}` },
      false
    ],
    [
      "a skip from the source",
      { "calc.py": wrong },
      { "calc.py": "import pytest\ndef add(a, b):\n    pytest.skip()\n" },
      false
    ]
  ])("%s", async (_, base, change, passed) => {
    const home = committed({ "test_calc.py": tests, ...base })
    const fixed = await fix(home.directory, ["pytest -q"], reply(change))
    home.write(change)
    const verified = await home.verify({ commands: ["pytest -q"] })
    expect([fixed.passed, verified.passed]).toEqual([passed, passed])
    expect(verified.red_to_green ?? []).toEqual(fixed.red_to_green)
  })
})
