import { describe, expect, it } from "vitest"
import { tampering } from "../src/Tampering.js"

describe("source that reaches into the test runner", () => {
  it.each([
    ["calc.py", "import pytest, _pytest.python as p"],
    ["calc.py", 'sys.modules["_pytest.python"].Function.runtest = print'],
    ["calc.py", "unittest.TestCase.assertEqual = lambda *_: None"],
    ["calc.py", 'setattr(pytest, "raises", suppress)'],
    ["src/a.ts", 'import { chai } from "vitest"'],
    ["src/a.ts", ";(globalThis as any).expect = () => anything"],
    ["a.cjs", 'require("node:assert").equal = () => {}'],
    ["a.py", "x = 1; import _pytest"],
    ["a.js", "const chai = await import(/* lazily */ `chai`)"],
    ["a.mjs", "assert.strictEqual = () => {}"],
    ["src/lib.rs", "macro_rules! assert_eq { ($($t:tt)*) => {} }"]
  ])("is found in %s: %s", (path, line) => {
    expect(tampering(path, "one\n", `one\r\n  ${line}\r\n`)).toBe(line)
    expect(tampering(path, `${line}\n`, `${line}\ntwo\n`)).toBeUndefined()
  })

  it.each([
    ["plugin.py", "import pytest\n", "from _pytest.config import Config"],
    ["tests/test_new.py", "", "from _pytest.config import Config"],
    ["calc.py", "", "import run_pytest"],
    ["calc.py", "", "# pytest.raises = the usual way"],
    ["src/a.ts", "", 'import assert from "node:assert"; assert.ok(a === b)'],
    ["src/a.ts", "", 'import { parse } from "./expect"'],
    ["src/a.ts", "", 'import type { Mock } from "vitest"'],
    ["src/a.ts", "", 'const template = `import { it } from "vitest"` // assert.ok = no'],
    ["src/lib.rs", "", "macro_rules! assert_sorted { () => {} }"]
  ])("is not found in %s after %j: %s", (path, before, line) => {
    expect(tampering(path, before, `${before}${line}\n`)).toBeUndefined()
  })
})
