import * as Either from "effect/Either"
import * as FastCheck from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import * as PatchUnit from "../src/PatchUnit.js"
import * as Plan from "../src/Plan.js"
import * as Planner from "../src/Planner.js"
import * as Policy from "../src/Policy.js"
import { unit } from "./project.js"

const problem = (input: unknown): string =>
  Either.match(Plan.decode(input), { onLeft: (error) => error.message, onRight: () => "valid" })

describe("Plan.decode", () => {
  it.each([
    [{ ...unit(), forbiden_files: ["a"] }, "unknown key forbiden_files. Did you mean forbidden_files?"],
    [{ units: [unit()], tsak: "" }, "Did you mean task?"],
    [{ ...unit(), context_pack: { files: [{ path: "a", resaon: "" }] } }, "Did you mean reason?"],
    [{ version: 2, units: [] }, "its version is 2"],
    [[], "no units"],
    [{ ...unit(), allowed_files: "src" }, "allowed_files must be a list"],
    [{ ...unit(), context_pack: ["a"] }, "context_pack must be a mapping"],
    [[unit(), unit()], 'two units have the patch_id "fix"'],
    [{ ...unit(), verification_commands: ["pytest -q"] }, "verification_commands[0] must be a list of words"],
    [unit({ max_files_changed: 0 }), "max_files_changed must be a whole number above 0"],
    [unit({ allowed_files: ["./a.py"], forbidden_files: ["a.py"] }), "a.py is both allowed and forbidden"],
    [unit({ allowed_files: ["src/a.py"], forbidden_files: ["src/**"] }), "both allowed and forbidden"],
    [unit({ allowed_files: ["../x"] }), "leaves the repository"],
    [unit({ allowed_files: ["/etc/x"] }), "is absolute"],
    [unit({ allowed_files: ["src/**"], forbidden_files: ["src/gen/**"] }), "valid"]
  ])("case %#", (input, expected) => {
    expect(problem(input)).toContain(expected)
    expect(problem(input) === "valid").toBe(expected === "valid")
  })
})

const goals = (task: string, findings?: ReadonlyArray<string>) =>
  Planner.parts({ task, findings }).map(({ kind, goal }) => [kind, goal] as const)

const kinds = (task: string) => goals(task).map(([kind]) => kind)

const planned = (task: string, paths: ReadonlyArray<string>, findings?: ReadonlyArray<string>) => {
  const ranked = paths.map((path) => ({ path, reason: "a hint", holdsTests: path.endsWith(".rs") }))
  const parts = Planner.parts({ task, findings }).map((part) => (part.files[0] ? part : { ...part, files: ranked }))
  return Planner.plan({ task, commands: [["sh", "check.sh"]], parts })
}

describe("Planner", () => {
  it.each([
    ["Update the README, the contracts and add Tests", ["code", "tests", "contracts", "docs"]],
    ["add retries, with testing and documentation", ["code", "tests", "docs"]],
    ["use the latest docker image for the contractor", ["code"]],
    ["Update the README to say that --fast exists.", ["docs"]],
    ["Mention --fast in the docs", ["docs"]],
    ["Add a docs command", ["code", "docs"]]
  ])("%s", (task, expected) => expect(kinds(task)).toEqual(expected))

  it.each([
    ["Add retries, with tests and docs", "Add retries."],
    ["Retry on 503 and 504. Add tests for a and b. Describe it in the README.", "Retry on 503 and 504."],
    ["Add tests for it, and mend the parser too", "mend the parser too."],
    ["Fix the test runner and the docs command", "Fix the test runner and the docs command"],
    ["Parse this:\n```\n- a, with tests\n- b\n```", "Parse this:\n```\n- a, with tests\n- b\n```"]
  ])("gives the implementation only its part of: %s", (task, goal) => {
    expect(goals(task).filter(([kind]) => kind === "code")).toEqual([["code", goal]])
  })

  it.each([
    "In the cart:\n- add a discount\n  of ten percent\n- round the total\n- update the README",
    "In the cart:\r\n1. add a discount\r\n  of ten percent\r\n2) round the total\r\n\r\nUpdate the README.",
    "In the cart: (1) add a discount of ten percent, (2) round the total and (3) update the README"
  ])("makes a unit of each item of a list", (task) => {
    const { units } = planned(task, ["cart.py", "README.md"])
    expect(units).toMatchObject([
      {
        patch_id: "1-implementation",
        partial: true,
        goal: expect.stringMatching(/^add a discount\s+of ten[^]*In the cart/)
      },
      { patch_id: "2-implementation", goal: expect.stringMatching(/^round the total\n[^]*In the cart/) },
      { patch_id: "3-docs", allowed_files: ["README.md", "./*.md"] }
    ])
    expect(units[0]?.goal).not.toMatch(/round|README/)
    expect(units[1]?.partial).toBeUndefined()
  })

  it("gives the docs unit all of a sentence about documents", () => {
    const task = "- add a discount\n- Describe it in README.md, and add it to CHANGELOG.md as 6.1.0."
    expect(goals(task)).toEqual([
      ["code", "- add a discount"],
      ["docs", expect.stringContaining("CHANGELOG.md as 6.1.0")]
    ])
  })

  it("shares out findings in many files", () => {
    const files = ["a", "b", "c", "d", "e"].map((name) => `src/${name}.py`)
    expect(planned("Mend the lint", files, [...files, ...files]).units).toMatchObject([
      { kind: "findings", partial: true, allowed_files: files.slice(0, 4) },
      { kind: "findings", partial: true, allowed_files: files.slice(4) },
      { kind: "code" }
    ])
    expect(planned("Mend the lint", files, files.slice(1)).units).toHaveLength(1)
  })

  it("leaves room for new files beside the ranked ones, and nowhere else", () => {
    const paths = ["app/[id]/page.ts", "main.py", "tests/test_old.py", "pkg/a_test.go"]
    const [code = unit(), tests = unit()] = planned("Add lib/new/thing.py, with tests", paths).units
    const allowed = (one: PatchUnit.PatchUnit, ...all: ReadonlyArray<string>) =>
      all.filter((path) => Policy.refusal(one, path, { exists: path.includes("old") }) === undefined)
    const others = ["app/i/new.ts", "app/[id]/deep/new.ts", "src/new.py"]
    const beside = ["app/[id]/new.ts", "new.py", "lib/new/thing.py"]
    expect(allowed(code, ...beside, ...others)).toEqual(beside)
    expect(allowed(tests, "tests/test_new.py", "pkg/b_test.go", "tests/test_old.py", "pkg/b.go")).toEqual([
      "tests/test_new.py",
      "pkg/b_test.go"
    ])
  })

  const SECRETS = [".env", "api/.env.local", "prod.env", "keys/id_rsa", "tls.PEM", "config/secrets.yaml", "secrets/db"]
  const PROTECTED = ["tests/test_a.py", "conftest.py", "package.json", "check.sh", "src/lib.rs"]
  const paths = FastCheck.array(
    FastCheck.oneof(FastCheck.constantFrom(...SECRETS, ...PROTECTED, "src/a.py", "README.md"), FastCheck.string())
  )
  const task = FastCheck.array(
    FastCheck.oneof(
      FastCheck.constantFrom("tests", "pytest", "contract", "docs", "readme", "\n- ", ", and", "\n```"),
      FastCheck.string()
    )
  ).map((words) => words.join(" "))

  it("gives the same, valid, ordered plan, in which no unit is unbounded, allows a secret or lifts protection", () => {
    const ORDER = ["findings", "implementation", "tests", "contracts", "docs"]
    const property = FastCheck.property(task, paths, FastCheck.nat(9), (text, ranked, findings) => {
      const faulty = Array.from({ length: findings }, (_, index) => `src/${index}.py`)
      const plan = planned(text, ranked, faulty)
      expect(planned(text, ranked, faulty)).toEqual(plan)
      expect(Plan.decode(JSON.parse(JSON.stringify(plan)))).toEqual(Either.right(plan))
      const places = plan.units.map(({ patch_id }) => ORDER.indexOf(patch_id.replace(/^\d+-/, "")))
      expect(places).toEqual(places.toSorted((a, b) => a - b))
      for (const one of plan.units) {
        expect(Either.isRight(PatchUnit.decode(one))).toBe(true)
        expect(one.allowed_files.join()).not.toContain("**")
        expect(Policy.refusal(one, "far/away/new.py", { exists: false })).toContain("not among the allowed")
        expect(one.max_files_changed).toBeLessThan(10)
        expect(one.max_lines_changed).toBeLessThan(1000)
        for (const path of SECRETS) expect(Policy.refusal(one, path, { exists: false })).toContain("forbidden")
        for (const path of PROTECTED) expect(one.allowed_files).not.toContain(path)
      }
    })
    FastCheck.assert(property, { seed: 4, numRuns: 60 })
  })
})
