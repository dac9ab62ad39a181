import * as Budget from "@coder/ladder/Budget"
import * as Ladder from "@coder/ladder/Ladder"
import * as ContextPack from "@coder/patch-units/ContextPack"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Workspace from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { symlinkSync, writeFileSync } from "node:fs"
import * as Edits from "../src/Edits.js"
import { estimateTokens } from "../src/internal/ask.js"
import { contradiction } from "../src/internal/contradiction.js"
import { spelled, split } from "../src/internal/lookup/queries.js"
import { checksSection } from "../src/internal/prompts/findings.js"
import * as Scripted from "../src/Scripted.js"
import * as Source from "../src/Source.js"
import { briefing, draft, pathsOf, project, repairOf } from "./agentProject.js"

const test = <E>(name: string, body: () => Effect.Effect<void, E, FileSystem | Scope.Scope | Budget.Budget>) =>
  it.scopedLive(name, () => Effect.provide(body(), [NodeContext.layer, Budget.layer({ generations: 9 })]))

const FIX = "src/answer.txt\n```\n42\n```"
const LONG = Array.from({ length: 3000 }, (_, at) => `value_${at + 1} = ${at + 1}\n`).join("")

const setUp = (replies: ReadonlyArray<Scripted.Step>, options: Omit<Edits.Options, "model">, contextTokens?: number) =>
  Effect.map(Scripted.model({ replies }), (model) => ({
    proposer: Edits.proposer({ ...options, model: { ...model, contextTokens } }),
    requests: model.requests,
    heard: Effect.map(model.requests, (all) => all.map(({ messages }) => messages.at(-1)?.content ?? ""))
  }))

describe("a request", () => {
  it.each<[string, ...Array<string>]>([
    ["```text\nREAD a.py\nFIND def f(\n```", "READ a.py", "FIND def f("],
    ["- READ `my dir/a b.py`:3-9\n2. **FIND x = 1**", "READ my dir/a b.py:3-9", "FIND x = 1"],
    ["I need `READ a.py` and `FIND f`.", "READ a.py", "FIND f"],
    ["Let me look: READ a.py (lines 5 to 7)", "READ a.py:5-7"],
    ['> **READ:** "a.py#L30"', "READ a.py:10-110"],
    ['FIND "f" (its callers)\nFIND "name": "x"\nFIND **kwargs', "FIND f", 'FIND "name": "x"', "FIND **kwargs"],
    ["Read the docs. I could not FIND it in the README file."]
  ])("is read in %j", (reply, ...wanted) => expect(split(reply).queries.map(spelled)).toEqual(wanted))

  test("is answered within the generation, after the same opening, and is paid for", () =>
    Effect.gen(function* () {
      const { snapshot } = yield* project({ "my dir/a b.py": LONG })
      const usage = { inputTokens: 100, outputTokens: 5 }
      const asks = [
        "src/answer.txt\n```\nREAD src/answer.txt\nREAD my dir/a b.py:2-3\n```",
        "FIND value_\nREAD answr.txt"
      ]
      const replies = [...asks, "READ my dir/a b.py please\nREAD src/", FIX].map((text) => ({ text, usage }))
      const { proposer, heard, requests } = yield* setUp(replies, {
        snapshot,
        briefing: { ...briefing, outline: "a.py: f 1-2" }
      })
      expect((yield* proposer.propose(draft)).diff).toContain("+42")
      const [opening, first, second, third] = yield* heard
      expect(opening).toContain("a.py: f 1-2")
      expect(first).toMatch(/41\n[^]*\(lines 2-3 of 3000\)\n```\nvalue_2 = 2\nvalue_3 = 3\n```/)
      expect(second).toMatch(/a b.py:1: value_1 = 1[^]*60 of over 2000[^]*nearest paths: src\/answer.txt/)
      expect(third).toMatch(/For the rest: READ my dir\/a b.py:\d+-3000[^]*holds: answer.txt[^]*cannot ask again/)
      expect(new Set((yield* requests).map(({ messages }) => JSON.stringify(messages.slice(0, 2)))).size).toBe(1)
      expect((yield* (yield* Budget.Budget).usage).inputTokens).toBe(400)
    }))

  test("never shows what is ignored, secret, forbidden, linked or outside", () =>
    Effect.gen(function* () {
      const key = `KEY = "-----BEGIN RSA PRIVATE KEY-----\\n${"A".repeat(64)}" # hush\n`
      const hidden = { ".env": "hush", "out.log": "hush", "locked.txt": "hush", "key.py": key }
      const { directory, outside } = yield* project({ ...hidden, ".gitignore": "*.log\n" })
      writeFileSync(`${outside}/far.txt`, "hush")
      symlinkSync(".env", `${directory}/alias`)
      symlinkSync("..", `${directory}/up`)
      const snapshot = yield* Workspace.snapshot(directory)
      const paths = [...Object.keys(hidden), "alias", "up/far.txt", "../far.txt", `${outside}/far.txt`, "src/../.env"]
      const asks = `FIND hus\n${paths.map((path) => `READ ${path}`).join("\n")}`
      const { proposer, heard } = yield* setUp([asks, FIX], { snapshot, briefing })
      yield* proposer.propose(draft)
      const [, told] = yield* heard
      expect(told).not.toContain("hush")
      expect(told?.match(/no such file|cannot be shown/g)).toHaveLength(paths.length)
    }))

  test("fits a small window, and a fourth is explained and answered in the next prompt", () =>
    Effect.gen(function* () {
      const { snapshot } = yield* project({ "long.py": LONG })
      const files = [{ path: "long.py", reason: "", content: LONG.slice(0, 12_000), truncated: true }]
      const asks = [1000, 1500, 2000, 2500].map((line) => `READ long.py:${line}-3000`)
      const { proposer, heard, requests } = yield* setUp(
        [...asks, FIX],
        { snapshot, briefing: { ...briefing, files } },
        8000
      )
      const { reason, message } = yield* Effect.flip(proposer.propose(draft))
      expect(reason).toBe("unusable")
      yield* proposer.propose({ ...draft, id: 2, rejected: [message] })
      expect((yield* heard)[4]).toMatch(/value_2500 =[^]*after 3 rounds/)
      for (const { messages } of yield* requests)
        expect(estimateTokens(messages.map(({ content }) => content).join(""))).toBeLessThan(6000)
    }))

  test("is only text beside edits, and costs the generation when no more can be paid for", () =>
    Effect.gen(function* () {
      const { snapshot } = yield* project()
      const replies = ["notes.txt\n```\nREAD me\nfirst\n```\nCONTRADICTION: odd", "READ check.sh"]
      const { proposer } = yield* setUp(replies, { snapshot, briefing })
      expect((yield* proposer.propose(draft)).diff).toContain("+READ me")
      expect((yield* Effect.flip(proposer.propose(draft))).reason).toBe("unusable")
    }))
})

describe("a repair", () => {
  test("sees excerpts as its parent left them, and what the parent asked for", () =>
    Effect.gen(function* () {
      const { snapshot } = yield* project({
        "long.py": `${LONG}def answer():\n    return 41\n`,
        "far.cfg": "far = away\n"
      })
      const { files } = yield* ContextPack.build({ snapshot, task: briefing.unit.goal, maxBytes: 3000 })
      const edit = "long.py\n<<<<<<< SEARCH\n    return 41\n=======\n    return 43\n>>>>>>> REPLACE"
      const options = { snapshot, briefing: { ...briefing, files }, maxBytes: 3000 }
      const { proposer, heard } = yield* setUp(["READ far.cfg", edit, FIX], options)
      const parent = yield* proposer.propose(draft)
      expect(pathsOf(yield* proposer.propose({ ...repairOf(parent), id: 2 }))).toEqual(["long.py", "src/answer.txt"])
      const [first, , repair] = yield* heard
      expect(first).toContain("\n    return 41")
      expect(repair).not.toContain("\n    return 41")
      expect(repair).toMatch(/\n {4}return 43[^]*far = away[^]*\+ {4}return 43/)
    }))

  test("starts as the first prompt did, up to the file that changed", () =>
    Effect.gen(function* () {
      const others = { "near.py": `# answer\n${LONG}`, "far.py": "# the answer is far\n".repeat(100) }
      const { snapshot } = yield* project(others)
      const { files } = yield* ContextPack.build({
        snapshot,
        task: "Mend src/answer.txt, near.py, far.py",
        maxBytes: 20_000
      })
      const { proposer, heard } = yield* setUp(["src/answer.txt\n```\n43\n```", FIX], {
        snapshot,
        briefing: { ...briefing, files },
        maxBytes: 20_000
      })
      yield* proposer.propose({ ...repairOf(yield* proposer.propose(draft)), id: 2 })
      const [first = "", repair = ""] = yield* heard
      const shared = first.slice(0, first.indexOf("\nsrc/answer.txt\n"))
      expect(shared).toMatch(/value_1 = 1/)
      expect(repair.slice(0, shared.length)).toBe(shared)
      expect(repair).toContain("```\n43\n")
    }))

  it("sees every frame of a traceback that is too long", () => {
    const frame = (at: number) =>
      `\n    def f${at}():\n${"        work()\n".repeat(90)}>       fail(${at})\n\na.py:${at}: \n`
    const message = `${[1, 2, 3, 4].map(frame).join("")}E   KeyError`
    const shown = checksSection([{ id: "test_a", kind: "error", message }], [], 400)
    expect(shown).toMatch(/fail\(2\)\s+a.py:2[^]*fail\(3\)\s+a.py:3[^]*KeyError/)
  })

  it("quotes the line of a finding, where its number is certain", () => {
    const findings = [1, 5, 9, 10].map((line) => ({ id: "a.py: bad", kind: "error", message: `a.py:${line}: bad` }))
    const content = "one\n[... lines 2-8 left out ...]\n  nine\n[... cut ...]\nlast"
    expect(checksSection(findings, [{ path: "a.py", reason: "", content, truncated: true }], 2000)).toContain(
      "a.py:1: bad\n  > one\na.py:5: bad\na.py:9: bad\n  > nine\na.py:10: bad\n```"
    )
  })

  it("gets a batch of the findings whose code is shown", () => {
    const findings = Array.from({ length: 90 }, (_, at) => ({
      id: `a.py: bad ${at}`,
      kind: "error",
      message: `a.py:${at + 1}: bad`
    }))
    const files = [
      { path: "a.py", reason: "", content: "[... lines 1-80 left out ...]" + "\nx".repeat(10), truncated: true }
    ]
    expect(checksSection(findings, files, 2000)).toMatch(/^```text\na.py:81: bad[^]*these 10 now. 80 more remain/)
    expect(checksSection(findings.slice(0, 27), files, 2000).match(/bad/g)).toHaveLength(27)
    const tests = findings.map((finding) => ({ ...finding, id: "a.py::test_a" }))
    expect(checksSection(tests, files, 2000)).toContain("FAILED a.py::test_a")
  })
})

describe("a contradiction", () => {
  const CLAIM = "**CONTRADICTION:** f(1) must be 2\u001b in one test,\nand 3 in the other.\n\nSorry."

  it.each(["CONTRADICTION: none.", "There is no CONTRADICTION: all is well", "CONTRADICTION:"])(
    "is not in %j",
    (text) => expect(contradiction(text)).toBeUndefined()
  )

  test("ends the search when it is said twice", () =>
    Effect.gen(function* () {
      const { snapshot } = yield* project()
      const { proposer } = yield* setUp([CLAIM, CLAIM, FIX], { snapshot, briefing })
      const verifier = { verify: () => Effect.die("there is nothing to judge") }
      const result = yield* Ladder.solve({ task: "", proposer: { ...proposer, concurrency: 4 }, verifier })
      expect(result).toMatchObject({ passed: false, gensSpent: 2, error: undefined })
      expect(result.note).toContain("f(1) must be 2 in one test, and 3 in the other. (it said so twice")
    }))

  test("is heard for a module in every language, unless the reply holds code", () =>
    Effect.gen(function* () {
      const tests = "from solution import f\nassert f(1) == 2\n"
      for (const language of ["python", "javascript", "typescript", "go", "rust", "java"] as const) {
        const model = yield* Scripted.model({ replies: ["CONTRADICTION: f(1) == 2 in one test, but the task says 3."] })
        const error = yield* Effect.flip(Source.proposer({ model, tests, language }).propose(draft))
        expect([language, error.reason]).toEqual([language, "contradiction"])
      }
      const model = yield* Scripted.model({ replies: [`${CLAIM}\n\`\`\`python\ndef f(x):\n    return 2\n\`\`\``] })
      expect(yield* Source.proposer({ model, tests }).propose(draft)).toContain("def f")
    }))
})
