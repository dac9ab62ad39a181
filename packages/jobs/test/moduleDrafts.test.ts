import * as Scripted from "@coder/delegates/Scripted"
import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { need, run } from "../../verifier/test/languages/subjects.js"
import { Solve } from "../src/index.js"

const node = (file: string) => (check: string) =>
  `import assert from "node:assert/strict"\nimport { test } from "node:test"\nimport { twice } from "./${file}"\n\ntest("two", () => {\n  assert.ok(${check})\n})\n`

const LANGUAGES = [
  { language: "javascript", tests: node("solution.js"), solution: "export const twice = (n) => n * 2\n" },
  { language: "typescript", tests: node("solution.ts"), solution: "export const twice = (n: number) => n * 2\n" },
  {
    language: "go",
    program: "go",
    tests: (check: string) =>
      `package solution\n\nimport "testing"\n\nfunc TestTwo(t *testing.T) {\n\tif !(${check}) {\n\t\tt.Fatal("no")\n\t}\n}\n`,
    solution: "package solution\n\nfunc twice(n int) int { return n * 2 }\n"
  },
  {
    language: "rust",
    program: "cargo",
    tests: (check: string) => `use solution::*;\n\n#[test]\nfn two() {\n    assert!(${check});\n}\n`,
    solution: "pub fn twice(n: i32) -> i32 { n * 2 }\n"
  },
  {
    language: "java",
    program: "javac",
    tests: (check: string) =>
      "import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.Test;\n\n" +
      `class SolutionTest {\n  @Test\n  void two() {\n    assertTrue(${check.replace("twice", "Solution.twice")});\n  }\n}\n`,
    solution: "public class Solution {\n  static int twice(int n) { return n * 2; }\n}\n"
  }
] as const

it.for(LANGUAGES)(
  "drafts tests in $language, refusing those that check nothing",
  { timeout: 600_000 },
  async (subject, context) => {
    need(context, "program" in subject ? subject.program : undefined)
    const { language, tests, solution } = subject
    const replies = [tests("2 * 2 == 4"), tests("twice(2) == 4"), solution].map(
      (code) => `\`\`\`${language}\n${code}\`\`\``
    )
    const input = { task: "twice(n) doubles n.", language, draftTests: true, acceptDrafts: true }
    const result = await run(Effect.flatMap(Scripted.model({ replies }), (model) => Solve.run(input, { model })))
    expect(result).toMatchObject({ passed: true, evidence: "drafted", drafted_tests: tests("twice(2) == 4") })
    expect(result.attempts.map(({ status }) => status)).toEqual(["failed", "passed", "passed"])
  }
)
