import { describe, expect, it } from "vitest"
import * as Functions from "../src/Functions.js"
import { nameOf } from "../src/Languages.js"

/** In each, the function to find is between « and », and its head ends at ¶. */
const SAMPLES = {
  "a.py": `class Cart:\n    @cached\n«    def total(\n        self,\n    ):\n        """Sums.\n\nAll of it."""¶\n        return sum([\n1,\n        ])»\n\n    # Next.\n    def other(self):\n        pass\n`,
  "b.py": `«def total(x):¶ return x»\nprint(1)\n`,
  "a.go":
    'package a\n\n// Sums.\n«func (c Cart) total(x interface{}) string {¶\n\treturn `\n}` + "}"\n}»\n\nfunc other() {}\n',
  "a.rs": `impl Cart {\n«    pub fn total<'a>(&'a self) -> u8 {¶\n        1\n    }»\n}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn total() {}\n}\n`,
  "A.java": `class Cart {\n    @Override\n«    public int total()\n    {¶\n        return '}';\n    }»\n    int other() { return 1; }\n}\n`,
  "a.ts": `«export const total = (x: { a: 1 }): number =>¶\n  x.a +\n  1»\n\nexport const other = () => 2\n`,
  "a.js": `class Cart {\n«  total(x) {¶\n    return x\n  }»\n  other() {}\n}\n`
}

describe.each(Object.entries(SAMPLES))("%s", (path, marked) => {
  const plain = (text: string) => text.replace(/[«»¶]/g, "")
  const [text = "", head = ""] = [/«[^]*»/, /«[^]*¶/].map((part) => plain(part.exec(marked)?.[0] ?? ""))
  const totals = (source: string) => Functions.of(path, source).filter(({ name }) => name.endsWith("total"))

  it.each(["\n", "\r\n"])("finds a function, and puts another in its place, with line ends of %j", (ending) => {
    const saved = (source: string) => `\ufeff${source.replaceAll("\n", ending)}`
    const source = saved(plain(marked))
    const [found, ...others] = totals(source)
    expect([found, ...others]).toMatchObject([
      { text: expect.stringContaining(text), head: expect.stringContaining(head) }
    ])
    expect(found && Functions.replaced(source, found, found.text.replace("total", "sum"))).toBe(
      saved(plain(marked).replace("total", "sum"))
    )
  })

  it("sees its end in a reply that goes on, and never before", () => {
    const [found = { signature: "", text: "" }] = totals(plain(marked))
    const language = nameOf(path) ?? "python"
    const reply = `${found.text}\n\nassert(1)\n`
    expect(Functions.end(language, found, reply)).toBe(found.text.length)
    const unfinished = Array.from({ length: found.text.length }, (_, at) => found.text.slice(0, at)).slice(
      found.signature.length
    )
    expect(
      unfinished.filter((part) => /\n\s*\S?$/.test(part) && Functions.end(language, found, part) !== undefined)
    ).toEqual([])
  })
})

it("leaves out a function whose line declares something else", () => {
  expect(Functions.of("a.js", "export const add = (a, b) => a - b, LIMIT = 5\n")).toEqual([])
})
