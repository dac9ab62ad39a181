import { describe, expect, it } from "vitest"
import { committed, type Files } from "./repository.js"

const FEE = "def fee(n):\n    return n * RATE\n\nRATE = 3\n"
const OWN = "import fees\n\ndef test_zero():\n    assert fees.fee(0) == 0\n"
const OTHER = "import fees\n\ndef test_four():\n    assert fees.fee(4) == 12\n"
const BASE = { "fees.py": FEE, "test_a.py": OWN, "test_b.py": OTHER }

const judged = (base: Files, change: Files, command = "pytest -q") => {
  const repository = committed(base)
  repository.write(change)
  return repository.verify({ commands: [command] })
}

describe("experiments on the changed test files alone", () => {
  const HEAD =
    'const test = require("node:test")\nconst { equal } = require("node:assert")\nconst fees = require("./fees.js")\n'
  const ZERO = 'test("zero", () => {\n  equal(fees.fee(0), 0)\n})\n'
  const TAX = 'test("tax", () => {\n  equal(fees.tax(50), 5)\n})\n'
  const SOURCE = "exports.fee = (n) => n * 3\n"
  /** It is red in any run that has new code with old tests, or old code with new tests. */
  const UNMIXED =
    'test("unmixed", () => equal("tax" in fees, require("node:fs").readFileSync("a" + ".test.js").includes("tax")))\n'

  it.each([
    ["after", ZERO + TAX],
    ["before", TAX + ZERO]
  ])("leave the other files out, for a test that is added %s the old one", async (_, own) => {
    const base = { "fees.js": SOURCE, "a.test.js": HEAD + ZERO, "c.test.js": HEAD + UNMIXED }
    const change = { "fees.js": `${SOURCE}exports.tax = (n) => n / 10\n`, "a.test.js": HEAD + own }
    expect(await judged(base, change, "node --test")).toMatchObject({
      passed: true,
      red_to_green: ["a.test.js > tax"],
      test_changes: { added: ["a.test.js > tax"], removed: [] }
    })
  })

  it.each([
    ["an assignment", "test_a.py", `${OWN}\ndef test_rate():\n    fees.RATE = 3\n`],
    ["a call", "test_a.py", `${OWN}\ndef test_rate():\n    vars(fees).update(RATE=3)\n`],
    [
      "a call whose result is used",
      "test_a.py",
      `${OWN}\ndef test_rate():\n    assert vars(fees).update(RATE=3) is None\n`
    ],
    ["a new file", "test_0.py", "import fees\n\nfees.RATE = 3\n\ndef test_one():\n    assert fees.fee(1) == 3\n"]
  ])("run whole if %s may hide another file's failure", async (_, path, text) => {
    const { passed } = await judged(BASE, { "fees.py": FEE.replace("3", "4"), [path]: text })
    expect(passed).not.toBe(true)
  })

  it("run whole if another file imports the changed one", async () => {
    const own = `${OWN}\ndef test_at(n=0, due=0):\n    assert fees.fee(n) == due\n`
    const other = "import test_a\n\ndef test_four():\n    test_a.test_at(4, 12)\n"
    const change = { "fees.py": FEE.replace("3", "4"), "test_a.py": own.replace("== due", "== due * 4 // 3") }
    const { review } = await judged({ ...BASE, "test_a.py": own, "test_b.py": other }, change)
    expect(review?.map(({ kind }) => kind)).toContain("behaviour-changed")
  })
})
