import type { Language } from "@coder/syntax/Languages"
import { describe, expect, it } from "vitest"
import { dialects } from "../src/internal/dialects/all.js"
import { languageOf } from "../src/internal/extract/fences.js"
import { fitTests } from "../src/internal/prompts/fit.js"

describe("a fence's info string", () => {
  it.each<[string, Language | undefined]>([
    ["Python3.11", "python"],
    ["python-repl", "python"],
    ["pycon", "python"],
    ['title="src/a.mts"', "typescript"],
    ["es6", "javascript"],
    ["jsx", "javascript"],
    ["golang", "go"],
    ["rust,ignore", "rust"],
    ["json", undefined],
    ["cargo", undefined],
    ["", undefined]
  ])("%j names %s", (info, language) => {
    expect(languageOf(info)).toBe(language)
  })
})

describe("a test file that is too long", () => {
  it.each<[Language, (name: string) => string]>([
    ["python", (name) => `@mark\ndef test_${name}():\n    assert f()\n`],
    ["javascript", (name) => `it("test_${name}", () => {\n  f()\n})\n`],
    ["go", (name) => `func Test_${name}(t *testing.T) {\n\tf()\n}\n`],
    ["rust", (name) => `#[test]\nfn test_${name}() {\n    f();\n}\n`]
  ])("keeps its failing test whole in %s", (language, test) => {
    const tests = Array.from({ length: 100 }, (_, index) => test(`n${index}`)).join("")
    const id = /test_n90/i.exec(tests)?.[0] ?? ""
    const { text, omitted } = fitTests(tests, dialects[language].tests, [{ id, kind: "assertion", message: "" }], 100)
    expect(text).toContain(test("n90"))
    expect(text).not.toContain(test("n9"))
    expect(omitted).toBeGreaterThan(80)
  })
})
