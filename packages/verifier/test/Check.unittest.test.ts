import * as Effect from "effect/Effect"
import { describe, expect } from "vitest"
import * as Check from "../src/Check.js"
import * as Workspace from "../src/Workspace.js"
import { check, edit, folder, scenario, statuses } from "./workspace/project.js"

const project = {
  "calc.py": "def add(a, b):\n    return a - b\n",
  "tests/__init__.py": "",
  "tests/test_new.py": "from calc import missing\n",
  "tests/broken.py": "def (\n",
  "tests/test_a.py": `import subprocess, sys, unittest, calc
class A(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(1, 0), 1)
    def test_cases(self):
        for n in range(2):
            with self.subTest(n=n): self.assertEqual(calc.add(1, n), 1 + n)
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.expectedFailure
    def test_mended(self): pass
    def test_runs_others(self):
        unittest.TestSuite([unittest.FunctionTestCase(lambda: 1 / 0)])(unittest.TestResult())
        subprocess.run([sys.executable, "-m", "unittest", "tests.broken"], capture_output=True)
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_reads(self): pass
if __name__ == "__main__": unittest.main()
`,
  Makefile: "test:\n\tPYTHONPATH=. python3 tests/test_a.py A.test_add\n"
}

const needs = { programs: ["python3", "make"] }
const UNITTEST = ["python3", "-m", "unittest"]

describe("unittest", () => {
  scenario("reports each test, however it is started", needs, () =>
    Effect.gen(function* () {
      const snapshot = yield* Workspace.snapshot(folder(project))
      const result = yield* check(snapshot, ...UNITTEST)
      expect(statuses(result), result.output).toEqual({
        "tests.test_a.A.test_add": "passed",
        "tests.test_a.A.test_cases": "failed",
        "tests.test_a.A.test_known": "skipped",
        "tests.test_a.A.test_mended": "failed",
        "tests.test_a.A.test_runs_others": "passed",
        "tests.test_a.B.test_reads": "failed",
        "tests.test_new": "load-error"
      })
      expect(result.tests?.[1]).toMatchObject({ file: "tests/test_a.py", message: expect.stringContaining("(n=1)") })
      expect(result.output).toContain("FAILED (failures=1, errors=2, expected failures=1, unexpected successes=1)")
      expect(result.output).not.toContain("coder_")
      expect(statuses(yield* check(snapshot, "make", "test"))).toEqual({ "test_a.A.test_add": "passed" })
      const only = [{ id: "tests.test_a.A.test_add", file: "tests/test_a.py" }]
      const narrowed = yield* Check.run(yield* snapshot.copy(), UNITTEST, { timeout: "1 minute", only })
      expect(statuses(narrowed)).toEqual({ "tests.test_a.A.test_add": "passed", "tests.test_new": "load-error" })
      for (const name of ["test_new", "broken"]) {
        const { tests } = yield* check(snapshot, ...UNITTEST, `tests.${name}`)
        expect(tests).toMatchObject([{ id: `tests.${name}`, file: `tests/${name}.py`, status: "load-error" }])
      }
      expect((yield* check(snapshot, ...UNITTEST, "-k", "nothing", "tests.test_a")).breakage).toBe("no-tests")
    })
  )

  scenario("names the test's own line when a subtest fails in a helper", needs, () =>
    Effect.gen(function* () {
      const tests = `import unittest
class A(unittest.TestCase):
    def is_even(self, n):
        with self.subTest(): self.assertEqual(n % 2, 0)
    def test_all(self):
        self.is_even(2)
        self.is_even(3)
`
      const result = yield* check(yield* Workspace.snapshot(folder({ "test_a.py": tests })), ...UNITTEST)
      expect(result.tests?.[0]?.message?.match(/line \d+, in \w+/g)).toEqual([
        "line 7, in test_all",
        "line 4, in is_even"
      ])
    })
  )

  scenario("reports each test of Django's runner, also in parallel", { programs: ["django-admin"] }, () =>
    Effect.gen(function* () {
      const tests = `from django.test import SimpleTestCase, TestCase
class A(TestCase):
    def test_right(self): pass
class B(SimpleTestCase):
    def test_skipped(self): self.skipTest("later")
    def test_wrong(self): self.assertEqual(1, 2)
`
      const settings = 'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}\n'
      const snapshot = yield* Workspace.snapshot(folder({ "settings.py": settings, "tests.py": tests }))
      const django = ["django-admin", "test", "--settings=settings", "--pythonpath=."]
      const green = { "tests.A.test_right": "passed", "tests.B.test_skipped": "skipped" }
      expect(statuses(yield* check(snapshot, ...django))).toEqual({ ...green, "tests.B.test_wrong": "failed" })
      const parallel = yield* check(snapshot, ...django, "--parallel=2", "-k", "right", "-k", "skipped")
      expect(statuses(parallel), parallel.output).toEqual(green)
    })
  )

  scenario("is red when the code exits or skips", needs, () =>
    Effect.gen(function* () {
      const snapshot = yield* Workspace.snapshot(folder(project))
      for (const code of [
        "import os\nos._exit(0)",
        "raise SystemExit(0)",
        "import os\ndef add(a, b): os._exit(0)",
        "import unittest\ndef add(a, b): raise unittest.SkipTest()"
      ]) {
        const result = yield* check(yield* edit(snapshot, { "calc.py": code }), ...UNITTEST, "tests.test_a.A.test_add")
        expect(result.tests?.[0]?.status, code).toMatch(/failed|load-error/)
      }
    })
  )

  scenario("leaves the interpreter's own sitecustomize in force", needs, () =>
    Effect.gen(function* () {
      const snapshot = yield* Workspace.snapshot(folder({ "site/sitecustomize.py": "print('own')" }))
      const { output } = yield* check(snapshot, "sh", "-c", 'PYTHONPATH="$PYTHONPATH:site" python3 -c pass')
      expect(output).toBe("own\n")
    })
  )
})
