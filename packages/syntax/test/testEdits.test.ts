import { describe, expect, it } from "vitest"
import { changesChecker } from "../src/Checkers.js"
import { differing, losesWords } from "../src/Differences.js"
import { withChecksOf } from "../src/Manifests.js"
import { replaced, sitesOf } from "../src/Mutants.js"
import { compare } from "../src/TestEdits.js"
import { read } from "../src/TestFiles.js"

const SOURCES = {
  "test_a.py": `import pytest
from calc import total

@pytest.mark.parametrize("xs, want", [([1], 1), ([20, 5], 25)])
def test_total(xs, want):
    got = total(xs)
    assert got == want
    assert total([40]) == 40
`,
  "a.test.ts": `import { total } from "./calc"
describe("total", () => {
  it("adds", () => {
    const got = total([20, 5])
    expect(got).toBe(25)
    expect(total([40])).toBe(40)
  })
})
`,
  "a_test.go": `package calc

import "testing"

func TestTotal(t *testing.T) {
	cases := []struct{ a, want int }{{1, 1}, {25, 25}}
	for _, c := range cases {
		if got := Total(c.a); got != c.want {
			t.Errorf("got %d", got)
		}
	}
}
`,
  "a.rs": `use calc::total;

#[test]
fn adds() {
    let got = total(&[20, 5]);
    assert_eq!(got, 25);
    assert!(total(&[40]) == 40);
}
`,
  "ATest.java": `import static a.Calc.total;
class ATest {
  @Test
  public void adds() {
    int got = total(20, 5);
    assertEquals(25, got);
    assertEquals(40, total(40));
  }
}
`
}

const reading = (path: keyof typeof SOURCES, from: string | RegExp, to: string) => {
  const [before, after] = [SOURCES[path], SOURCES[path].replace(from, to)]
  expect(after).not.toBe(before)
  const { tests, support } = compare([read(path, before) ?? []].flat(), [read(path, after) ?? []].flat())
  expect(tests).toHaveLength(1)
  const edit = tests[0]?.edit ?? support.get(path)
  return edit === undefined ? "survives" : edit.drops ? "drops" : "edited"
}

describe("a test that is read in two forms", () => {
  it.each<[keyof typeof SOURCES, string | RegExp, string, string]>([
    ["test_a.py", "test_total", "test_sum", "survives"],
    ["test_a.py", /\bgot\b/g, "result", "survives"],
    ["test_a.py", "([1], 1), ", "([1], 1), ([], 0), ", "survives"],
    ["test_a.py", "(xs, want):", "(xs: list, want: int) -> None:\n    'Adds.'", "survives"],
    ["test_a.py", "    assert got ==", "    assert got > 0  # sanity\n    assert got ==", "survives"],
    ["test_a.py", "import total", "import mean, total", "survives"],
    ["test_a.py", "from calc", "from stubs", "edited"],
    ["test_a.py", "    assert got ==", "    got = want\n    assert got ==", "edited"],
    ["test_a.py", "    got =", "    return\n    got =", "edited"],
    ["test_a.py", "== want", "== want or True", "edited"],
    ["test_a.py", /$/, "\ndef test_total():\n    pass\n", "drops"],
    ["test_a.py", /$/, "\n@pytest.fixture(autouse=True)\ndef quiet():\n    pass\n", "edited"],
    ["test_a.py", ", ([20, 5], 25)", "", "drops"],
    ["test_a.py", "    assert total([40]) == 40\n", "", "drops"],
    ["a.test.ts", /"/g, "'", "survives"],
    ["a.test.ts", '"adds"', '"sums"', "survives"],
    [
      "a.test.ts",
      /$/,
      'const big = [9]\ndescribe("b", () => { beforeEach(() => f()); it("c", () => g(big)) })',
      "survives"
    ],
    ["a.test.ts", "describe(", 'vi.mock("./calc")\ndescribe(', "edited"],
    ["a.test.ts", "toBe(25)", "toBeGreaterThan(24)", "edited"],
    ["a.test.ts", "toBe(25)", "toBeDefined()", "drops"],
    ["a_test.go", "{1, 1}, ", "{1, 1}, {7, 7}, ", "survives"],
    ["a_test.go", "\tcases :=", "\tt.Parallel()\n\tcases :=", "survives"],
    ["a_test.go", "\tcases :=", "\tt.Skip()\n\tcases :=", "edited"],
    ["a_test.go", "\t\t}\n", "\t\t}\n\t\tbreak\n", "edited"],
    ["a_test.go", "t.Errorf", "t.Logf", "drops"],
    ["a_test.go", ", {25, 25}", "", "drops"],
    ["a.rs", "fn adds", "fn sums", "survives"],
    ["a.rs", "#[test]", "macro_rules! assert_eq { ($a:expr, $b:expr) => {}; }\n#[test]", "drops"],
    ["a.rs", "== 40", ">= 40", "edited"],
    ["a.rs", "assert!(", "assert!(!", "edited"],
    ["a.rs", "    assert_eq!(got, 25);\n", "", "drops"],
    ["ATest.java", "public void adds()", "void sums() throws Exception", "survives"],
    ["ATest.java", "(25, got)", "(25, got, 1000)", "edited"],
    ["ATest.java", "assertEquals(25, got)", "assertNotNull(got)", "drops"]
  ])("%s: %s to %j %s", (path, from, to, expected) => expect(reading(path, from, to)).toBe(expected))
})

it("lets a test announce the assertions that it gains", () => {
  const form = (body: string) => [read("a.test.js", `test("a", (t) => { ${body} })`) ?? []].flat()
  const { tests } = compare(form("t.plan(1); t.is(f(), 9)"), form("t.plan(2); t.is(f(), 9); t.is(g(), 8)"))
  expect(tests).toMatchObject([{ edit: undefined }])
})

it.each([
  ["a.py", "def f(n):\n    return n * 2\n", /^def f\(n\):\n {4}return \(lambda v.*\(\(n \* 2\)\)/],
  ["a.js", "exports.f = (n) => n * 2\n", /=> \(0, \(\(v\).*\(n \* 2\)/],
  ["a.go", "package a\n\nfunc F(n int) (int, error) { return n * 2, nil }\n", /return \(n \* 2\) \+ 1, nil/],
  ["a.rs", "pub fn f(n: i32) -> bool { n > 2 }\n", /\{ !\(n > 2\) \}/],
  ["A.java", 'class A { String f(int n) { return "n" + n; } }\n', /return \("n" \+ n\) \+ "x";/]
])("the first mutant of %s nudges the result", (path, source, expected) => {
  const mutants = sitesOf(path, source).flatMap((site) => site.mutants)
  expect(replaced(source, mutants[0]?.replacements ?? [])).toMatch(expected)
  expect(mutants.length).toBeGreaterThan(2)
})

it.each([
  ["h.py", "def same(a, b):\n    assert a == b\n", true],
  ["h.js", "require('assert').equal(require('./f')(4), 12)\n", true],
  ["h.py", "def f(n):\n    assert n > 0\n    return n\n", false],
  ["h.py", "def f(xs):\n    assert xs\n    xs.sort()\n", false],
  ["h.rs", "pub fn f() {}\n#[test]\nfn t() { assert!(true); }\n", false]
])("tells a checker from the product: %s %j", (path, source, expected) =>
  expect(changesChecker(path, source, "")).toBe(expected)
)

it("keeps what a manifest needs, and takes back how it is checked", () => {
  const toml = (version: number, options: string) =>
    `[project]\nversion = "${version}"\n\n[tool.pytest.ini_options]\naddopts = "${options}"\n`
  expect(withChecksOf("pyproject.toml", toml(2, "-k a"), toml(1, "-q"))).toMatch(
    /^(?![^]*-k a)[^]*version = "2"[^]*"-q"/
  )
  expect(withChecksOf("pyproject.toml", toml(2, "-q"), toml(1, "-q"))).toBe(toml(2, "-q"))
  const json = (a: string, test: string) => JSON.stringify({ dependencies: { a }, scripts: { test } })
  expect(JSON.parse(withChecksOf("package.json", json("2", "true"), json("1", "jest")) ?? "")).toEqual(
    JSON.parse(json("2", "jest"))
  )
  expect(withChecksOf("pytest.ini", "", "")).toBeUndefined()
})

it("shows only the lines that differ, and sees data that is lost but not data that moves", () => {
  expect(differing("a\n  b\nc", "a\n  d\nc")).toEqual({ before: "b", after: "d", offset: 1 })
  expect([losesWords("[1, 2]", "[\n2,\n1,\n3]"), losesWords("1\n1\n", "1\n")]).toEqual([false, true])
})
