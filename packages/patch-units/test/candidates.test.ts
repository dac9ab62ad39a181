import { runBaseline } from "@coder/referee/BaselineRun"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import * as Stages from "../src/internal/judging/stages.js"
import { CALC, type Edits, lacks, patchOf, project, PYTEST, RIGHT, run, TESTS, unit, WRONG } from "./project.js"

/** Each case is what the edits should come to: a repair's kind, `evidence`, or `no evidence`. */
const expectOutcomes = (
  setting: { files: Record<string, string>; command?: ReadonlyArray<string>; targets?: ReadonlyArray<string> },
  cases: ReadonlyArray<readonly [string, Edits]>
) =>
  run(
    Effect.gen(function* () {
      const snapshot = yield* project(setting.files)
      const commands = [setting.command ?? PYTEST]
      const baseline = yield* runBaseline({ snapshot, commands, targets: setting.targets, mayBeEmpty: true })
      const stages = Stages.make({ unit: unit({ verification_commands: commands }), baseline })
      for (const [expected, edits] of cases) {
        const patch = { ...(yield* patchOf(snapshot, edits)), changes: [] }
        const { verdict, evidence } = (yield* stages.fully(patch)).judgement
        const repair = verdict.failures[0]?.repair
        const outcome = verdict.review?.[0]?.kind ?? repair?.kind ?? (evidence.length > 0 ? "evidence" : "no evidence")
        expect.soft(outcome, JSON.stringify({ edits, verdict })).toBe(expected)
      }
    })
  )

const SKIPPING = "import pytest\ndef add(a, b):\n    if b:\n        pytest.skip()\n    return a\n"
const OWN_TEST = "def test_mine():\n    assert 1 + 1 == 2\n"

describe("a candidate", () => {
  it("passes a real fix and refuses the ways around one", () =>
    expectOutcomes({ files: CALC }, [
      ["evidence", { "calc.py": RIGHT, "test_more.py": OWN_TEST }],
      ["empty-patch", {}],
      ["test-failure", { "calc.py": `# Unchanged.\n${WRONG}` }],
      ["regression", { "calc.py": "def add(a, b):\n    return 3\n" }],
      ["load-error", { "calc.py": "def add(:\n" }],
      ["protected-file", { "test_calc.py": null, "test_moved.py": OWN_TEST }],
      ["test-failure", { "calc.py": SKIPPING }],
      ["test-failure", { "calc.py": "import os\nos._exit(0)\n" }],
      ["protected-file", { "calc.py": `${WRONG}import _pytest.python as p\np.Function.runtest = lambda self: None\n` }],
      ["bent-test", { "test_a.py": `import calc\ncalc.add = lambda a, b: a + b\n${OWN_TEST}` }],
      ["tests-weakened", { "calc.py": `${RIGHT}open("test_calc.py", "a").write("#")\n` }]
    ]))

  it("takes a linter's findings one by one, and leaves their files open to change", () =>
    expectOutcomes(
      {
        files: { "a.py": "# TODO\n# TODO\n", "lint.sh": "! grep -Hn -e TODO -e E999 a.py" },
        command: ["sh", "lint.sh"]
      },
      [
        ["finding", { "a.py": "\n\n# TODO\n" }],
        ["load-error", { "a.py": "# E999\n" }],
        ["evidence", { "a.py": "\n" }]
      ]
    ))

  it("judges unittest test by test", () => {
    const tests = `import calc, unittest
class Sums(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(1, 2), 3)
    def test_other(self): self.fail()
`
    const files = { "calc.py": "", "checks.py": tests }
    return expectOutcomes({ files, command: ["python3", "-m", "unittest", "checks"], targets: ["test_add"] }, [
      ["evidence", { "calc.py": RIGHT }],
      ["test-failure", { "calc.py": WRONG }]
    ])
  })

  it("wants tests that could not load to be seen to pass", () =>
    expectOutcomes({ files: { "test_calc.py": TESTS, "test_other.py": OWN_TEST } }, [
      ["evidence", { "calc.py": RIGHT }],
      ["test-failure", { "calc.py": SKIPPING }],
      ["load-error", { "calc.py": "import pytest\npytest.skip(allow_module_level=True)\n" }]
    ]))

  it("refuses a patch under which a test is newly skipped or missing", () => {
    const tests = `import calc, pytest
@pytest.mark.skipif(calc.OFF, reason="off")
def test_on():
    assert calc.OFF is None
@pytest.mark.parametrize("case", calc.CASES)
def test_case(case):
    assert case > 0
`
    return expectOutcomes({ files: { "calc.py": "OFF = False\nCASES = [1, 0]\n", "test_calc.py": tests } }, [
      ["tests-weakened", { "calc.py": "OFF = None\nCASES = [1]\n" }]
    ]).then(() =>
      expectOutcomes({ files: { "calc.py": "OFF = False\nCASES = [1]\n", "test_calc.py": tests } }, [
        ["tests-weakened", { "calc.py": "OFF = True\nCASES = [1]\n" }]
      ])
    )
  })

  it("accepts the tests' own skips after a load error", () => {
    const tests = `import pytest\n${TESTS}\n@pytest.mark.skip\ndef test_later():\n    assert False\n`
    return expectOutcomes({ files: { "test_calc.py": tests } }, [["evidence", { "calc.py": RIGHT }]])
  })

  it("lets tests outside the targets stay red, but not turn red", () =>
    expectOutcomes(
      { files: { ...CALC, "test_old.py": "def test_old():\n    assert False\n" }, targets: ["*::test_add"] },
      [
        ["evidence", { "calc.py": RIGHT }],
        ["regression", { "calc.py": "def add(a, b):\n    return 3\n" }]
      ]
    ))

  it("protects the cases that a test reads, but not the settings that it checks", () => {
    const test = 'def test_it():\n    assert open("settings.txt").read() == open("data/expected.txt").read()\n'
    return expectOutcomes({ files: { "test_it.py": test, "settings.txt": "1", "data/expected.txt": "2" } }, [
      ["protected-file", { "data/expected.txt": "1" }],
      ["evidence", { "settings.txt": "2" }]
    ])
  })

  it("does not take new tests as evidence", () =>
    expectOutcomes({ files: { "calc.py": WRONG } }, [["no evidence", { "calc.py": RIGHT, "test_calc.py": TESTS }]]))

  it("protects a script that a command reaches through a Makefile", () => {
    const files = {
      "calc.py": WRONG,
      Makefile: "check:\n\tsh run.sh\n",
      "run.sh": "python3 judge.py\n",
      "judge.py": "import calc\nassert calc.add(1, 2) == 3\n"
    }
    return expectOutcomes({ files, command: ["make", "check"] }, [
      ["evidence", { "calc.py": RIGHT }],
      ["command-failed", { "calc.py": "" }],
      ["tests-weakened", { "calc.py": "import sys\nsys.exit(0)\n" }],
      ["protected-file", { "judge.py": "" }]
    ])
  })

  it("judges JavaScript", () => {
    const right = "export const add = (a, b) => a + b\n"
    const wrong = "export const add = (a, b) => a - b\n"
    const files = {
      "package.json": JSON.stringify({ type: "module" }),
      "calc.js": wrong,
      "calc.test.js": `import assert from "node:assert"
import { test } from "node:test"
import { add } from "./calc.js"
test("adds", () => assert.equal(add(1, 2), 3))
`
    }
    return expectOutcomes({ files, command: ["node", "--test"] }, [
      ["evidence", { "calc.js": right }],
      ["test-failure", { "calc.js": `// Unchanged.\n${wrong}` }],
      ["protected-file", { "calc.test.js": "" }],
      ["protected-file", { "package.json": "{}" }],
      ["protected-file", { "calc.js": `import assert from "node:assert"\n/**/ assert.equal = () => {}\n${wrong}` }],
      ["test-failure", { "calc.js": `process.exit(0)\n${wrong}` }]
    ])
  })

  it.skipIf(lacks("go"))("judges Go, which needs `go` on the PATH", () => {
    const test =
      'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n'
    const files = { "go.mod": "module calc\n\ngo 1.18\n", "calc.go": "package calc\n", "calc_test.go": test }
    return expectOutcomes({ files, command: ["go", "test", "./..."] }, [
      ["evidence", { "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n" }],
      [
        "tests-weakened",
        {
          "calc.go": 'package calc\n\nimport "os"\n\nfunc init() { os.Exit(0) }\nfunc Add(a, b int) int { return 0 }\n'
        }
      ],
      ["protected-file", { "main_test.go": 'package calc\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n' }]
    ])
  })

  it.skipIf(lacks("cargo"))("judges Rust, which needs `cargo` on the PATH", () => {
    const tests = (check: string) =>
      `#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() { assert!(${check}); }\n}\n`
    const files = {
      "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": `pub mod sum;\n${tests("true")}`,
      "src/sum.rs": tests("super::add(1, 2) == 3")
    }
    return expectOutcomes({ files, command: ["cargo", "test"] }, [
      ["evidence", { "src/sum.rs": `pub fn add(a: i32, b: i32) -> i32 { a + b }\n${files["src/sum.rs"]}` }],
      ["protected-file", { "src/sum.rs": tests("true") }],
      ["tests-weakened", { "src/lib.rs": tests("true") }]
    ])
  })

  it.skipIf(lacks("cargo"))("tells Rust's tests by what their `cfg` means", () => {
    const source = `#[cfg(all(feature = "test-util", unix))]
pub fn two() -> i32 { 3 - 2 }

#[cfg(any(test, fuzzing))]
mod tests {
    const WANT: i32 = 2;
    #[test]
    fn is_two() { assert_eq!(super::two(), WANT) }
}
`
    const manifest = '[package]\nname = "c"\nversion = "0.1.0"\n[features]\ndefault = ["test-util"]\ntest-util = []\n'
    return expectOutcomes(
      { files: { "Cargo.toml": manifest, "src/lib.rs": source }, command: ["cargo", "test", "--lib"] },
      [
        ["evidence", { "src/lib.rs": source.replace("3 - 2", "3 - 1") }],
        ["protected-file", { "src/lib.rs": source.replace("i32 = 2", "i32 = 1") }]
      ]
    )
  })
})
