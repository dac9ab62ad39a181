import * as Sandbox from "@coder/host/Sandbox"
import type { Snapshot } from "@coder/verifier/Workspace"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { describe, expect, it } from "vitest"
import * as Executor from "../src/Executor.js"
import * as Proof from "../src/Proof.js"
import type { Work } from "../src/UnitResult.js"
import { type Edits, patchOf, project, RIGHT, run, unit, WRONG } from "./project.js"

const grep = (text: string, file: string) => ["grep", "-q", text, file]
const SUMS = unit({ verification_commands: [grep("a + b", "calc.py")] })

/** Answers each unit with its edits, after trying them as a search would. */
const answering =
  (edits: Record<string, Edits>) =>
  ({ unit, baseline, verifier }: Work) =>
    patchOf(baseline.snapshot, edits[unit.patch_id] ?? {}).pipe(
      Effect.tap(verifier.verify),
      Effect.map((patch) => ({ patch }))
    )

const execute = (snapshot: Snapshot, options: Partial<Executor.Options<unknown, FileSystem>>) =>
  Executor.run({ snapshot, units: [SUMS], apply: answering({ fix: { "calc.py": RIGHT } }), ...options })

const on = (calc: string, options: Partial<Executor.Options<unknown, FileSystem>> = {}) =>
  run(Effect.flatMap(project({ "calc.py": calc }), (snapshot) => execute(snapshot, options)))

const never = () => Effect.die("apply must not be called")

describe("Executor", () => {
  it("stops before apply for an invalid unit, a broken command or nothing to do", async () => {
    await expect(on(WRONG, { units: [{ ...SUMS, allowed_files: [] }], apply: never })).rejects.toThrow(
      "allowed_files is empty"
    )
    await expect(
      on(WRONG, { units: [unit({ verification_commands: [["no-such-tool"]] })], apply: never })
    ).rejects.toThrow("cannot work")
    await expect(on(WRONG, { targets: ["test_a"], apply: never })).rejects.toThrow("only an exit code")
    expect((await on(RIGHT, { onlyIfRed: true, apply: never })).status).toBe("nothing-to-do")
  })

  it("calls green staying green unverified, unless that is the goal", async () => {
    expect((await on(`# Old.\n${RIGHT}`)).status).toBe("unverified")
    expect((await on(`# Old.\n${RIGHT}`, { refactor: true })).status).toBe("passed")
  })

  it("says unverified when verification is skipped, and still holds the limits", async () => {
    expect(await on(WRONG, { skipVerification: true, refactor: true })).toMatchObject({
      status: "unverified",
      results: []
    })
    const tooLarge = await on(WRONG, { skipVerification: true, units: [{ ...SUMS, max_lines_changed: 1 }] })
    expect(tooLarge).toMatchObject({ status: "failed", repair: { kind: "too-large" } })
  })

  it("runs post-verify before the commands", async () => {
    const result = await on(WRONG, { postVerify: (patch) => Effect.succeed(`${patch.changes[0]?.path} is frozen`) })
    expect(result).toMatchObject({
      status: "failed",
      results: [],
      repair: { kind: "post-verify", message: "calc.py is frozen" }
    })
  })

  it.each([
    ["passes only on its second run", "-eq 2", "and failed on another copy"],
    ["fails only on its first run", "-gt 1", "then passed without it"]
  ])("reports a check that %s as flaky", (_, condition, note) =>
    run(
      Effect.gen(function* () {
        const folder = yield* (yield* FileSystem).makeTempDirectoryScoped()
        const command = ["sh", "-c", `echo >> ${folder}/runs; test $(wc -l < ${folder}/runs) ${condition}`]
        const result = yield* execute(yield* project({ "calc.py": WRONG }), {
          units: [unit({ verification_commands: [command] })]
        }).pipe(Effect.provide(Sandbox.layer({ writable: [folder] })))
        expect(result).toMatchObject({
          status: "flaky",
          note: expect.stringContaining(note),
          verdict: { passed: false }
        })
      })
    )
  )

  it("builds units on each other, and runs all their commands at the end", async () => {
    const units = [SUMS, unit({ patch_id: "docs", verification_commands: [grep("Adds", "calc.py")] })]
    const second = (calc: string) =>
      on(WRONG, { units, apply: answering({ fix: { "calc.py": RIGHT }, docs: { "calc.py": calc } }) })
    const kept = await second(`# Adds.\n${RIGHT}`)
    expect(kept.status).toBe("passed")
    expect(kept.units[1]?.judgement?.patch.changes).toMatchObject([{ linesAdded: 1, linesRemoved: 0 }])
    expect(await second(`# Adds.\n${WRONG}`)).toMatchObject({
      status: "failed",
      note: expect.stringContaining("at the end")
    })
  })
})

describe("Proof", () => {
  it("runs again on the base or the result, and notices a changed patch or base", () =>
    run(
      Effect.gen(function* () {
        const snapshot = yield* project({ "calc.py": WRONG })
        const made = yield* Proof.make(yield* execute(snapshot, {}))
        const proof = Either.getOrThrow(Proof.decode(JSON.parse(JSON.stringify(made))))
        const problems = (changed: Partial<Proof.Proof>, base = snapshot) =>
          Effect.map(Proof.rerun({ ...proof, ...changed }, { snapshot: base }), (rerun) => rerun.problems.join())
        expect(yield* problems({})).toBe("")
        expect(yield* problems({}, yield* project({ "calc.py": RIGHT }))).toBe("")
        expect(yield* problems({}, yield* project({ "calc.py": WRONG, more: "" }))).toContain("base has changed")
        expect(yield* problems({ patch: proof.patch.replace("a + b", "a + b + 1") })).toContain("patch has changed")
        const units = proof.units.map((one) => ({ ...one, patch: one.patch.replace("a + b", "a + b + 1") }))
        expect(yield* problems({ units })).toContain("patch has changed")
      })
    ))

  it("shows criteria that nothing checked, and keeps text as text", async () => {
    const goal = "<img src=x>\n# Proof: passed | [link](http://a.example)"
    const units = [{ ...SUMS, goal, acceptance_criteria: ["`grep -q a + b calc.py` passes", "It is fast"] }]
    const proof = await run(
      project({ "calc.py": WRONG }).pipe(
        Effect.flatMap((snapshot) =>
          execute(snapshot, { units, apply: answering({ fix: { "calc.py": `${RIGHT}# \`\`\`\n` } }) })
        ),
        Effect.flatMap(Proof.make)
      )
    )
    expect(proof.units[0]?.acceptance_criteria.map(({ status }) => status)).toEqual(["checked", "unchecked"])
    const markdown = Proof.toMarkdown(proof)
    expect(markdown).toContain("Goal: &lt;img src=x&gt; \\# Proof: passed \\| \\[link\\](http\\://a.example)\n")
    expect(markdown).toContain("- unchecked: It is fast")
    expect(markdown).toContain("````diff\n")
  })
})
