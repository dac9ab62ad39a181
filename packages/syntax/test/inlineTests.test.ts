import { describe, expect, it } from "vitest"
import { testModules, testNames, weakening, withTestsOf } from "../src/languages/rust/inlineTests.js"

const TEST = "#[test] fn is_two() { assert_eq!(two(), WANT) }"

describe("Rust's inline tests", () => {
  const changed = (source: string) => weakening(source, source.replace("= 2", "= 1"))

  it.each([
    "#[cfg(test)] const WANT: i32 = 2;",
    "#[cfg(any(test, fuzzing))] pub const WANT: i32 = 2;",
    '#[cfg(any(feature = "x", test))] const WANT: i32 = 2;',
    "#[cfg(all(not(miri), any(unix, windows), test))] mod a { pub const WANT: i32 = 2; }",
    "#[cfg(not(not(test)))] const WANT: i32 = 2;",
    "# [ cfg ( /* ) */ test, ) ] const WANT: i32 = 2;",
    "#[cfg_attr(unix, cfg(test))] const WANT: i32 = 2;",
    "#[cfg_attr(not(miri), tokio::test)] async fn a() { let want = 2; }",
    "#![cfg(test)] pub const WANT: i32 = 2;",
    "mod a { #![cfg(test)] pub const WANT: i32 = 2; }",
    `mod checks { pub const WANT: i32 = 2; ${TEST} }`,
    `#[cfg(feature = "slow")] pub mod tests { pub const WANT: i32 = 2; ${TEST} }`,
    "#[cfg(test)] const WANT: i32 = if A { 0 } else { let a = 2; a };",
    "impl A { #[cfg(test)] const WANT: i32 = 2; }",
    "proptest! { #[test] fn a(b in 0..9) { let want = 2; } }",
    'const A: &CStr = cr#"a"{"#; /* /* */ { */ #[test] fn a() { let want = 2; }',
    'fn a() { yeet "{" become } #[test] fn a() { let want = 2; }'
  ])("protect %s", (source) => expect(changed(source)).toMatch(/changes its inline test code/))

  it.each([
    '#[cfg(all(feature = "test-util", unix))] const TWO: i32 = 2;',
    '#[cfg(feature = "test")] const TWO: i32 = 2;',
    "#[cfg(not(test))] const TWO: i32 = 2;",
    "#[cfg(all(unix, not(test)))] const TWO: i32 = 2;",
    '#[cfg(any(test, feature = "std"))] pub const TWO: i32 = 2;',
    "#[cfg_attr(test, derive(Debug))] enum A { Two = 2 }",
    '#[doc = "#[test] #[cfg(test)]"] const TWO: i32 = 2;',
    `pub mod math { pub const TWO: i32 = 2; ${TEST} }`,
    `mod math { const TWO: i32 = 2; #[cfg(test)] mod tests { ${TEST} } }`,
    `const TWO: i32 = 2; ${TEST}`
  ])("leave open %s", (source) => expect(changed(source)).toBeUndefined())

  const source = `pub fn add<'a>(a: i32, b: i32) -> i32 { let _ = ('}', "}"); a - b }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() { assert_eq!(add(1, 2), 3, r#"} "x""#); }
}
`
  const edited = (from: string, to: string) => weakening(source, source.replace(from, to))

  it.each([
    ["a - b", "a + b"],
    ["a - b", 'if cfg!(feature = "test-util") { a + b } else { b + a } /* cfg!(test) */'],
    ["add(1, 2)", "add(\r\n1,2 /* two */)"],
    ["    #[test]", "    // One more.\n    #[test]\n    fn more() { assert!(true); }\n    #[test]"],
    ["#[cfg(test)]", `#[cfg(test)] mod more { use super::*; ${TEST} }\n#[cfg(test)]`]
  ])("let %s become %s", (from, to) => expect(edited(from, to)).toBeUndefined())

  it.each([
    ["2), 3", "2), -1"],
    ['} "x"', '}  "x"'],
    ["#[test]", "#[test] #[ignore]"],
    ["#[test]", "#[should_panic]\n#[test]"],
    ["#[cfg(test)]", "#[cfg(test)]\n#[cfg(any())]"],
    ["use super::*;", "#![cfg(any())] use super::*;"],
    ["pub fn", "#![cfg_attr(all(), cfg(any()))] pub fn"],
    ["use super::*;", "use super::*;\nfn add(_: i32, _: i32) -> i32 { 3 }"],
    ["a - b", "if cfg!(test) { 3 } else { a - b }"],
    ["a - b", "if cfg!(any(all(), not(unix), test)) { 3 } else { a - b }"],
    ["a - b", "#[cfg(test)] return 3; a - b"],
    ["pub fn", "#[cfg(not(any(fuzzing, test)))] pub fn"],
    ["pub fn", "macro_rules! assert_eq { ($($t:tt)*) => {} }\npub fn"]
  ])("refuse %s becoming %s", (from, to) => expect(edited(from, to)).toBeDefined())

  it("refuse code that is too deep to read", () =>
    expect(edited("a - b", `${"{".repeat(5000)}3${"}".repeat(5000)}`)).toMatch(/nest too deeply/))

  it("are listed, with the modules that hold them in other files", () => {
    expect(testNames(`${source} // #[test] fn not() {}`)).toEqual(["adds"])
    expect(testModules('#[cfg(any(test, fuzzing))] pub(crate) mod a; #[cfg(feature = "test")] mod b; mod c;')).toEqual([
      "a"
    ])
  })
})

describe("one version's code with another's inline tests", () => {
  const file = (two: number, tests: string) => `// é\nfn two() -> i32 { ${two} }\n${tests}\nfn last() {}\n`
  const OLD = '#[cfg(test)]\nmod tests { #[test] fn a() { assert_eq!(two(), 2, "}") } }'

  it.each([
    ["edited", OLD.replace("2,", "3,")],
    ["deleted", ""],
    ["given a helper", OLD.replace("{ #", "{ fn two() -> i32 { 2 } #")],
    ["joined by a loose test", `${OLD}\n/// New.\n#[test] fn b() {}`]
  ])("puts back tests that were %s", (_, tests) => {
    const joined = withTestsOf(file(3, tests), file(2, OLD))
    expect(joined).toBe(`// é\nfn two() -> i32 { 3 }\n${tests === "" ? "\n" : ""}fn last() {}\n${OLD}\n`)
    expect(weakening(file(2, OLD), joined)).toBeUndefined()
  })

  it("leaves a file alone if its tests are the same", () => {
    expect(withTestsOf(file(3, OLD), file(2, OLD))).toBe(file(3, OLD))
  })
})
