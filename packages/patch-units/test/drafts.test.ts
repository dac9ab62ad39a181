import { all } from "@coder/syntax/Languages"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { describe, expect, it } from "vitest"
import { onlyAdds } from "../src/AddedTests.js"
import * as Drafts from "../src/Drafts.js"
import { misfit } from "../src/internal/drafts/reason.js"
import { type Edits, patchOf, project, run, unit } from "./project.js"

describe("a draft", { timeout: 120_000 }, () => {
  const OLD = "import calc\n\ndef test_one():\n    assert calc.mean([1]) == 1\n"
  const files = { "calc.py": "def mean(xs):\n    return sum(xs) // len(xs)\n", "test_calc.py": OLD }
  const adding = (body: string, fixture = ""): Edits => ({
    "test_calc.py": `${OLD}\ndef test_new(${fixture}):\n    ${body}\n`
  })
  const WRONG = "assert calc.mean([1, 2]) == 1.5"

  it("is usable only if it is new, run, and red for the reason that was reported", () =>
    run(
      Effect.gen(function* () {
        const snapshot = yield* project(files)
        const work = unit({ goal: "mean([]) raises ZeroDivisionError, mean([1, 2]) is not 1.5, and we want a median" })
        const baseline = yield* Drafts.baseline(work, { snapshot })
        const judged = (edits: Edits) =>
          patchOf(snapshot, edits).pipe(
            Effect.flatMap((patch) => Drafts.judge({ unit: work, baseline }, patch)),
            Effect.map(Either.match({ onLeft: (why) => why, onRight: ({ red }) => `usable: ${red[0]?.id}` }))
          )
        const cases: ReadonlyArray<readonly [Edits, RegExp]> = [
          [adding("assert calc.mean([]) == 0"), /^usable: test_calc.py::test_new/],
          [{ "test_median.py": "from calc import median\n\ndef test_it():\n    assert median([1])\n" }, /^usable/],
          [adding("assert calc.maen([1]) == 1"), /uses maen/],
          [adding("assert calc.mean(None) == 0"), /ends with TypeError/],
          [adding(WRONG, "no_such_fixture"), /wrong reason/],
          [{ "test_new.py": "def test_new(:\n" }, /does not compile or load/],
          [adding("assert calc.mean([2]) == 2"), /pass already/],
          [{ "tests/check_mean.py": `import calc\n\ndef test_new():\n    ${WRONG}\n` }, /No new test was run/],
          [{ "test_calc.py": OLD.replace("== 1", "== 2") }, /change no line that exists/],
          [
            { "test_a.py": `import calc\ncalc.mean = lambda xs: 0\n\ndef test_new():\n    ${WRONG}\n` },
            /must still pass/
          ],
          [adding("assert 'test_one' not in str(request.session.items)", "request"), /not on a second run/]
        ]
        for (const [edits, expected] of cases) expect(yield* judged(edits)).toMatch(expected)
      })
    ))

  it.each([
    ["go", false, "./a_test.go:5:2: undefined: Median", true],
    ["go", false, "./a_test.go:5:2: undefined: Median\n./a_test.go:6:2: declared and not used: x", false],
    ["go", true, "a_test.go:5: got 1, want 1.5", true],
    ["go", true, "panic: runtime error: invalid memory address or nil pointer dereference", false],
    ["rust", false, "error[E0425]: cannot find function `median` in this scope", true],
    ["rust", false, "error[E0308]: mismatched types", false],
    ["javascript", true, "TypeError: calc.median is not a function", true],
    ["javascript", true, "ReferenceError: expct is not defined", false],
    ["javascript", true, "AssertionError: expected 1 to be 1.5", true],
    ["java", false, "ATest.java:5: error: cannot find symbol\n  symbol:   method median(int)", true],
    ["java", true, "java.lang.NullPointerException", false],
    ["python", true, "E   TypeError: 'skip_nan' is an invalid keyword argument for mean()", true],
    ["python", true, "E   TypeError: 'median' is an invalid keyword argument for mean()", true],
    ["python", true, "E   TypeError: 'mode' is an invalid keyword argument for mean()", false],
    ["python", true, "E   TypeError: 'skip_none' is an invalid keyword argument for mean()", false]
  ] as const)("in %s (loaded: %s) with %j fits: %s", (language, loaded, message, fits) => {
    expect(
      misfit({ message, loaded, inSource: false }, "Add a median, and skip_nan", all[language]) === undefined
    ).toBe(fits)
  })

  it.each([
    ["Add a without hash/fragment utility", true],
    ["A URL without a fragment is parsed wrongly. Add a test", false]
  ])("may make a name of a request's words, but not of a fault's: %s", (task, fits) => {
    const red = { message: "TypeError: withoutFragment is not a function", loaded: true, inSource: false }
    expect(misfit(red, task, all.javascript) === undefined).toBe(fits)
  })
})

describe("adding to a test file", () => {
  const PY = "from calc import add\n\ndef test_a():\n    assert add(1, 1) == 2\n"
  const NEW = "\ndef test_b():\n    assert add(1, 2) == 3\n"
  const CLASS = "class TestA:\n    def test_it(self):\n        assert add(1, 1) == 2\n"
  const GO = "package a\n\nfunc TestA(t *testing.T) {\n\tcases := []int{\n\t\t1,\n\t}\n\tcheck(t, cases)\n}\n"
  const JS = 'describe("a", () => {\n  it("one", () => {\n    check(1)\n  })\n})\n'

  it.each([
    ["a test", "test_a.py", PY, PY + NEW, true],
    ["a test and its import", "test_a.py", PY, PY.replace("add\n", "add, sub\n") + NEW, true],
    ["a test, with other line ends", "test_a.py", PY.replaceAll("\n", "\r\n"), PY + NEW, true],
    ["a test of the same name", "test_a.py", PY, PY + NEW.replace("test_b", "test_a"), false],
    ["a return to an old test", "test_a.py", PY, PY.replace("    assert", "    return\n    assert") + NEW, false],
    ["a changed assertion", "test_a.py", PY, PY.replace("== 2", "!= 3") + NEW, false],
    ["a statement and no test", "test_a.py", PY, `${PY}add = max\n`, false],
    ["a row", "a_test.go", GO, GO.replace("1,\n", "1,\n\t\t2,\n"), true],
    ["a skip", "a_test.go", GO, GO.replace("\tcheck", "\tt.Skip()\n\tcheck"), false],
    ["a test in a group", "a.test.js", JS, JS.replace(/\}\)\n$/, '  it("two", () => check(2))\n})\n'), true],
    ["a test with a computed name", "a.test.js", JS, `${JS}for (const n of [2]) it("is " + n, () => check(n))\n`, true],
    ["a table of tests", "a.test.js", JS, `${JS}test.each([2, 3])("is %d", check)\n`, true],
    ["an old name in another group", "a.test.js", JS, JS + JS.replace('"a"', '"b"').replace("(1)", "(2)"), true],
    ["an old name in another class", "test_a.py", CLASS, `${CLASS}\n${CLASS.replace("TestA", "TestB")}`, true],
    ["a class of the same name", "test_a.py", CLASS, `${CLASS}\n${CLASS.replace("test_it", "test_more")}`, false],
    ["a return in a group", "a.test.js", JS, JS.replace("    check", "    return\n    check"), false]
  ])("%s", (_, path, before, after, expected) => expect(onlyAdds(path, before, after)).toBe(expected))
})
