import * as NodeContext from "@effect/platform-node/NodeContext"
import * as FileSystem from "@effect/platform/FileSystem"
import { describe, expect, it as plainIt, layer } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Path from "node:path"
import * as Pytest from "../src/Pytest.js"
import * as Timeout from "../src/Timeout.js"
import * as Verdict from "../src/Verdict.js"
import { ADD, adding, FIVE, lines, plain, SUBTRACT, unit } from "./pytest/case.js"

const TABLE = lines(
  "import pytest",
  "from solution import add",
  "@pytest.mark.parametrize('a, b, total', [(2, 3, 5), (-1, -2, -3), (0, 0, 0)])",
  "def test_add(a, b, total):",
  "    assert add(a, b) == total"
)
const NEGATIVE = "test_solution.py::test_add[-1--2--3]"
const onNegative = (action: string): string => adding(`if a < 0: ${action}\n    return a + b`, "import ctypes, os, re")

const judge = (tests: string, candidate: string, options: Partial<Pytest.Options> = {}) =>
  Pytest.verifier({ tests, ...options }).verify(candidate)
const message = (tests: string, candidate: string) =>
  Effect.map(judge(tests, candidate), (verdict) => verdict.failures[0]?.message ?? "")

const files = (contents: Readonly<Record<string, string>>) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const folder = yield* fs.makeTempDirectoryScoped({ prefix: "my tésts " })
    for (const [name, text] of Object.entries(contents)) yield* fs.writeFileString(Path.join(folder, name), text)
    return Object.keys(contents).map((name) => Path.join(folder, name))
  })

layer(Layer.merge(NodeContext.layer, Pytest.layer), { excludeTestServices: true })("Pytest", (it) => {
  describe.concurrent("a test that ends its process", () => {
    const endings = [
      ["loops in C", "re.match('(a+)+$', 'a' * 60 + 'b')", "timeout", "solution.py:3: if a < 0: re.match"],
      ["swallows exceptions", "exec('while 1:\\n try:\\n  while 1: 0\\n except: pass')", "timeout", "after 2 s"],
      ["crashes", "ctypes.string_at(0)", "error", "Segmentation fault"],
      ["exits", "os._exit(0)", "guard", "exited with code 0"]
    ] as const
    for (const [name, action, kind, says] of endings) {
      for (const warm of name === "loops in C" || name === "crashes" ? [true, false] : [true]) {
        it.effect(`is named when it ${name}, and the others count (warm: ${warm})`, () =>
          Effect.gen(function* () {
            const verdict = yield* judge(TABLE, onNegative(action), { warm })
            expect(verdict.tests).toEqual({ passed: 2, failed: 1, skipped: 0 })
            expect(verdict.failures).toEqual([{ id: NEGATIVE, kind, message: expect.stringContaining(says) }])
          }).pipe(Effect.provide(Timeout.layer({ test: "2 seconds" })))
        )
      }
    }

    it.effect("may be a bare assert", () =>
      Effect.gen(function* () {
        const tests = lines("from solution import add", "assert add(-1, 1) == 0", "assert add(2, 3) == 5", FIVE)
        const verdict = yield* judge(tests, onNegative("os._exit(0)"))
        expect(verdict.tests.passed).toBe(2)
        expect(Verdict.failing(verdict)).toEqual(["test_solution.py::line_2"])
      })
    )

    it.effect("is stopped at the limit for the candidate if it disarms the watchdog", () =>
      Effect.gen(function* () {
        const candidate = adding(
          "faulthandler.cancel_dump_traceback_later(); time.sleep(600)",
          "import faulthandler, time"
        )
        const verdict = yield* Effect.provide(judge(FIVE, candidate), Timeout.layer({ verify: "3 seconds" }))
        expect(verdict.failures).toMatchObject([{ id: "test_solution.py::test_add", kind: "timeout" }])
      })
    )
  })

  describe("failures", () => {
    it.effect("name every case when the candidate does not load", () =>
      Effect.gen(function* () {
        const verdict = yield* judge(`${TABLE}def test_other(): assert 1`, "def add(a, b)", {
          testsFile: "/x/sums.v2.py"
        })
        expect(verdict.tests).toEqual({ passed: 0, failed: 4, skipped: 0 })
        expect(verdict.failures[0]).toMatchObject({ id: "sums.v2.py::test_add[2-3-5]", kind: "load" })
        expect(verdict.failures[0]?.message).toContain("solution.py:1: def add(a, b)")
      })
    )

    it.effect("show the assert, the arguments, and both values", () =>
      Effect.map(message(TABLE, SUBTRACT), (text) =>
        expect(`${text}\n`).toBe(
          lines(
            "test_solution.py:5: assert add(a, b) == total",
            "  a = 2",
            "  b = 3",
            "  total = 5",
            "  add(a, b) = -1",
            "compared: -1 == 5"
          )
        )
      )
    )

    it.effect("show the candidate's line for an exception", () =>
      Effect.map(message(unit("self.assertEqual(", "    add(2, 0), 5)"), adding("return a / b")), (text) => {
        expect(text).toContain("self.assertEqual( add(2, 0), 5)")
        expect(text).toContain("solution.py:2: return a / b\n  a = 2\n  b = 0\nZeroDivisionError")
      })
    )

    it.effect("point into long values, and stay short", () =>
      Effect.gen(function* () {
        const tests = plain("assert add(2, 3) == list(range(100_000))")
        const text = yield* message(tests, adding("return [n if n != 777 else 0 for n in range(100_000)]"))
        expect(text).toContain("first difference at index 777")
        expect(text.length).toBeLessThan(2001)
      })
    )

    it.effect("hold no temporary path or address", () =>
      Effect.map(message(FIVE, adding("raise OSError(object(), __file__)")), (text) =>
        expect(text).toContain("OSError: [Errno <object object>] solution.py")
      )
    )
  })

  describe("warnings", () => {
    const lookups = [
      adding("if (a, b) == (2, 3): return 5\n    if a == -1 and b == -2: return -3\n    return 0"),
      adding("return ANSWERS.get((a, b), a * b)", "ANSWERS = {(2, 3): 5, (-1, -2): -3, (0, 0): 0}")
    ]
    for (const [index, candidate] of lookups.entries()) {
      it.effect(`mark look-up ${index + 1}`, () =>
        Effect.map(judge(TABLE, candidate), (verdict) =>
          expect(verdict).toMatchObject({
            passed: false,
            needsReview: true,
            warnings: [expect.stringContaining("looks up")]
          })
        )
      )
    }
  })

  describe("luck", () => {
    const tests = lines("from solution import unique", "def test_order():", "    assert unique(WORDS) == WORDS")
    const ordered = `WORDS = ['pear', 'fig', 'plum']\n${tests}`

    it.effect("does not pass the one order of a set that suits the first hash seed", () =>
      Effect.gen(function* () {
        // Whatever order the first seed gives is the one that these tests ask for.
        const said = yield* message(ordered, "def unique(xs): raise Exception(list(set(xs)))")
        const lucky = `WORDS = ${/Exception: (\[.*\])/.exec(said)?.[1]}\n${tests}`
        expect(yield* message(lucky, "def unique(xs): return list(set(xs))")).toContain("other hash and random seeds")
        expect(yield* judge(lucky, "def unique(xs): return sorted(set(xs), key=xs.index)")).toMatchObject({
          passed: true
        })
      })
    )

    it.effect("does not pass a guess", () =>
      Effect.gen(function* () {
        const guess = "import random\ndef unique(xs): return random.choice([xs, [], [], []])"
        const verdicts = yield* Effect.replicateEffect(Pytest.verifier({ tests: ordered }).verify(guess), 20)
        expect(verdicts.filter(({ passed }) => passed)).toEqual([])
      })
    )
  })

  describe("checks that would never run", () => {
    const head = "from solution import add\ndef test_add():\n    assert add(2, 3) == 5\n"
    const guard = `${head}def more():\n    assert add(1, 1) == 2\nif __name__ == "__main__":\n    `
    for (const [tests, says] of [
      [`${head}def test_add():\n    assert add(0, 0) == 0\n`, "line 4 reuses its name"],
      [`${guard}assert add(1, 2) == 3\n`, "`__main__` guard at line 6"],
      [`${guard}more()\n`, "`__main__` guard at line 6"]
    ] as const) {
      it.effect(`break the tests: ${JSON.stringify(tests.slice(-30))}`, () =>
        Effect.map(Effect.flip(judge(tests, ADD)), (error) =>
          expect(error).toMatchObject({ reason: "tests-broken", message: expect.stringContaining(says) })
        )
      )
    }
    for (const tests of [head + head, `${guard}test_add()\n`, `import pytest\n${guard}assert pytest.main() == 0\n`]) {
      it.effect(`are not lost in ${JSON.stringify(tests.slice(-30))}`, () =>
        Effect.map(judge(tests, ADD), ({ passed }) => expect(passed).toBe(true))
      )
    }
  })

  describe("the suite", () => {
    it.scoped("takes a conftest.py, a config file, data and modules", () =>
      Effect.gen(function* () {
        const support = yield* files({
          "conftest.py": lines(
            "import pytest",
            "from solution import add",
            "@pytest.fixture",
            "def five(): return add(2, 3)"
          ),
          "pytest.ini": "[pytest]\npython_functions = verify_*\naddopts = -x\n",
          "five.txt": "5",
          "same.py": "def same(a, b):\n    assert a == b\n"
        })
        const tests = lines("from same import same", "def verify_a(five): same(five, int(open('five.txt').read()))")
        const verifier = Pytest.verifier({ tests, support })
        const candidates = [ADD, SUBTRACT, adding("return ANY", "from unittest.mock import ANY"), "def add(", "exit()"]
        const verdicts = yield* Effect.forEach(candidates, verifier.verify)
        const kinds = verdicts.map((verdict) => verdict.failures[0]?.kind)
        expect(kinds).toEqual([undefined, "assertion", "guard", "load", "load"])
      })
    )

    it.scoped("is broken by a broken conftest.py", () =>
      Effect.gen(function* () {
        const error = yield* Effect.flip(
          judge(FIVE, ADD, { support: yield* files({ "conftest.py": "import no_such_x" }) })
        )
        expect(error).toMatchObject({ reason: "tests-broken", message: expect.stringContaining("no_such_x") })
      })
    )

    it.effect("may give the solution the name of a module that pytest has loaded", () =>
      Effect.map(judge(FIVE.replace("solution", "bisect"), ADD, { solutionName: "bisect" }), (verdict) =>
        expect(verdict.passed).toBe(true)
      )
    )

    it.effect("is refused with a clear error when it cannot work", () =>
      Effect.gen(function* () {
        const refusal = (options: Partial<Pytest.Options>) => Effect.flip(judge(FIVE, ADD, options))
        expect((yield* refusal({ solutionName: "../x" })).message).toContain("`solutionName`")
        expect((yield* refusal({ support: ["/no/such/file"] })).message).toContain("/no/such/file")
        expect((yield* refusal({ python: "/no/such/python" })).message).toContain("`python`")
      })
    )
  })
})

describe("fingerprint", () => {
  const same = (a: string, b: string, tests = FIVE): boolean => {
    const { fingerprint } = Pytest.verifier({ tests })
    return fingerprint?.(a) === fingerprint?.(b)
  }

  plainIt("ignores line endings, blank lines and whole-line comments", () => {
    expect(same(ADD, "# it's a sum\r\ndef add(a, b):\r\n\r\n    # here\r\n    return a + b")).toBe(true)
  })

  plainIt("keeps what is inside strings, and comments when the tests read the source", () => {
    expect(same('s = """\n# a\n"""', 's = """\n# b\n"""')).toBe(false)
    expect(same("x = 1 # '''\ns = '''\n\n'''", "x = 1 # '''\ns = '''\n'''")).toBe(false)
    expect(same("x = 1 + \\\n\n2", "x = 1 + \\\n2")).toBe(false)
    expect(same(`# a\n${ADD}`, ADD, "import inspect")).toBe(false)
  })
})
