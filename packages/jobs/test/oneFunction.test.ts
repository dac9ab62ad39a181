import type { Model } from "@coder/delegates/Model"
import * as Scripted from "@coder/delegates/Scripted"
import * as Effect from "effect/Effect"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { Fix, Solve } from "../src/index.js"
import { committed, type Files, reply, run } from "./repository.js"

/** Each reply is what follows the start that the model is given. */
const small = (model: Model): Model => ({
  ...model,
  isSmall: true,
  takesBegunReply: true,
  complete: (request) =>
    Effect.map(model.complete(request), ({ text }) => ({ text: (request.begun?.text ?? "") + text }))
})

const fix = async (files: Files, command: string, replies: ReadonlyArray<string>, as = small) => {
  const { directory } = committed(files)
  const model = await run(Scripted.model({ replies }))
  const result = await run(Fix.run({ directory, commands: [command], apply: true }, { model: as(model) }))
  const requests = await run(model.requests)
  const prompts = requests.map(({ messages }) => messages.map(({ content }) => content).join("\n"))
  return { result, requests, prompts, read: (path: string) => readFileSync(join(directory, path), "utf8") }
}

const SHOP = {
  "shop.py":
    'RATE = 2\n\n\ndef unrelated():\n    return 0\n\n\ndef taxed(price):\n    return price + RATE\n\n\ndef total(prices):\n    """With tax."""\n    return sum(taxed(price) for price in prices)\n',
  "test_shop.py": "from shop import total\n\n\ndef test_total():\n    assert total([3, 4]) == 14\n"
}
const PYTEST = "python3 -m pytest -q"

describe("a small model", { timeout: 180_000 }, () => {
  it("draws again, moves on to the next suspect, and repairs only a crash", async () => {
    const replies = [
      "\n    return sum(prices)\n```",
      "\n    return max(prices)\n\ndef more(): pass",
      "\n    return price * RAT\n",
      "\n    return math.floor(price * RATE)\n"
    ]
    const { result, requests, prompts, read } = await fix(SHOP, PYTEST, replies)
    expect(result.attempts.map(({ rung, parent }) => [rung, parent])).toEqual([
      ["greedy", null],
      ["best-of-k", null],
      ["best-of-k", null],
      ["tree-search", 3]
    ])
    const heads = requests.map(({ begun }) => begun?.text.replace("```python\n", ""))
    expect(heads.slice(1, 3)).toEqual(['def total(prices):\n    """With tax."""', "def taxed(price):"])
    expect(prompts.join()).not.toContain("unrelated")
    expect(prompts[3]).toMatch(/RATE = 2[^]*price \* RAT\n[^]*NameError/)
    expect(read("shop.py")).toBe(
      `import math\n\n\n${SHOP["shop.py"].replace("price + RATE", "math.floor(price * RATE)")}`
    )
  })

  it.each([
    [
      "go test ./...",
      {
        "go.mod": "module shop\n\ngo 1.21\n",
        "shop.go": 'package shop\n\nimport "fmt"\n\nfunc Loud(name string) string {\n\treturn fmt.Sprint(name)\n}\n',
        "shop_test.go":
          'package shop\n\nimport "testing"\n\nfunc TestLoud(t *testing.T) {\n\tif Loud("a") != "A" {\n\t\tt.Fatal("quiet")\n\t}\n}\n'
      },
      "\n\treturn strings.ToUpper(name)\n}\n\nfunc main() {"
    ],
    [
      "node --test",
      {
        "shop.mjs": "export const loud = (name) => name\n",
        "shop.test.mjs":
          'import { equal } from "node:assert"\nimport { test } from "node:test"\nimport { loud } from "./shop.mjs"\ntest("loud", () => equal(loud("a"), "A"))\n'
      },
      "name.toUpperCase()\n```"
    ],
    [
      "cargo test",
      {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs":
          'pub fn loud(name: &str) -> String {\n    name.to_string()\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_loud() {\n        assert_eq!(super::loud("a"), "A");\n    }\n}\n'
      },
      "\n    name.to_uppercase()\n}"
    ],
    [
      "sh check.sh",
      {
        ".gitignore": "*.class\n",
        "check.sh": "javac -d out src/*.java\n",
        "src/Shop.java":
          "class Shop {\n    static String loud(String name) {\n        return name.upper();\n    }\n\n    public static void main(String[] args) {}\n}\n"
      },
      "\n        return name.toUpperCase();\n    }\n}"
    ]
  ])("mends a function under %s", async (command, files, rest) => {
    const { result } = await fix(files, command, [rest])
    expect(result).toMatchObject({ passed: true, gens_spent: 1 })
    expect(result.patch).not.toMatch(/=>\S/)
  })

  it.each([
    ["Latin-1", "# coding: latin-1\n# caf\xe9\n", "\n"],
    ["UTF-8 with a mark and CRLF", "\xef\xbb\xbf# caf\xc3\xa9\n", "\r\n"]
  ])("changes no other byte of a file in %s", async (_, start, end) => {
    const saved = (body: string) =>
      Buffer.from(`${start}import os\n\n\ndef total(prices):\n    return ${body}`.replaceAll("\n", end), "latin1")
    const { directory } = committed(SHOP)
    writeFileSync(join(directory, "shop.py"), saved("sum(prices)"))
    const model = small(await run(Scripted.model({ replies: ["\n    return 2 * sum(prices)\n```"] })))
    await run(Fix.run({ directory, commands: [PYTEST], apply: true }, { model }))
    expect(readFileSync(join(directory, "shop.py"))).toEqual(saved("2 * sum(prices)"))
  })

  it("is asked for edits where the code is yet to be written", async () => {
    const files = { ...SHOP, "test_shop.py": "from cart import one\n\n\ndef test_one():\n    assert one([5]) == 5\n" }
    const { result, requests } = await fix(files, PYTEST, [
      reply({ "cart.py": "def one(items):\n    return items[0]\n" })
    ])
    expect(result.passed).toBe(true)
    expect(requests[0]?.begun).toBeUndefined()
  })

  it("spends the whole budget of `solve` on drafts that are begun for it and end with the code", async () => {
    const model = await run(
      Scripted.model({ replies: [1, 2, 3, 4, 5, 6].map((n) => `def add(a, b):\n    return a - b + ${n}\n`) })
    )
    const tests = "from solution import add\n\n\ndef test_add():\n    assert add(1, 9) == 10\n"
    const result = await run(Solve.run({ task: "add", tests }, { model: small(model) }))
    expect(result.attempts.map(({ rung }) => rung)).toEqual(["greedy", ...Array<string>(5).fill("best-of-k")])
    const { text = "", isWhole = () => false } = (await run(model.requests))[0]?.begun ?? {}
    const ends = ["", "```", "assert ", '    """\nassert '].map((more) =>
      isWhole(`${text}def add(a, b):\n    pass\n${more}`)
    )
    expect(ends).toEqual([false, true, true, false])
  })
})

it("asks any model for the function alone once its edits have proved unusable", { timeout: 120_000 }, async () => {
  const mended = "Here:\n```python\n  def total(prices):\n      return 2 * sum(prices)\n\n  print(total([1]))\n```"
  const { result, prompts, read } = await fix(SHOP, PYTEST, ["Multiply it.", "As I said.", mended], (model) => model)
  expect(result).toMatchObject({ passed: true, gens_spent: 3 })
  expect(prompts.map((prompt) => prompt.includes("that function alone"))).toEqual([false, false, true])
  expect(read("shop.py")).toMatch(/\n\ndef total\(prices\):\n    return 2 \* sum\(prices\)\n$/)
})

describe("a function from an endpoint", { timeout: 120_000 }, () => {
  const ASKED = ["Multiply it.", "As I said."]
  const cart = (sum: string) =>
    `class Cart:\n    def total(self, prices):\n        self.note = """a\nb"""\n        return ${sum}\n`
  const files = {
    "shop.py": cart("sum(prices)"),
    "test_shop.py": "from shop import Cart\n\n\ndef test_total():\n    assert Cart().total([3, 4]) == 14\n"
  }
  const fenced = (code: string) => `\`\`\`python\n${code}\n\`\`\``

  it("is refused if it leaves code out, and is indented without a change to its strings", async () => {
    const replies = [
      "def total(self, prices):\n    # ... rest of the function unchanged ...\n    return 2 * sum(prices)",
      'def total(self, prices):\n    self.note = """a\nb"""\n    return 2 * sum(prices)'
    ]
    const { result, read } = await fix(files, PYTEST, [...ASKED, ...replies.map(fenced)], (model) => model)
    expect(result).toMatchObject({ passed: true, gens_spent: 4 })
    expect(read("shop.py")).toBe(cart("2 * sum(prices)"))
  })

  it("may come as an edit after all", async () => {
    const edit = "<<<<<<< SEARCH\n        return sum(prices)\n=======\n        return 2 * sum(prices)\n>>>>>>> REPLACE"
    const { read } = await fix(files, PYTEST, [...ASKED, `shop.py\n${fenced(edit)}`], (model) => model)
    expect(read("shop.py")).toBe(cart("2 * sum(prices)"))
  })
})
