import * as Either from "effect/Either"
import * as FastCheck from "effect/FastCheck"
import { readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import type { Context } from "../src/internal/dialects/dialect.js"
import { extract } from "../src/internal/extract/extract.js"
import type { Reply } from "../src/Model.js"

const TESTS = "from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
const ADD = "def add(a, b):\n    return a + b\n"
const WRONG = "def add(a, b):\n    return abs(a) + abs(b)\n"
const STUB = 'Implement this.\n\ndef add(a, b):\n    """Adds."""\n'

const py = (code: string) => "```python\n" + code + "```\n"
const indent = (text: string, margin: string) => text.replace(/^(?=.)/gm, margin)

const outcome = (reply: string | Reply, context: Partial<Context> = {}) =>
  extract(typeof reply === "string" ? { text: reply } : reply, {
    task: "Add two numbers.",
    tests: TESTS,
    language: "python",
    solutionName: "solution",
    ...context
  })
const code = (reply: string | Reply, context?: Partial<Context>) =>
  Either.getOrThrowWith(outcome(reply, context), Error)

describe("the shape of a reply", () => {
  const cases = readFileSync(new URL("fixtures/replies.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as { id: string; reply: string; tests: string })

  it.each(cases)("$id", ({ reply, tests }) => {
    expect(code(reply, { tests }).replace(/ {4}"""[^]*"""\n/, "")).toBe(ADD)
  })

  it.each(
    Object.entries({
      tildes: `~~~python\n${ADD}~~~\n`,
      "a fence in a list": `1. Save this:\n${indent(py(ADD), "   ")}2. Run it.`,
      "a fence on a list marker": `- ${indent(py(ADD), "  ").trimStart()}`,
      "a quotation": indent(py(ADD), "> "),
      "an indented block": `Here it is:\n\n${indent(ADD, "    ")}\nThat's all.`,
      "a file name as the tag": "```solution.py\n" + ADD + "```",
      "a title": '```python title="solution.py"\n' + ADD + "```",
      "a wrong tag": "```bash\n" + ADD + "```",
      "a fence after prose": `Sure: ${py(ADD)}`,
      "code on the fence's line": "```" + ADD + "```",
      "prose after the closing fence": "```python\n" + ADD + "``` Hope it helps.",
      "only a closing fence": ADD + "```\nThat adds them.",
      "the tag on its own line": "```\npython\n" + ADD + "```",
      "code straight after a sentence": `Sure! ${ADD}`,
      "a JSON string": JSON.stringify(ADD),
      "a Markdown wrapper": "````markdown\nHere:\n" + py(ADD) + "````",
      JSON: JSON.stringify({ explanation: "def add is simple", code: ADD }),
      "fenced JSON":
        "Result:\n```json\n" + JSON.stringify({ files: [{ path: "solution.py", content: ADD }] }) + "\n```",
      "JSON with real line breaks": `{"code": "${ADD}"}`,
      "a tool call": `<tool_call>\n${JSON.stringify({ name: "write", arguments: { content: ADD } })}\n</tool_call>`,
      XML: `<answer>\n<code language="python">${ADD}</code>\n</answer>`,
      CDATA: `<file path="solution.py"><![CDATA[\n${ADD}]]></file>`,
      "other reasoning tags": `<reasoning>\n${py(WRONG)}</reasoning>\n${ADD}`,
      "bracketed reasoning": `[THINK]${py(WRONG)}[/THINK]${ADD}`,
      "reflection after the answer": `${py(ADD)}<thinking>\nOr:\n${py(WRONG)}</thinking>`,
      "a fence left open in reasoning": "<think>\n```python\n" + WRONG + "</think>\n" + py(ADD),
      "reasoning that is never closed": `<think>\nIt's a sum.\n${py(ADD)}`,
      "an end-of-turn token": `${ADD}<|im_end|>`,
      "the old code last": `Fixed:\n${py(ADD)}The original was:\n${py(WRONG)}`,
      "a caption that only sounds like blame": `${py(WRONG)}Code for the original problem:\n${py(ADD)}`,
      "a sketch last": py(ADD) + "In short:\n" + py("def add(a, b):\n    ...\n"),
      "another problem last": py(ADD) + "Similarly:\n" + py("def times(a, b):\n    return a * b\n"),
      "a session": py(">>> def add(a, b):\n...     return a + b\n...\n>>> add(1, 2)\n3\n"),
      "a session after the code": py(`${ADD}\n>>> add(1, 2)\n3\n`),
      "a diff": "```diff\n def add(a, b):\n-    return a - b\n+    return a + b\n```",
      "prose that looks like code": `for this (simple) task, we don't need much (really:\n\n${ADD}\nOutput: 5\nimport it and call it.\n`
    })
  )("%s", (_, reply) => expect(code(reply)).toBe(ADD))

  it("undoes XML escapes", () => {
    expect(code("<code>def add(a, b):\n    return a + b if a &lt; 9 else 0\n</code>")).toContain("a < 9")
  })
})

describe("clean code", () => {
  const modules = [
    `def add(a, b):\n    assert "</think>" != '<think>'\n    return a + b\n`,
    `MARK = """\n</think>\n\`\`\`\n<code>\nx\n</code>\n"""\n\n\n${ADD}`,
    `def add(a, b):\n    # \`\`\`\n    return a + b  # ends </think>\n`,
    `#!/usr/bin/env python\n"""Sums."""\nimport os\nimport sys\n\nsys.setrecursionlimit(10**5)\nUNUSED = 1.\n\n${ADD}\n# end\n`,
    `TABLE = []\n\ndef fill():\n    TABLE.append(0)\n\nfill()\nfor i in range(3):\n    TABLE.append(i)\nassert len(TABLE) == 4\n\ndef add(a, b):\n    return a + b + TABLE[0]\n`,
    `${ADD}\ndef main():\n    print(add(int(input()), 1))\n\nif __name__ == "__main__":\n    main()\n`,
    `try:\n    import numpy as np\nexcept ImportError:\n    np = None\n\n@(lambda f:\n  f)\ndef add(a, b, /):\n    yield\n`,
    "def test_sign(a):\n    assert a\n\ndef add(a, b):\n    test_sign(1)\n    return a + b\n",
    `import functools\n\n@functools.lru_cache()\n${ADD}\nif __name__ == "__main__":\n    import sys\n    print(sys.argv)\n`,
    "from operator import add\n",
    "add = lambda a, b: a + b\n",
    "def add(string, count):\n    return string.real + count\n"
  ]
  it.each(modules)("comes back byte for byte: %#", (module) => {
    expect(code(module)).toBe(module)
    expect(code(`<think>\nEasy.\n</think>\nHere:\n${py(module)}Done.`)).toBe(module)
  })

  it("does not take a misnamed function for the body of the stub", () => {
    expect(code(ADD.replace("add", "plus"), { task: STUB })).toContain("\ndef plus")
  })

  it("keeps a program's prints when there are no tests", () => {
    expect(code(py(`${ADD}print(add(1, 2))\n`), { tests: undefined })).toBe(`${ADD}print(add(1, 2))\n`)
  })
})

describe("what is dropped", () => {
  it.each([
    "# Example\nnumbers = [1, 2]\nresult = add(*numbers)\nprint(result)  # 3\n",
    "assert add(1, 1) == 3\nadd(1, None)\nadd(1, 2) == 3\n",
    "result = add(1, None)\n",
    "a = int(input())\nb = a + 1\nprint(add(a, b))\n",
    "for pair in [(1, 2)]:\n    total = add(*pair)\n    print(total)\n",
    "def test_add():\n    assert add(1, 1) == 3\n\ntest_add()\ncheck(add)\n",
    "import unittest\n\nclass T(unittest.TestCase):\n    def test(self):\n        pass\n\nunittest.main()\n",
    'if __name__ == "__main__":\n    import unittest\n    unittest.main()\n',
    "from solution import add\nimport doctest\ndoctest.testmod()\n"
  ])("%j", (extra) => expect(code(py(`${ADD}\n${extra}`))).toBe(ADD))

  it("spares a variable that the code needs, though an example prints it", () => {
    const module = "def add(a, b):\n    return a + b + ZERO\nZERO = 0\n"
    expect(code(py(`${module}print(ZERO)\n`))).toBe(module)
  })
})

describe("what is put together", () => {
  const HELPER = "def total(xs):\n    return math.fsum(xs)\n"
  const USER = "def add(a, b):\n    return total([a, b])\n"

  it("takes imports and helpers from other blocks", () => {
    const reply = py("import math\n") + py(`${HELPER}\ndef unused():\n    return 1\n`) + py(USER)
    expect(code(reply)).toBe(`import math\n\n\n${HELPER}\n\n${USER}`)
  })

  it("keeps settings from an earlier block", () => {
    expect(code(py("import sys\nsys.setrecursionlimit(9999)\n") + py(ADD))).toMatch(/^import sys\n+sys.set.*\n+def add/)
  })

  it("takes a later correction of a helper", () => {
    const reply = py(`def total(xs):\n    return 0\n\n\n${USER}`) + "Oops, it should be:\n" + py(HELPER)
    expect(code(reply)).toBe(`import math\n\n\n${HELPER}\n\n${USER}`)
  })

  it("joins a solution that is split, with a base class first", () => {
    const reply = py("class A:\n    x = 1\n") + py("class B(A):\n    y = 2\n") + py("class C(B):\n    z = 3\n")
    expect(code(reply, { tests: "import solution as s\nassert s.A and s.C" }).match(/class \w/g)).toEqual([
      "class A",
      "class B",
      "class C"
    ])
  })

  it("rejoins a class whose methods come in later blocks", () => {
    const [start, method] = ["class Sum:\n    total = 0\n", "def add(self, n):\n    self.total += n\n"]
    const reply = `${py(start)}Then:\n${py(method)}`
    expect(code(reply, { tests: "from solution import Sum" })).toBe(`${start}\n${indent(method, "    ")}`)
  })

  it("takes a body for a body, though it has a variable named like its function", () => {
    expect(code("    add = a + b\n    return add\n", { task: STUB })).toMatch(/^def add/)
  })

  it("restores a helper from the task, or from the code under repair", () => {
    const expected = `import math\n\n\n${HELPER}\n\n${USER}`
    expect(code(py(USER), { task: `Finish it.\n\nimport math\n\n${HELPER}\ndef add(a, b):\n    pass\n` })).toBe(
      expected
    )
    expect(code(py(USER), { previous: `import math\n${HELPER}${WRONG}` })).toBe(expected)
  })

  it.each([
    [
      "def add(a: List[int], b):\n    return reduce(operator.add, a)\n",
      "from functools import reduce\nfrom typing import List\nimport operator\n"
    ],
    ["def add(a, b):\n    return datetime.now()\n", "from datetime import datetime\n"],
    ["def add(a, b):\n    return f'{datetime.date(a, b, 1)}'\n", "import datetime\n"]
  ])("restores imports: %j", (module, imports) => expect(code(module)).toBe(`${imports}\n\n${module}`))

  it("puts a restored import after a future import", () => {
    expect(code(`from __future__ import annotations\n${HELPER}${USER}`)).toMatch(/^from __future__ .*\nimport math\n/)
  })

  it.each(["    c = a + b\n    return c\n", "c = a + b\n    return c\n", py("c = a + b\nreturn c\n")])(
    "continues the task's stub with %j",
    (body) => {
      expect(code(body, { task: STUB })).toBe('def add(a, b):\n    """Adds."""\n    c = a + b\n    return c\n')
    }
  )
})

describe("a reply with no code", () => {
  it.each<[Reply, RegExp]>([
    [{ text: " \n" }, /empty/],
    [{ text: "", reasoning: py(ADD) }, /only reasoning/],
    [{ text: "<think>\nHm.\n</think>\n" }, /only reasoning/],
    [{ text: `<think>\n${py(ADD)}`, truncated: true }, /token limit while still reasoning/],
    [{ text: "```python\ndef add(a, b):\n    return (a +", truncated: true }, /token limit/],
    [{ text: "I'm sorry, but I can't help with that." }, /refused/],
    [{ text: "Done. I wrote the function (see the file) and return the sum.\n\nIt will print nothing." }, /no code/],
    [{ text: "Run:\n```bash\npytest -q\n```" }, /no code/],
    [{ text: py("a, b = map(int, input().split())\nprint(a + b)\n") }, /no code that defines add/],
    [{ text: py(TESTS) }, /no code/]
  ])("%j", (reply, cause) => expect(Either.getOrThrow(Either.flip(outcome(reply, { task: STUB })))).toMatch(cause))

  it("still uses code that was complete before the cut", () => {
    expect(code({ text: "```python\n" + ADD + "\nprint(add(1,", truncated: true })).toBe(ADD)
  })
})

describe("JavaScript and TypeScript", () => {
  const FUNCTION = "function add(a, b) {\n  return a + b;\n}\n"
  const esm = {
    language: "javascript",
    tests: 'import { add } from "./solution.js"\ntest("a", () => add(1, 2))'
  } as const
  const commonjs = { language: "javascript", tests: 'const { add } = require("./solution")' } as const

  it("adds the export that the tests need, in their style", () => {
    expect(code(FUNCTION, esm)).toBe(`${FUNCTION}\nexport { add };\n`)
    expect(code(FUNCTION, commonjs)).toBe(`${FUNCTION}\nmodule.exports.add = add;\n`)
    expect(code(FUNCTION, { ...esm, tests: 'import add from "./solution.js"' })).toBe(
      `${FUNCTION}\nexport default add;\n`
    )
  })

  it("drops prose, examples and echoed tests", () => {
    const examples = 'const r = add(1, 2);\nconsole.log(r); // 3\nimport test from "node:test"\ntest("a", () => {})\n'
    expect(code(`Here's how:\n\nexport ${FUNCTION}${examples}\nIt adds them.`, esm)).toBe(`export ${FUNCTION}`)
  })

  it.each([
    `${FUNCTION}module.exports = { add };\n`,
    "const seen = new Map()\nseen.set(1, /['`]/)\n/**\n * ```js\n * add(1, 2)\n * ```\n */\nexport const add = (a, b) => `\n</think>\n${a + b}`\n",
    "type N = number\nexport function add(a: N, b: N): N\nexport function add<const T>(a: any, b: any) {\n  return (a + b) satisfies T\n}\n"
  ])("leaves clean code alone: %#", (module) => {
    expect(code("```ts\n" + module + "```", { ...esm, language: "typescript" })).toBe(module)
    expect(code(module, { ...esm, language: "typescript" })).toBe(module)
  })

  it("joins blocks and continues a stub", () => {
    const reply = "```js\nconst ZERO = 0;\n```\n```js\nexport const add = (a, b) => a + b + ZERO;\n```"
    expect(code(reply, esm)).toMatch(/^const ZERO = 0;\n+export const add/)
    expect(code("  return a + b;\n", { ...esm, task: "export function add(a, b) {\n" })).toBe(`export ${FUNCTION}`)
  })
})

describe("Go", () => {
  const context = {
    language: "go",
    tests: 'package calc\n\nimport "testing"\n\nfunc TestUp(t *testing.T) { Up("a"); _ = Box{} }\n'
  } as const
  const UP = "func Up(s string) string {\n\treturn strings.ToUpper(s)\n}\n"
  const CLEAN = `package calc\n\nimport "strings"\n\n${UP}`

  it("settles the package and its imports", () => {
    expect(code(CLEAN, context)).toBe(CLEAN)
    const uncommon = CLEAN.replace('"strings"', '"net/mail"').replace("strings.", "mail.")
    expect(code(uncommon, context)).toBe(uncommon)
    expect(code(`Here:\n\n${UP}\nThat is all.`, context)).toBe(CLEAN)
    const program = `package main\n\nimport (\n\t"fmt"\n\t"strings"\n)\n\n${UP}\nfunc main() {\n\tfmt.Println(Up("a"))\n}\n`
    expect(code("```go\n" + program + "```", context)).toBe(`package calc\n\nimport (\n\t"strings"\n)\n\n${UP}`)
  })

  it("brings a type's methods from another block", () => {
    const reply =
      "```go\ntype Box struct{}\n```\n```go\nfunc (b *Box) Size() int { return 0 }\n```\n```go\n" + CLEAN + "```"
    expect(code(reply, context)).toMatch(/^package calc\n\nimport "strings"\n[^]*type Box[^]*Size\(\)/)
  })
})

describe("Rust", () => {
  const context = {
    language: "rust",
    tests: "use solution::*;\n#[test]\nfn counts() { assert_eq!(Bag::new().size, count()); }\n"
  } as const

  it("publishes what the tests use, imports what is missing, and drops examples", () => {
    const reply = `#[derive(Hash)]\nstruct Bag { size: usize, other: u8 }\nimpl Bag {\n    fn new() -> Self { todo() }\n    fn hidden() {}\n}\nfn count() -> usize { HashMap::<u8, u8>::new().len() }\nfn main() {}\n#[cfg(test)]\nmod tests {}\n`
    expect(code("```rust\n" + reply + "```", context)).toBe(
      "use std::collections::HashMap;\n\n#[derive(Hash)]\npub struct Bag { pub size: usize, other: u8 }\nimpl Bag {\n    pub fn new() -> Self { todo() }\n    fn hidden() {}\n}\npub fn count() -> usize { HashMap::<u8, u8>::new().len() }\n"
    )
  })

  it("leaves clean code alone", () => {
    const module =
      "//! Counts.\nuse std::fmt::{self, Display};\n\n/// ```\n/// count();\n/// ```\npub fn count<'a>(s: &'a dyn Display) -> fmt::Result {\n    let Some(_) = Some(r#\"\n```\n\"#) else { return Ok(()) };\n    Ok(())\n}\n"
    expect(code("```rust\n" + module + "```", context)).toBe(module)
    expect(code(module, context)).toBe(module)
  })
})

it("never throws, whatever the reply", () => {
  const piece = FastCheck.constantFrom(
    "```",
    "python",
    "\n",
    "\n    ",
    '"""',
    "'",
    "def add(",
    "):",
    "{",
    "}",
    "<think>",
    "</think>",
    "fn ",
    "func ",
    "import ",
    "@",
    "\\",
    "é",
    "="
  )
  const language = FastCheck.constantFrom<Context["language"]>("python", "typescript", "go", "rust")
  FastCheck.assert(
    FastCheck.property(FastCheck.array(piece, { maxLength: 30 }), language, (pieces, language) => {
      expect(Either.merge(outcome(pieces.join(""), { language, task: STUB })).trim()).not.toBe("")
    }),
    { seed: 1, numRuns: 400 }
  )
})

describe("Java", () => {
  const tests = "package shop;\nclass CartTest { @Test void totals() { assertEquals(0, new Cart().total()); } }"
  const java = (...blocks: Array<string>) =>
    code(blocks.map((block) => "```java\n" + block + "\n```\n").join("And:\n"), {
      tests,
      language: "java",
      solutionName: "Cart"
    })

  it("makes one file of a block for each class", () => {
    const item = "package com.example;\nimport java.util.*;\npublic record Item(int price) {}"
    const cart = "package com.example;\nimport com.example.Item;\npublic class Cart { List<Item> items; }"
    expect(java(item, cart)).toBe(
      "package shop;\n\nimport java.util.List;\n\nrecord Item(int price) {}\n\n\npublic class Cart { List<Item> items; }\n"
    )
  })

  it("drops tests and demonstrations, with their imports", () => {
    const reply = `import org.junit.jupiter.api.Test;
class Cart {}
public class Main { public static void main(String[] args) { new Cart(); } }
class CartTest { @Test void mine() {} }`
    expect(java(reply)).toBe("package shop;\n\nclass Cart {}\n")
  })
})

describe("a reply that runs away is refused", () => {
  const definitions = (count: number) => Array.from({ length: count }, (_, n) => `def f${n}(): return ${n}\n`)
  it.each([
    ["one block", py(ADD).repeat(12_000), "repeats the same few lines"],
    ["one line", py(ADD + "/**\n".repeat(100_000)), "repeats the same few lines"],
    ["blocks that differ", definitions(20_000).map(py).join(""), "over 500 blocks"],
    ["definitions", py(definitions(30_000).join("")), "over 2000 top-level statements"]
  ])("when it loops on %s", (_, reply, reason) =>
    expect(outcome(reply)).toEqual(Either.left(expect.stringContaining(reason)))
  )
})
