import type { Judged } from "@coder/ladder/Attempt"
import * as Budget from "@coder/ladder/Budget"
import * as PatchUnit from "@coder/patch-units/PatchUnit"
import type { Patch } from "@coder/verifier/Patch"
import * as Workspace from "@coder/verifier/Workspace"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Path from "node:path"
import { describe, expect, it } from "vitest"
import * as Edits from "../src/Edits.js"
import { apply } from "../src/internal/edits/apply.js"
import { parse } from "../src/internal/edits/parse.js"
import * as Scripted from "../src/Scripted.js"

const CALC = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 3\n"
const FIXED = CALC.replace("a - b", "a + b")

const fence = (text: string, tag = "") => "```" + `${tag}\n${text}` + "```\n"
const block = (before: string, after: string) => `<<<<<<< SEARCH\n${before}\n=======\n${after}\n>>>>>>> REPLACE\n`
const FIX = block("    return a - b", "    return a + b")
const HUNK = " def add(a, b):\n-    return a - b\n+    return a + b\n"
const HEADER = "--- a/src/calc.py\n+++ b/src/calc.py\n"

/** The files that change, as Latin-1 so that each character is one byte, or the refusal. */
const edit = (reply: string, content = CALC, truncated = false) => {
  const contents = new Map([
    ["src/calc.py", Buffer.from(content, "latin1")],
    ["old notes.txt", Buffer.from("old\n")]
  ])
  return parse(reply, truncated, (path) => contents.has(path)).pipe(
    Either.flatMap((edits) =>
      apply(edits, { contents, candidates: ["src/calc.py"], excerpted: new Set(), partLines: true })
    ),
    Either.map((files) =>
      Object.fromEntries([...files].map(([path, bytes]) => [path, bytes && Buffer.from(bytes).toString("latin1")]))
    ),
    Either.merge
  )
}

describe("the forms of a reply", () => {
  it.each(
    Object.entries({
      "a whole file": `src/calc.py\n${fence(FIXED, "python")}`,
      "a decorated path": `### File: **\`src/calc.py\`**:\n\n${fence(FIXED)}`,
      "a path in the info string": fence(FIXED, "python:src/calc.py"),
      "a path in a comment": fence(`# src/calc.py\n${FIXED}`, "python"),
      "a path in a sentence": `Here is the updated \`src/calc.py\`:\n${fence(FIXED)}`,
      "no path, but plainly that file": fence(FIXED, "python"),
      "SEARCH/REPLACE": `src/calc.py\n${fence(FIX)}`,
      "a quotation first": `The bug in \`src/calc.py\` is:\n${fence("    return a - b\n")}src/calc.py\n${fence(FIX)}Run:\n${fence("pytest\n", "sh")}`,
      "a path inside the fence": fence(`src/calc.py\n${FIX}`, "python"),
      "no fence": `src/calc.py\n${FIX}`,
      "a base name": `calc.py\n${fence(FIX)}`,
      "a block in a list": `1. src/calc.py\n${fence(FIX).replace(/^(?=.)/gm, "   ")}`,
      "lost indentation": fence(block("return a - b", "return a + b")),
      "other indentation": fence(block("def add(a,b):\n\treturn a - b  \n", "def add(a,b):\n\treturn a + b\n")),
      "part of a line": fence(block("a - b", "a + b")),
      "a diff": fence(`${HEADER}@@ -1,2 +1,2 @@\n${HUNK}`, "diff"),
      "wrong numbers and counts": `${HEADER}@@ -40,9 +41,1 @@\n${HUNK}\nThat fixes it.`,
      "no numbers, and lost spaces": fence(`${HEADER}@@ ... @@\n${HUNK.slice(1)}\n\ndef double(a):\n`, "diff"),
      "a closing fence on the last line": fence(`${HEADER}@@\n${HUNK.trimEnd()}`, "diff"),
      "a diff with no header": `src/calc.py\n${fence(HUNK, "diff")}`
    })
  )("%s", (_, reply) => expect(edit(reply)).toEqual({ "src/calc.py": FIXED }))

  it("reads a mix, with new files and a deletion", () => {
    const readme = `# Calc\n${fence("add(1, 2)\n", "python")}Or:\n${fence("double(1)\n")}End.\n`
    const reply = [
      `README.md\n${fence(readme, "markdown")}`,
      `src/calc.py\n${fence(FIX + block("    return a * 3", "    return a * 2"))}`,
      `src/__init__.py\n${fence("")}`,
      fence(
        "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+x = 1\n--- a/old notes.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n",
        "diff"
      )
    ].join("\n")
    expect(edit(reply)).toEqual({
      "README.md": readme,
      "src/calc.py": FIXED.replace("* 3", "* 2"),
      "src/__init__.py": "",
      "new.py": "x = 1\n",
      "old notes.txt": null
    })
  })

  it("tells a new path with a space from a phrase about a file", () => {
    expect(edit(`my notes.txt\n${fence("hi\n")}`)).toEqual({ "my notes.txt": "hi\n" })
    expect(edit(`fixed src/calc.py\n${fence(FIXED)}`)).toEqual({ "src/calc.py": FIXED })
  })

  it("deletes and renames", () => {
    expect(edit("DELETE old notes.txt")).toEqual({ "old notes.txt": null })
    const rename = "diff --git a/src/calc.py b/src/sums.py\nrename from src/calc.py\nrename to src/sums.py\n"
    expect(edit(rename)).toEqual({ "src/calc.py": null, "src/sums.py": CALC })
  })

  it("indents new lines as the file does", () => {
    const reply = fence(block("if a:\n  go()", "if a:\n  if b:\n    go()"))
    expect(edit(reply, "\tif a:\n\t\tgo()\n")).toEqual({ "src/calc.py": "\tif a:\n\t\tif b:\n\t\t\tgo()\n" })
  })

  it("lets an exact line number, and nothing less, choose between equal places", () => {
    const hunk = (line: number) => `${HEADER}@@ -${line} +${line} @@\n-x\n+y\n`
    expect(edit(hunk(3), "x\nz\nx\n")).toEqual({ "src/calc.py": "x\nz\ny\n" })
    expect(edit(hunk(4), "x\nz\nx\n")).toMatch(/Hunk 1 .* 2 places \(lines 1, 3\)/)
  })
})

describe("the bytes of a file", () => {
  const saved = (text: string) => `\xef\xbb\xbf# caf\xe9\n${text}`.trimEnd().replaceAll("\n", "\r\n")
  it.each([fence(FIX), `${HEADER}@@\n${HUNK}`, `src/calc.py\n${fence(`# caf\ufffd\n${FIXED}`)}`])(
    "are kept by %j",
    (reply) => {
      expect(edit(reply, saved(CALC))).toEqual({ "src/calc.py": saved(FIXED) })
    }
  )

  it.each(["b = 'caf\ufffd'", "b = 'th\u00e9'"])("are never lost to, or mixed with, the UTF-8 of %j", (line) => {
    expect(edit(fence(block("a = 'caf\ufffd'", line)), "a = 'caf\xe9'\n")).toMatch(/src\/calc.py is not UTF-8/)
  })
})

describe("a refusal", () => {
  it.each<[string, RegExp]>([
    [
      `src/calc.py\n${fence(FIX + block("    return a * 4", "    return a * 2"))}`,
      /block 2 for src\/calc.py .* does not match[^]*return a \* 3/
    ],
    [`src/calc.py\n${fence("def add(a, b):\n    return a + b\n# ... rest of code here\n")}`, /leaves code out/],
    [
      `src/calc.py\n${fence(block("def add(a, b):", "def add(a, b):\n    # ... existing code ..."))}`,
      /leaves code out/
    ],
    [`src/calc.py\n${fence("    return a + b\n")}`, /only a piece/],
    ["src/calc.py\n```\ndef add(a, b):\n", /no closing fence/],
    [`src/calc.py\n${fence("<<<<<<< SEARCH\nx\n>>>>>>> REPLACE\n")}`, /block 1 is incomplete/],
    [`other.py\n${fence(FIX)}`, /no file other.py.*src\/calc.py/]
  ])("names the cause: %#", (reply, cause) => expect(edit(reply)).toMatch(cause))

  it.each(["src/calc.py\n```\ndef add(a, b):\n", `${FIX}<<<<<<< SEARCH\nx`, `${HEADER}@@\n${HUNK}`])(
    "meets a cut in %j",
    (reply) => {
      expect(edit(reply, CALC, true)).toMatch(/token limit/)
    }
  )
})

describe("Edits.proposer", () => {
  const FAILURE = { id: "test_calc.py::test_double", kind: "assertion", message: "assert 3 == 2" }

  /** Each reply repairs the patch of the last that gave one. */
  const run = (replies: ReadonlyArray<string>, { truncated = false, failure = FAILURE, first = FAILURE } = {}) =>
    Effect.gen(function* () {
      const fs = yield* FileSystem
      const directory = yield* fs.makeTempDirectoryScoped()
      yield* fs.writeFileString(Path.join(directory, "calc.py"), CALC)
      yield* fs.symlink("..", Path.join(directory, "link"))
      const snapshot = yield* Workspace.snapshot(directory)
      const unit = yield* PatchUnit.decode({
        patch_id: "p",
        goal: "Mend the sums",
        allowed_files: ["calc.py"],
        max_lines_changed: 9
      })
      const files = [{ path: "calc.py", reason: "fails", content: CALC, truncated }]
      const model = yield* Scripted.model({ replies })
      const proposer = Edits.proposer({
        model,
        snapshot,
        briefing: { unit, files, failures: [{ ...first, message: "at first" }] }
      })
      const verdict = { passed: false, tests: { passed: 1, failed: 1, skipped: 0 }, failures: [failure] }
      const usage = { inputTokens: null, outputTokens: null, costUsd: null }
      const rejected: Array<string> = []
      let candidate: Patch | undefined
      for (const id of replies.keys()) {
        const parent: Judged<Patch> | undefined = candidate && {
          id,
          rung: "greedy",
          parent: null,
          delegate: "scripted",
          status: "failed",
          candidate,
          verdict,
          usage
        }
        const result = yield* Effect.either(
          proposer.propose({ task: unit.goal, id, rung: "greedy", variation: 0, references: [], parent, rejected })
        )
        if (Either.isRight(result)) candidate = result.right
        else rejected.push(`${result.left.reason}: ${result.left.message}`)
      }
      const final = candidate === undefined ? snapshot : yield* snapshot.patched(candidate.diff)
      const content = new TextDecoder().decode((yield* final.read(["calc.py"])).get("calc.py"))
      return { content, rejected, prompts: (yield* model.requests).map(({ messages }) => messages.at(-1)?.content) }
    }).pipe(Effect.scoped, Effect.provide([NodeContext.layer, Budget.layer({ generations: 9 })]), Effect.runPromise)

  it("repairs on top of the parent, and gives the patch against the base", async () => {
    const { content, prompts } = await run([
      `calc.py\n${fence(FIX)}`,
      fence(block("    return a * 3", "    return a * 2"))
    ])
    expect(content).toBe(FIXED.replace("* 3", "* 2"))
    for (const part of ["Mend the sums", "Change only: calc.py", "removed: 9", "at first", CALC])
      expect(prompts[0]).toContain(part)
    for (const part of [FIXED, "+    return a + b", "assert 3 == 2", "already applied"])
      expect(prompts[1]).toContain(part)
  })

  it("names the one file that can hold the fault, and takes a function of it with no path", async () => {
    const reply = fence("def add(a, b):\n    return a + b\n", "python")
    const { content, prompts } = await run([reply])
    expect(prompts[0]).toContain("what is wrong in calc.py")
    expect(content).toBe(FIXED)
    const unloaded = await run([reply], { first: { ...FAILURE, kind: "load" } })
    expect(unloaded.prompts[0]).toContain("what is wrong, and where")
    const excerpted = await run([reply], { truncated: true })
    expect(excerpted.prompts[0]).toContain("what is wrong, and where")
    expect(excerpted.content).toBe(CALC)
  })

  it("keeps the parent's function when a repair quotes the old one, or repeats the new one", async () => {
    const [was, is] = ["a - b", "a + b"].map((sum) => fence(`def add(a, b):\n    return ${sum}\n`))
    const double = fence("def double(a):\n    return a * 2\n")
    for (const repair of [`It was:\n${was}Now:\n${double}`, `calc.py\n${is}calc.py\n${double}`])
      expect((await run([fence(FIX), repair])).content).toBe(FIXED.replace("* 3", "* 2"))
  })

  it("accepts a repair that was written against the base", async () => {
    const { content } = await run([fence(block("    return a - b", "    return a - b + 1")), fence(FIX)])
    expect(content).toBe(FIXED)
  })

  it("passes over a block that the parent already made, and keeps the parent's other changes", async () => {
    const addition = block("def double(a):", "def double(a):\n    a = int(a)")
    const { content } = await run([
      `calc.py\n${fence(FIX + addition + block("a * 3", "a * 4"))}`,
      `calc.py\n${fence(FIX + addition + block("    return a * 4", "    return a * 2"))}`
    ])
    expect(content).toBe(FIXED.replace("    return a * 3", "    a = int(a)\n    return a * 2"))
  })

  it("starts again from the base when the parent broke the unit's bounds", async () => {
    const failure = { id: "policy: calc.py", kind: "guard", refused: true, message: "too many lines" }
    const { content, prompts } = await run([fence(block("a * 3", "a * 4")), fence(FIX)], { failure })
    expect(content).toBe(FIXED)
    for (const part of [CALC, "was discarded"]) expect(prompts[1]).toContain(part)
  })

  it("keeps paths inside the folder, and tells the model what it refused", async () => {
    const paths = ["../escape.py", "/escape/it.py", "link/escape.py", ".git/hooks/a.sh", "calc.py/a.py"]
    const { content, rejected, prompts } = await run(
      paths.map((path) => `calc.py\n${fence(FIX)}${path}\n${fence("x = 1\n")}`)
    )
    expect(content).toBe(CALC)
    expect(rejected).toEqual(paths.map((path) => expect.stringMatching(`^unusable: "?${path}`)))
    expect(prompts[1]).toContain("../escape.py is outside the project")
  })

  it("refuses no change, no edit, and the rewriting of a file that was shown in part", async () => {
    const { rejected } = await run([fence(block("a * 3", "a * 3")), "All is well.", `calc.py\n${fence(FIXED)}`], {
      truncated: true
    })
    expect(rejected.join("\n")).toMatch(/as it was at first[^]*no edit[^]*shown only in part/)
  })
})
