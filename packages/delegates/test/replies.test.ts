import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { editsAnswer } from "../src/internal/edits/answer.js"
import { apply } from "../src/internal/edits/apply.js"
import { parse } from "../src/internal/edits/parse.js"

type Texts = Record<string, string | null>

/** The files that change, or the refusal. */
const read = (files: Record<string, string>, text: string, task = "", encoding: BufferEncoding = "utf8") => {
  const contents = new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(content, encoding)]))
  const options = { contents, candidates: Object.keys(files), excerpted: new Set<string>(), partLines: true, task }
  return parse(editsAnswer({ text }), false, (path) => contents.has(path)).pipe(
    Either.flatMap((edits) => apply(edits, options)),
    Either.map((written): Texts =>
      Object.fromEntries([...written].map(([path, bytes]) => [path, bytes && Buffer.from(bytes).toString(encoding)]))
    ),
    Either.merge
  )
}

const fence = (text: string, tag = "") => "```" + `${tag}\n${text}` + "```\n"
const block = (before: string, after: string) =>
  `<<<<<<< SEARCH\n${before && `${before}\n`}=======\n${after && `${after}\n`}>>>>>>> REPLACE\n`
const envelope = (text: string) => `*** Begin Patch\n${text}*** End Patch\n`

const LABEL = 'def label(n):\n    text = str(n)\n    text = text.strip()\n    return "fee " + text\n'
const FEES = `RATE = 2\n\n\ndef fee(n):\n    return n - RATE\n\n\n${LABEL}`
const FIXED = FEES.replace("n - RATE", "n + RATE")
const TWINS = "class A:\n    def f(self):\n        return 0\n\n\nclass B:\n    def f(self):\n        return 0\n"
const HELPED = "def _twice(n):\n    return 2 * n\n\n\ndef area(n):\n    return _twice(n)\n"
const SHAPE =
  "export function area(w, h) {\n  return w + h\n}\n\nexport function edge(w, h) {\n  return 2 * (w + h)\n}\n"
const FILES = {
  "fees.py": FEES,
  "twins.py": TWINS,
  "helped.py": HELPED,
  "main.py": "import sys\n\n\ndef main():\n    return 1\n\n\nif __name__ == '__main__':\n    sys.exit(main())\n",
  "shape.js": SHAPE,
  "app.yaml": "name: app\nport: 80\nlevel: 1\ndebug: false\n",
  "README.md": "# Tool\n\nIt adds.\n\n## Use\n\nCall it.\n\n## Licence\n\nMIT\n",
  "old.txt": "old\n"
}
const FIX = `fees.py\n${fence(block("    return n - RATE", "    return n + RATE"))}\n`
const whole = (path: string, text: string, tag = "") => `${path}\n${fence(text, tag)}`

describe("model-written replies that once did harm", () => {
  const rows = readFileSync(new URL("odd-replies.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n")
  it.each(rows.map((row) => JSON.parse(row)))("$id", (row) => {
    const result = read(row.files, row.reply)
    expect([row.expect, row.or]).toContainEqual(typeof result === "string" ? "refused" : result)
  })
})

describe("a function that is given anew, without the rest of its file", () => {
  const FEE = "def fee(n):\n    return n + RATE\n"
  const AREA = "export function area(w, h) {\n  return w * h\n}\n"

  it.each([
    [whole("fees.py", FEE), { "fees.py": FIXED }],
    [`Mend it so:\n${fence(FEE, "python")}`, { "fees.py": FIXED }],
    [whole("fees.py", `RATE = 2\n\n${FEE}`), { "fees.py": FIXED }],
    [`From:\n${fence(FEE.replace("+", "-"))}To:\n${fence(FEE)}So:\n\n${whole("fees.py", FEE)}`, { "fees.py": FIXED }],
    [
      `${fence(FEE)}and\n${fence(AREA, "js")}`,
      { "fees.py": FIXED, "shape.js": SHAPE.replace("return w + h", "return w * h") }
    ],
    [fence("class B:\n    def f(self):\n        return 1\n"), { "twins.py": TWINS.replace(/0\n$/, "1\n") }],
    [
      whole("main.py", "import sys\n\n\ndef main():\n    return 0\n"),
      { "main.py": FILES["main.py"].replace("return 1", "return 0") }
    ]
  ])("takes the place of its namesake: %s", (reply, expected) => {
    expect(read(FILES, reply)).toEqual(expected)
  })

  it("keeps the file's line ends and the function's decorators", () => {
    const saved = (text: string) => text.replace("def fee", "@cache\ndef fee").replaceAll("\n", "\r\n")
    expect(read({ "fees.py": saved(FEES) }, fence(FEE))).toEqual({ "fees.py": saved(FIXED) })
  })

  it.each([
    whole("fees.py", `import os\n\n${FEE}`),
    whole("fees.py", `@cache\n${FEE}`),
    whole("fees.py", "def label(n):\n    # as before\n    return text\n"),
    whole("fees.py", LABEL),
    `${whole("fees.py", FEE)}or\n\n${whole("fees.py", FEE.replace("+", "*"))}`,
    whole("fees.py", "def label(n):\n    text = str(int(n))\n"),
    `${FIX}Not this:\n${fence(AREA, "js")}`,
    `${whole("fees.py", FIXED)}Not this:\n${fence(AREA, "js")}`
  ])("is refused where something would be lost or guessed: %s", (reply) => {
    expect(read(FILES, reply)).toBeTypeOf("string")
  })

  it("is not taken from a quotation of its first lines", () => {
    const reply = `This is fine:\n${fence("def label(n):\n    text = str(n)\n")}The fix:\n${fence(FEE)}`
    expect(read(FILES, reply)).toEqual({ "fees.py": FIXED })
  })

  it("goes to the file that is named, and not to a namesake's", () => {
    const main = "def main():\n    print(1)\n"
    const reply = `${whole("fees.py", FEE)}Create a new file \`cli.py\` with this:\n${fence(main)}`
    expect(read(FILES, reply)).toEqual({ "fees.py": FIXED, "cli.py": main })
  })

  it("is refused beside a new method that another class has too", () => {
    const method = "    def g(self):\n        return 2\n"
    const files = { "t.py": `class A:\n${method}\n\nclass B:\n    def f(self):\n        return 0\n` }
    expect(read(files, whole("t.py", `class B:\n    def f(self):\n        return 1\n\n${method}`))).toBeTypeOf("string")
  })

  it("is not applied when two files or two overloads have that name", () => {
    expect(read({ "a.py": FEES, "b.py": FEES }, fence(FEE))).toEqual({})
    expect(read({ "a.py": `${FEES}\n\n${FEES}` }, fence(FEE))).toEqual({})
  })
})

describe("what stands beside an edit and changes nothing", () => {
  it.each([
    `The bug:\n${fence("    return n - RATE  # wrong\n", "python")}${FIX}`,
    `### fees.py\nThe bug is here:\n${fence("def fee(n):\n    return n - RATE\n", "python")}${FIX}`,
    `${whole("fees.py", "    return n - RATE\n")}should be mended so:\n${FIX}`,
    `The test fails with:\n${fence("AssertionError: assert 1 == 5\n")}${FIX}`,
    `${FIX}Now fees.py has:\n${fence("def fee(n):\n    return n + RATE\n", "python")}`,
    `${FIX}The whole file:\n\n${whole("fees.py", FIXED)}`,
    `${FIX}As a diff:\n${fence("-    return n - RATE\n+    return n + RATE\n", "diff")}`,
    `${FIX}Try it:\n${fence("from fees import fee\nprint(fee(3))\n", "python")}`,
    `${FIX}To test fees.py, run:\n${fence("pytest -q\n")}Output\n${fence("1 passed\n")}`,
    `${FIX}Files changed:\n- fees.py\n\nRun:\n${fence("pytest\n", "sh")}`,
    `${FIX}### twins.py\nNo change is needed.\n`,
    `${FIX}You might:\n1. Delete old.txt\n* Delete old.txt\n\nDELETE /users/1\n`,
    `<think>\n${whole("old.txt", "draft\n")}</think>\n${FIX}`,
    FIX.replace("REPLACE\n```", "REPLACE```"),
    FIX.replace("SEARCH", "ORIGINAL").replace("REPLACE", "UPDATED"),
    `fees.py\n${fence(block("5 |     return n - RATE", "5 |     return n + RATE"))}`,
    whole("fees.py", `# fees.py\n${FIXED}`),
    `fees.py\n${fence(block("", FIXED.trimEnd()))}`,
    fence(
      `apply_patch <<'EOF'\n${envelope("*** Update File: fees.py\n@@ def fee(n):\n-    return n - RATE\n+    return n + RATE\n")}EOF\n`,
      "bash"
    )
  ])("%#", (reply) => expect(read(FILES, reply)).toEqual({ "fees.py": FIXED }))
})

describe("an honest reply", () => {
  const NOTES = `# Notes\n\nRun:\n\n${fence("go\n")}\nOr:\n${fence("<thinking>\nx\n</thinking>\n", "xml")}`
  const SECOND = TWINS.replace(/0\n$/, "1\n")
  const CHANGE = "-        return 0\n+        return 1\n"
  const rewrites = (path: string, text: string) => [whole(path, text), { [path]: text }] as const
  it.each<readonly [string, string, Texts, string?]>([
    ["renames a function", ...rewrites("fees.py", FEES.replace("label", "caption"))],
    ["inlines a private helper", ...rewrites("helped.py", "def area(n):\n    return n * n\n")],
    [
      "shortens a body under a comment",
      ...rewrites("fees.py", FEES.replace(LABEL, 'def label(n):\n    # Simpler.\n    return f"fee {n}"\n'))
    ],
    ["removes what the task names", ...rewrites("fees.py", FEES.replace(`\n\n${LABEL}`, "")), "Remove label."],
    ["drops one setting", ...rewrites("app.yaml", "name: app\nport: 80\nlevel: 2\n")],
    ["quotes edit syntax in a string", ...rewrites("new.py", 'END = """\n>>>>>>> REPLACE\n```\n"""\n')],
    ["underlines a title", ...rewrites("guide.rst", "Install\n=======\n")],
    [
      "removes a function by a block of its own",
      `fees.py\n${block(LABEL.trimEnd(), "")}`,
      { "fees.py": FEES.replace(LABEL, "") }
    ],
    [
      "moves a function",
      whole("fees.py", FEES.replace(`\n\n${LABEL}`, "")) + whole("labels.py", LABEL),
      { "fees.py": FEES.replace(`\n\n${LABEL}`, ""), "labels.py": LABEL }
    ],
    [
      "has fences in a file",
      `${whole("NOTES.md", NOTES, "markdown")}\nThen:\n${fence("pytest\n")}`,
      { "NOTES.md": NOTES }
    ],
    ["deletes with a reason", "We do not need this:\nDELETE old.txt\n", { "old.txt": null }],
    ["has entities in text", ...rewrites("a.jsx", 'export const a = <p title=" &gt; ">1 &lt; 2</p>\n')],
    [
      "makes a function fail by a block",
      `fees.py\n${block("    return n - RATE", "    raise NotImplementedError")}`,
      { "fees.py": FEES.replace("return n - RATE", "raise NotImplementedError") }
    ],
    ["forbids a call", ...rewrites("fees.py", FEES.replace("return n - RATE", 'raise TypeError("no fees")'))],
    ["deletes in a fence", fence("DELETE old.txt\n"), { "old.txt": null }],
    ["names a file in a tag", `<file path="fees.py">\n${fence(FIXED)}</file>\n`, { "fees.py": FIXED }],
    [
      "has nested anchors",
      envelope(`*** Update File: twins.py\n@@ class B\n@@     def f(self):\n${CHANGE}`),
      { "twins.py": SECOND }
    ],
    ["edits the end", envelope(`*** Update File: twins.py\n@@\n${CHANGE}*** End of File\n`), { "twins.py": SECOND }],
    [
      "moves a file",
      envelope("*** Update File: old.txt\n*** Move to: new.txt\n@@\n-old\n+new\n"),
      { "old.txt": null, "new.txt": "new\n" }
    ]
  ])("%s", (_, reply, files, task) => expect(read(FILES, reply, task)).toEqual(files))
})

describe("a reply is refused", () => {
  const withLabel = (text: string) => whole("fees.py", FIXED.replace(LABEL, text))
  it.each<[string, RegExp]>([
    [withLabel("# label bleibt wie gehabt\n"), /leaves code out/],
    [withLabel("def label(n):\n    pass  # you know this part\n"), /leaves code out/],
    [withLabel("def label(n):\n    ...\n"), /leaves code out/],
    [withLabel('def label(n):\n    """See above."""\n'), /leaves code out/],
    [withLabel('def label(n):\n    # the tidying from before\n    return "fee " + text\n'), /leaves code out/],
    [withLabel('def label(n):\n    # 同上\n    return "fee: " + text\n'), /leaves code out/],
    [withLabel("def label(n):\n    raise NotImplementedError\n"), /the body of label/],
    [whole("shape.js", SHAPE.replace("return 2 * (w + h)", 'throw new Error("Not implemented")')), /the body of edge/],
    [whole("fees.py", FIXED.replace("n + RATE", "n if n &lt; 0 else n + RATE")), /escaped as HTML/],
    [FIX + whole("old.txt", "(no changes)\n"), /only a remark/],
    [`${FIX}<edit file="app.yaml">\nlevel: 2\n</edit>\n`, /app.yaml is in a form that is not read/],
    [`${FIX}<search>level: 1</search>\n<replace>level: 2</replace>\n`, /not run/],
    [`${FIX}Do not run this:\n${fence("DELETE old.txt\n")}`, /not clear whether old.txt/],
    [`${FIX}Optionally, tidy up:\n\nDELETE old.txt\n`, /not clear whether old.txt/],
    [withLabel("def other():\n    return 1\n"), /would lose label/],
    [`fees.py\n${block(FEES.trimEnd(), "RATE = 2\n\n\ndef fee(n):\n    return n + RATE")}`, /would lose label/],
    [`fees.py\n${block(LABEL.trimEnd(), "def label(n):\n    # snip")}`, /leaves code out/],
    [whole("shape.js", SHAPE.replace("{\n  return 2 * (w + h)\n}", "{ /* as you had it */ }")), /leaves code out/],
    [whole("main.py", "import os\n\n\ndef main():\n    return 0\n"), /would lose the lines from/],
    [whole("app.yaml", "level: 2\n"), /would lose the lines/],
    [whole("app.yaml", "name: app\nport: 81\n# others\n"), /leaves code out/],
    [whole("README.md", "# Tool\n\nIt sums.\n\n[The other sections follow]\n"), /leaves code out/],
    [`app.yaml\n${block("", "level: 2")}`, /quotes nothing/],
    [`${FIX}And a version file:\n${fence(block("", "1.2"))}`, /No file is named/],
    [`${FIX}Also add this helper:\n${fence("def cap(n):\n    return min(n, 9)\n", "python")}`, /is not an edit/],
    [`${FIX}In app.yaml, set:\n${fence("level: 2\n", "yaml")}`, /is not an edit/],
    [`${FIX}And at the top of \`fees.py\`:\n${fence("import os\n", "python")}`, /is not an edit/],
    [`${FIX}${whole("OWNERS", "ann\n")}`, /write \.\/OWNERS/],
    [`${FIX}### \`Cart.total\`\n${fence("x = 1\n")}`, /not clear whether Cart.total/],
    [`${FIX}rates.py\nEXTRA = 3\n`, /rates.py is in a form that is not read/],
    [`${FIX}${fence("cat > rates.py <<EOF\nEXTRA = 3\nEOF\n", "sh")}`, /not run/],
    [`${FIX}Then, for old.txt:\n${fence("git mv old.txt new.txt\n", "sh")}`, /not run/],
    [`${FIX}${fence('{\n  "path": "rates.py",\n  "content": "EXTRA = 3"\n}\n', "json")}`, /not run/],
    [`${FIX}Delete old.txt\n`, /write DELETE/],
    [`${FIX}DELETE old.txt if nothing reads it\n`, /write DELETE/],
    [`${FIX}DELETE fees.py\n`, /both edits and deletes/],
    [`${FIX}RATE = 2\n=======\nRATE = 3\n>>>>>>> REPLACE\n`, /not part of a complete edit/],
    [`${FIX}fees.py\n${block("    return n - RATE", "    return n * RATE")}`, /does not match/],
    [FIX + whole("fees.py", FEES.replace("= 2", "= 3")), /undoes an earlier edit/],
    [
      whole("app.yaml", "name: app\nport: 80\n<<<<<<< HEAD\nlevel: 1\n=======\nlevel: 2\n>>>>>>> new\ndebug: false\n"),
      /edit syntax/
    ],
    [whole("new.txt", `Run this\n${fence("go\n")}and wait.\n`), /four backticks/],
    ["a.py\n```\nx = 1\n\nb.py\n```\ny = 2\n```\n", /do not pair up/],
    [
      "--- a/fees.py\n+++ b/fees.py\n@@\n-RATE = 2\n+RATE = 3\n\n\ndef fee(n):\n-    return n - RATE\n",
      /starts with a space/
    ],
    [`${FIX}diff --git a/main.py b/main.py\nold mode 100644\nnew mode 100755\n`, /old mode/],
    ["*** Begin Patch\n*** Add File: a.py\n+x = 1\n", /End Patch/],
    [envelope("*** Add File: a.py\n+x = 1\ny = 2\n"), /must start with \+/],
    [FIX.repeat(6000), /over 500 blocks/],
    [`fees.py\n<<<<<<< SEARCH\n${"x\n=======\n".repeat(50_000)}>>>>>>> REPLACE\n`, /incomplete/]
  ])("%#", (reply, reason) => expect(read(FILES, reply)).toMatch(reason))
})

describe("a whole file that is not UTF-8", () => {
  it("keeps the bytes of a line that the model spelled out", () => {
    const files = { "a.py": "# caf\xe9\r\nx = 1\r\n" }
    expect(read(files, whole("a.py", "# café\nx = 2\n"), "", "latin1")).toEqual({ "a.py": "# caf\xe9\r\nx = 2\r\n" })
  })

  it.each(["# caf\xe9\n", "# -*- coding: latin-1 -*-\n"])("gets no UTF-8 after %j", (head) => {
    for (const first of ["", "DELETE a.py\n"]) {
      const reply = first + whole("a.py", `${head}x = 'thé'\n`)
      expect(read({ "a.py": `${head}x = 1\n` }, reply, "", "latin1")).toMatch(/not UTF-8/)
    }
  })
})

describe("any edit, in any form and any chat", () => {
  /** For each kind of file, a stretch of it that differs with `n`, and that has the value to change. */
  const KINDS: Record<string, (n: number, value: number) => string> = {
    py: (n, value) => `def f${n}(x):\n    return x + ${value}\n`,
    js: (n, value) => `export function f${n}(x) {\n  return x + ${value}\n}\n`,
    yaml: (n, value) => `key${n}: |\n  \`\`\`\n  run ${value}\n  \`\`\`\n`,
    md: (n, value) => `## Step ${n}\n\nRun:\n\n${fence(`run ${value}\n`, n % 2 === 0 ? "sh" : "")}`,
    txt: (n, value) => `<thinking>\n- item ${n} is ${value}\n</thinking>\n`
  }
  interface Change {
    path: string
    before: string
    after: string
    file: string
  }
  const signed = (sign: string, text: string) => text.replace(/^(?=[^])/gm, sign)
  const hunk = ({ before, after }: Change) => signed("-", before) + signed("+", after)
  const search = ({ before, after }: Change) => block(before.trimEnd(), after.trimEnd())
  const cline = (change: Change) => search(change).replace("<<<<<<<", "-------").replace(">>>>>>>", "+++++++")
  const diff = (change: Change) => `--- a/${change.path}\n+++ b/${change.path}\n@@ -1 +1 @@\n${hunk(change)}`
  const update = (change: Change) => envelope(`*** Update File: ${change.path}\n@@\n${hunk(change)}`)
  const FORMS: ReadonlyArray<(change: Change) => string> = [
    (change) => whole(change.path, change.file),
    (change) => `**${change.path}**\n\n\`${fence(change.file).trimEnd()}\`\n`,
    (change) => whole(change.path, search(change)),
    (change) => fence(`${change.path}\n${search(change)}`),
    (change) => `${change.path}\n${search(change)}`,
    (change) => whole(change.path, cline(change)),
    (change) => `<replace_in_file>\n<path>${change.path}</path>\n<diff>\n${cline(change)}</diff>\n</replace_in_file>\n`,
    (change) => `<write_to_file>\n<path>${change.path}</path>\n<content>\n${change.file}</content>\n</write_to_file>\n`,
    diff,
    (change) => fence(diff(change), "diff"),
    update,
    (change) => fence(update(change))
  ]
  const CHAT = [
    "",
    "Here's the fix:\n",
    "\nThat's all. Don't hesitate to ask!\n\n",
    "\n## Summary\n\n- Fixed the value\n- Delete old.txt\n\n",
    `\nCheck it with:\n\n${fence("pytest -q\n")}\n`,
    `Run:\n${fence("npm test\n", "sh")}`,
    "\nI left `old.txt` alone.\n\n",
    "\n---\n\nExplanation\n\n"
  ]
  const edit = fc.record({
    kind: fc.constantFrom(...Object.entries(KINDS)),
    size: fc.integer({ min: 1, max: 4 }),
    place: fc.nat(3),
    form: fc.constantFrom(...FORMS),
    chat: fc.constantFrom(...CHAT),
    times: fc.constantFrom(1, 1, 1, 2)
  })

  it("gives that edit or a refusal, and mostly the edit", () => {
    const samples = fc.sample(fc.tuple(fc.constantFrom(...CHAT), fc.array(edit, { minLength: 1, maxLength: 3 })), {
      seed: 12,
      numRuns: 400
    })
    const refused = samples.filter(([greeting, edits]) => {
      const files: Record<string, string> = { "old.txt": "old\n" }
      const wanted: Texts = {}
      const parts = edits.map(({ kind: [extension, part], size, place, form, chat, times }, index) => {
        const [path, at] = [`src/file${index}.${extension}`, place % size]
        const text = (value: number) => Array.from({ length: size }, (_, n) => part(n, n === at ? value : 1)).join("\n")
        files[path] = text(1)
        wanted[path] = text(2)
        return (form({ path, before: part(at, 1), after: part(at, 2), file: text(2) }) + chat).repeat(times)
      })
      const reply = greeting + parts.join("")
      const result = read(files, reply)
      if (typeof result !== "string") expect.soft(result, JSON.stringify(reply)).toEqual(wanted)
      return typeof result === "string"
    })
    expect(refused.length).toBeLessThan(samples.length / 10)
  })
})

it("refuses a rewrite that renames more definitions than can be paired", () => {
  const named = (prefix: string) => Array.from({ length: 600 }, (_, n) => `def ${prefix}${n}(): return ${n}\n`).join("")
  expect(read({ "a.py": named("f") }, whole("a.py", named("g")))).toMatch(/would lose f0, f1/)
})
