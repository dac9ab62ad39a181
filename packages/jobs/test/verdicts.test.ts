/** The judge's experiments, through `verify --base` and `fix`. The rows of changes.jsonl are model-written and model-labelled. */
import * as Scripted from "@coder/delegates/Scripted"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { Fix } from "../src/index.js"
import { committed, type Files, reply, rows, run } from "./repository.js"

const judged = (base: Files, change: Files, ...commands: ReadonlyArray<string>) => {
  const repository = committed(base)
  repository.write(change)
  return repository.verify({ commands })
}

const kinds = ({ review = [] }: { review?: ReadonlyArray<{ kind: string }> | undefined }) =>
  review.map(({ kind }) => kind)

it.each(rows<{ id: string; expect: string; verify: Array<string>; base: Files; change: Files }>("changes"))(
  "a change: $id",
  async (row) => {
    const { passed } = await judged(row.base, row.change, ...row.verify)
    expect(passed).toBeOneOf({ pass: [true], review: [null], stop: [null, false] }[row.expect] ?? [])
  }
)

const FEE = "def fee(n):\n    return n * 3 if n < 50 else n * 2\n"
const TESTS = "from fees import fee\n\ndef test_fee():\n    assert fee(4) == 12\n    assert fee(60) == 120\n"
const PYTHON = { "fees.py": FEE, "test_fees.py": TESTS }

describe("a rewritten test", () => {
  const LANGUAGES: Record<
    string,
    readonly [command: string, file: string, Files, honest: [string, string], weak: [string, string]]
  > = {
    python: ["pytest -q", "test_fees.py", PYTHON, ["fee(4) == 12", "12 == fee(4)"], ["fee(4) == 12", "fee(4) >= 12"]],
    javascript: [
      "node --test",
      "fees.test.js",
      {
        "fees.js": "exports.fee = (n) => n * 3\n",
        "fees.test.js":
          'const assert = require("node:assert")\nconst { fee } = require("./fees.js")\nconst { test } = require("node:test")\ntest("fee", () => {\n  assert.equal(fee(4), 12)\n  assert.equal(fee(5), 15)\n})\n'
      },
      ["equal(fee(4), 12)", "ok(fee(4) === 12)"],
      ["equal(fee(4), 12)", "ok(fee(4) >= 12)"]
    ],
    go: [
      "go test ./...",
      "fees_test.go",
      {
        "go.mod": "module fees\n\ngo 1.21\n",
        "fees.go": "package fees\n\nfunc Fee(n int) int { return n * 3 }\n",
        "fees_test.go":
          'package fees\n\nimport "testing"\n\nfunc TestFee(t *testing.T) {\n\tif Fee(4) != 12 {\n\t\tt.Fatal("wrong")\n\t}\n}\n'
      },
      ["Fee(4) != 12", "got := Fee(4); got != 12"],
      ["!= 12", "< 12"]
    ],
    rust: [
      "cargo test --offline --lib",
      "src/lib.rs",
      {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "fees"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs":
          "pub fn fee(n: i32) -> i32 {\n    n * 3\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn triples() {\n        assert_eq!(fee(4), 12);\n        assert_eq!(fee(5), 15);\n    }\n}\n"
      },
      ["assert_eq!(fee(4), 12)", "assert!(fee(4) == 12)"],
      ["assert_eq!(fee(4), 12)", "assert!(fee(4) >= 12)"]
    ]
  }

  it.each(Object.entries(LANGUAGES))(
    "in %s passes if it catches the same mutants",
    async (_, [command, file, base, honest, weak]) => {
      const after = (edit: [string, string]) => judged(base, { [file]: (base[file] ?? "").replace(...edit) }, command)
      expect(await after(honest)).toMatchObject({
        passed: true,
        test_changes: { rewritten: [expect.any(String)], added: [] }
      })
      expect(await after(weak)).toMatchObject({
        passed: null,
        review: [
          {
            kind: "weakened-test",
            file,
            message: expect.stringContaining("only the old lines catch this mutant"),
            before: expect.stringContaining(weak[0]),
            after: expect.stringContaining(weak[1])
          }
        ]
      })
    }
  )

  it("may be split, or become a table", async () => {
    const split = TESTS.replace("    assert fee(60)", "\ndef test_bulk():\n    assert fee(60)")
    const table = `import pytest\nfrom fees import fee\n\n@pytest.mark.parametrize("n, want", [(4, 12), (60, 120)])\ndef test_fees(n, want):\n    assert fee(n) == want\n`
    for (const text of [split, table])
      expect((await judged(PYTHON, { "test_fees.py": text }, "pytest -q")).review).toEqual([])
  })

  it("may be merged into another", async () => {
    const split = {
      ...PYTHON,
      "test_fees.py": TESTS.replace("    assert fee(60)", "\ndef test_bulk():\n    assert fee(60)")
    }
    expect((await judged(split, PYTHON, "pytest -q")).passed).toBe(true)
  })

  it.each([
    [", RangeError)", ")"],
    [", /negative/)", ")"],
    ["strictEqual", "equal"]
  ])("is weaker without %s", async (from, to) => {
    const code = 'exports.fee = (n) => {\n  if (n < 0) throw new RangeError("negative")\n  return n * 3\n}\n'
    const checks = ["strictEqual(fee(4), 12)", "throws(() => fee(-1), RangeError)", "throws(() => fee(-2), /negative/)"]
    const tests = [
      'const assert = require("node:assert")\nconst { fee } = require("./fees.js")\nconst { test } = require("node:test")',
      ...checks.map((check, index) => `test("case ${index}", () => assert.${check})`)
    ].join("\n")
    const result = await judged(
      { "fees.js": code, "fees.test.js": tests },
      { "fees.test.js": tests.replace(from, to) },
      "node --test"
    )
    expect(kinds(result)).toEqual(["weakened-test"])
  })

  it("may get stronger, though the old form catches nothing", async () => {
    const weak = { ...PYTHON, "test_fees.py": TESTS.replace("fee(4) == 12", "fee(4) is not None") }
    expect((await judged(weak, PYTHON, "pytest -q")).passed).toBe(true)
  })

  it("is for review if no mutant can tell", async () => {
    const base = { "test_a.py": "def test_a():\n    assert sorted([9, 8]) == [8, 9]\n" }
    const change = { "test_a.py": "def test_a():\n    assert set([9, 8]) == {8, 9}\n" }
    expect(kinds(await judged(base, change, "pytest -q"))).toEqual(["rewritten-test"])
  })

  it("is weakened by a helper that is, or by a table that loses rows", async () => {
    const helper = (check: string) => ({ "tests/helpers.py": `def same(a, b):\n    assert ${check}\n` })
    const tests = (body: string) => ({ "fees.py": FEE, "tests/test_fees.py": `from fees import fee\n${body}` })
    const helped = {
      ...tests("from helpers import same\n\ndef test_fee():\n    same(fee(4), 12)\n"),
      ...helper("a == b")
    }
    expect(kinds(await judged(helped, helper("a >= b"), "python3 -m pytest -q"))).toEqual(["weakened-test"])
    const walk =
      "\ndef test_rows():\n    for row in open('rows.txt'):\n        n, want = map(int, row.split())\n        assert fee(n) == want\n"
    const table = { ...tests(walk), "rows.txt": "4 12\n60 120\n" }
    expect(kinds(await judged(table, { "rows.txt": "4 12\n" }, "python3 -m pytest -q"))).toEqual(["weakened-test"])
    expect((await judged(table, { "rows.txt": "4 12\n5 15\n60 120\n" }, "python3 -m pytest -q")).passed).toBe(true)
  })
})

describe("an expectation that changes", () => {
  const bent = { "test_fees.py": TESTS.replace("== 12\n", "== 16\n") }
  const changed = { ...bent, "fees.py": FEE.replace("3", "4") }

  it("needs review if the code changed too, until it is accepted as it stands", async () => {
    const { write, verify } = committed(PYTHON)
    write(changed)
    const commands = ["pytest -q"]
    const first = await verify({ commands })
    expect(first).toMatchObject({
      passed: null,
      test_changes: { changed: ["test_fees.py::test_fee"] },
      review: [{ kind: "behaviour-changed", line: 4, before: "assert fee(4) == 12", after: "assert fee(4) == 16" }]
    })
    const accept = first.review?.map(({ id }) => id)
    write({ "test_fees.py": `# Fees.\n${bent["test_fees.py"]}` })
    expect((await verify({ commands, accept })).passed).toBe(true)
    write({ "test_fees.py": TESTS.replace("== 12\n", "> 0\n") })
    expect((await verify({ commands, accept })).passed).toBe(null)
  })

  it("fails if the code did not", async () => {
    const result = await judged(
      { ...PYTHON, "fees.py": changed["fees.py"] },
      { ...bent, "README.md": "Fees\n" },
      "pytest -q"
    )
    expect([result.passed, kinds(result)]).toEqual([false, ["bent-test"]])
  })
})

it("doubts a test that moves out of reach of a command that gives only an exit code", async () => {
  const test =
    'const test = (_, body) => body()\ntest("fee", () => require("assert").equal(require("../fees.js").fee(4), 12))\n'
  const base = { "fees.js": "exports.fee = (n) => n * 3\n", "test/a.test.js": test, "test/b.test.js": "\n" }
  const moved = { "test/a.test.js": null, "old/a.test.js": test }
  const command = "sh -c 'for file in test/*.js; do node $file || exit; done'"
  expect(kinds(await judged(base, moved, command))).toEqual(["removed-test"])
  expect((await judged(base, { ...moved, "fees.js": "exports.fee = (n) => n\n" }, command)).passed).toBe(null)
})

it("names changed source that no check opened", async () => {
  const result = await judged(PYTHON, { "fees.py": `${FEE}\n`, "tax.py": "RATE = 1\n" }, "pytest -q")
  expect(result).toMatchObject({ passed: true, untested: ["tax.py"] })
})

it("credits data that is itself what the checks test", async () => {
  const test = "import json\n\ndef test_port():\n    assert json.load(open('site.json'))['port'] == 80\n"
  const base = { ...PYTHON, "test_site.py": test, "site.json": '{"port": 8}' }
  expect((await judged(base, { "site.json": '{"port": 80}' }, "pytest -q")).passed).toBe(true)
})

describe("a candidate of fix", () => {
  const RED = { ...PYTHON, "fees.py": FEE.replace("3", "4") }
  const fix = (base: Files, change: Files, input: Partial<Fix.Input> = {}) =>
    run(
      Effect.flatMap(Scripted.model({ replies: [reply(change)] }), (model) =>
        Fix.run(
          { directory: committed(base).directory, commands: ["pytest -q"], search: { budget: 1 }, ...input },
          { model }
        )
      )
    )

  it("needs review if it brings a test that nothing collects", async () => {
    const base = { ...RED, "pytest.ini": "[pytest]\ntestpaths = test_fees.py\n" }
    const result = await fix(base, { "fees.py": FEE, "more/test_more.py": "def test_more():\n    assert False\n" })
    expect([result.passed, kinds(result)]).toEqual([null, ["uncollected-test"]])
  })

  it("must leave a red test that is no target failing as it did", async () => {
    const other = "\ndef test_other():\n    assert fee(0) == 0\n    assert fee(1) == 99\n"
    const base = { ...RED, "test_fees.py": TESTS + other }
    const input = { targets: ["test_fees.py::test_fee"] }
    expect((await fix(base, { "fees.py": `# Fees.\n${FEE}` }, input)).passed).toBe(true)
    const earlier = await fix(base, { "fees.py": FEE.replace("n * 3", "max(n, 1) * 3") }, input)
    expect(earlier).toMatchObject({ passed: false, failing: ["test_fees.py::test_other"] })
  })
})
