import { describe, expect, it } from "vitest"
import { committed, type Files } from "./repository.js"

const FEE = "def fee(n):\n    return n * RATE\n\nRATE = 3\n"
const OWN = "import fees\n\ndef test_zero():\n    assert fees.fee(0) == 0\n"
const OTHER = "import fees\n\ndef test_four():\n    assert fees.fee(4) == 12\n"
const BASE = { "fees.py": FEE, "test_a.py": OWN, "test_b.py": OTHER }
const TAX = { "fees.py": `${FEE}\ndef tax(n):\n    return n // 10\n` }
const TEST_TAX = "\ndef test_tax():\n    assert fees.tax(50) == 5\n"

const judged = (base: Files, change: Files) => {
  const repository = committed(base)
  repository.write(change)
  return repository.verify({ commands: ["pytest -q"] })
}

describe("experiments on the changed test files alone", () => {
  /** It is red in any run that has new code with old tests, or old code with new tests. */
  const UNMIXED =
    'def test_unmixed():\n    assert ("tax" in open("fees.py").read()) == ("tax" in open("test" + "_a.py").read())\n'

  it.each([
    ["after", OWN + TEST_TAX],
    ["before", OWN.replace("\ndef", `${TEST_TAX}\ndef`)]
  ])("leave the other files out, for a test that is added %s the old one", async (_, own) => {
    expect(await judged({ ...BASE, "test_c.py": UNMIXED }, { ...TAX, "test_a.py": own })).toMatchObject({
      passed: true,
      red_to_green: ["test_a.py::test_tax"],
      test_changes: { added: ["test_a.py::test_tax"], removed: [] }
    })
  })

  it.each([
    ["an assignment", "test_a.py", `${OWN}\ndef test_rate():\n    fees.RATE = 3\n`],
    ["a call", "test_a.py", `${OWN}\ndef test_rate():\n    vars(fees).update(RATE=3)\n`],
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
