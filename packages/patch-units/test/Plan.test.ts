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

const kinds = (options: Planner.Options): ReadonlyArray<string> =>
  Planner.plan(options).units.map((planned) => planned.patch_id.replace(/^\d+-/, ""))

describe("Planner", () => {
  it.each([
    ["Update the README, the contracts and add Tests", ["tests", "contracts", "docs"]],
    ["testing and documentation", ["tests", "docs"]],
    ["use the latest docker image for the contractor", ["generic"]]
  ])("%s", (task, expected) => expect(kinds({ task })).toEqual(expected))

  it("puts the implementation first when asked", () => {
    expect(kinds({ task: "add docs", implementation: true })).toEqual(["implementation", "docs"])
    expect(kinds({ task: "add retries", implementation: true })).toEqual(["implementation"])
  })

  it("lets a tests unit add tests but not change them", () => {
    const [tests = unit()] = Planner.plan({ task: "add tests" }).units
    expect(Policy.refusal(tests, "tests/test_new.py", { exists: false })).toBeUndefined()
    expect(Policy.refusal(tests, "tests/test_old.py", { exists: true })).toContain("protected")
    expect(Policy.refusal(tests, "src/app.py", { exists: true })).toContain("not among the allowed")
  })

  const SECRETS = [".env", "api/.env.local", "prod.env", "keys/id_rsa", "tls.PEM", "config/secrets.yaml", "secrets/db"]
  const PROTECTED = ["tests/test_a.py", "conftest.py", "package.json", "check.sh", "src/lib.rs"]
  const input = FastCheck.record({
    task: FastCheck.array(
      FastCheck.oneof(FastCheck.constantFrom("tests", "pytest", "contract", "docs", "readme"), FastCheck.string())
    ).map((words) => words.join(" ")),
    implementation: FastCheck.boolean(),
    commands: FastCheck.constant([["sh", "check.sh"]]),
    contextPack: FastCheck.array(
      FastCheck.oneof(FastCheck.constantFrom(...SECRETS, ...PROTECTED, "src/a.py"), FastCheck.string())
    ).map((paths) => ({ files: paths.map((path) => ({ path, reason: "a hint" })) }))
  })

  it("gives the same, valid, ordered plan, in which no hint allows a secret or lifts protection", () => {
    const ORDER = ["implementation", "generic", "tests", "contracts", "docs"]
    const property = FastCheck.property(input, (options) => {
      const plan = Planner.plan(options)
      expect(Planner.plan(structuredClone(options))).toEqual(plan)
      expect(Plan.decode(JSON.parse(JSON.stringify(plan)))).toEqual(Either.right(plan))
      expect(kinds(options)).toEqual(ORDER.filter((kind) => kinds(options).includes(kind)))
      for (const planned of plan.units) {
        expect(Either.isRight(PatchUnit.decode(planned))).toBe(true)
        for (const path of SECRETS) expect(Policy.refusal(planned, path, { exists: false })).toContain("forbidden")
        for (const path of PROTECTED) expect(planned.allowed_files).not.toContain(path)
      }
    })
    FastCheck.assert(property, { seed: 4, numRuns: 60 })
  })
})
