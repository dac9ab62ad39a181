import { expect, it } from "vitest"
import { RIGHT, TESTS, TWO_OF_THREE } from "./add.js"
import { project } from "./harness.js"

it("judges a file under its own name, with the files that the tests need", async () => {
  const home = project({
    "sums.py": RIGHT,
    "conftest.py": "import pytest\n\n@pytest.fixture\ndef five():\n    return 5\n",
    "test_sums.py": "from sums import add\n\ndef test_add(five):\n    assert add(2, 3) == five\n"
  })
  const run = await home.coder(["check", "sums.py", "--tests", "test_sums.py", "--with", "conftest.py", "--json"])
  expect(run.json).toMatchObject({ passed: true, failing: [], tests: { passed: 1, failed: 0, skipped: 0 } })
  expect(run.code).toBe(0)
})

it("names the failing cases and says why", async () => {
  const home = project({ "try.py": TWO_OF_THREE, "test_add.py": TESTS })
  const run = await home.coder(["check", "try.py", "--tests", "test_add.py", "--solution-name", "solution"])
  expect(run.stdout).toContain("FAILED: 2 passed, 1 failed")
  expect(run.stdout).toContain("test_add.py::test_negative")
  expect(run.stdout).toContain("3 == -3")
  expect(run.code).toBe(1)
})

it("shows control characters from a candidate as text", async () => {
  const home = project({
    "solution.py": "def add(a, b):\n    raise ValueError('\\x1b[2Jgone')\n",
    "test_add.py": TESTS
  })
  const run = await home.coder(["check", "solution.py", "--tests", "test_add.py"])
  expect(run.stdout).toContain("gone")
  expect(run.stdout).not.toContain("\x1b")
})

it("judges a file of any name when the tests import only solution", async () => {
  const home = project({ "add.py": RIGHT, "test_add.py": TESTS })
  expect((await home.coder(["check", "add.py", "--tests", "test_add.py"])).code).toBe(0)
})

it("keeps the file's own name when a solution.py beside the tests imports it", async () => {
  const home = project({ "sums.py": RIGHT, "solution.py": "from sums import add\n", "test_add.py": TESTS })
  expect((await home.coder(["check", "sums.py", "--tests", "test_add.py", "--with", "solution.py"])).code).toBe(0)
})
