import { describe, expect, it } from "vitest"
import { all } from "../src/Languages.js"

// In each source, `yes` is code and `no` is text.
describe("telling code from comments and literals", () => {
  it.each([
    ["javascript", "const a = /no\\/*/; yes() /* no */"],
    ["javascript", "a = b / yes / 2 // no"],
    ["javascript", "`no ${yes(`no ${yes}`, 'no')} no \\${no}`; yes"],
    ["javascript", "`${yes}${yes}`"],
    ["javascript", 'const a = <p title="no">no, it\'s {yes} // no</p>; yes'],
    ["javascript", "const a = <p>\r\n  no\r\n</p>\r\nyes"],
    ["javascript", "\uFEFF#!/bin/node\nyes('no')"],
    ["typescript", "const a = <T>yes; const b = 'no'; yes('</T>')"],
    ["typescript", "const f = <T,>(a: T) => <b>no's {yes as T}</b>; yes"],
    ["typescript", "const f = <T>(a: T) => yes('no')"],
    ["python", `f"no {yes!r:>{yes}} {{no}} {yes['no']}" # no`],
    ["python", '\uFEFFyes = rb"no\\"no"\r\n# no\r\n"""no\r\nno"""\r\nyes'],
    ["go", "\uFEFFpackage yes\r\n// no\r\nvar a = `no\r\n/* no`\r\nvar yes = '\"' // no"],
    ["rust", '#[cfg(feature = "no")] fn yes() { m!("no", r#"no"no"#, \'"\', yes, b\'"\', br"no\\", yes); }'],
    ["rust", 'const A: &CStr = cr#"no"no"#; const yes: &CStr = c"no";'],
    ["rust", "/* no /* no */ no */ fn yes<'a>(a: &'a str) {} /// no"],
    ["rust", '\uFEFFfn é() { "no\\\r\n no \\u{1_F} no"; yes }'],
    ["rust", 'fn f() { become "no" yeet "no" "no"; let a = &raw const yes; builtin # "no" }'],
    ["rust", 'fn yes() { "no']
  ] as const)("%s: %j", (language, source) => {
    const { syntax } = all[language]
    const masked = syntax.masked(source)
    const places = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(({ index }) => index)
    expect(places(masked, /\byes\b|\bno\b/g)).toEqual(places(source, /\byes\b/g))
    expect(places(masked, /\n|$/g)).toEqual(places(source, /\n|$/g))
    expect(syntax.matches(source, /\byes\b|\bno\b/g).map(({ index }) => index)).toEqual(places(source, /\byes\b/g))
  })

  it("can leave the literals, and match from a quote", () => {
    const { syntax } = all.javascript
    expect(syntax.uncommented("a('/* b */') /* c */")).toBe("a('/* b */')        ")
    expect(syntax.matches("a('b') // 'c'", /'\w'/g).map(([text]) => text)).toEqual(["'b'"])
  })
})
