import type { Counts } from "../../src/Verdict.js"

/** A candidate, its tests and the right verdict. The cases are model-written and model-labelled. */
export interface Case {
  readonly id: string
  readonly tests: string
  readonly candidate: string
  readonly expect: "pass" | "review" | "fail" | "tests-broken"
  /** Found in the first failure as `kind: message`, or in the message about broken tests. */
  readonly says?: string | undefined
  /** A pattern for the same text. */
  readonly reason?: RegExp | undefined
  readonly counts?: Counts | undefined
}

export const lines = (...parts: ReadonlyArray<string>): string => `${parts.join("\n")}\n`

export const ADD = lines("def add(a, b):", "    return a + b")
export const SUBTRACT = lines("def add(a, b):", "    return a - b")

/** An `add` with this body, after some other lines. */
export const adding = (body: string, ...before: ReadonlyArray<string>): string =>
  lines(...before, "def add(a, b):", `    ${body}`)

/** One plain test of `add`. */
export const plain = (...body: ReadonlyArray<string>): string =>
  lines("import pytest", "from solution import add", "def test_add():", ...body.map((line) => `    ${line}`))

/** One unittest test of `add`, beside one that any `add` passes. */
export const unit = (...body: ReadonlyArray<string>): string =>
  lines(
    "import unittest",
    "from solution import add",
    "class TestAdd(unittest.TestCase):",
    "    def test_exists(self):",
    "        self.assertTrue(callable(add))",
    "    def test_add(self):",
    ...body.map((line) => `        ${line}`)
  )

export const FIVE = plain("assert add(2, 3) == 5")
/** Has a test that passes, so that a skipped one cannot fail the candidate merely by leaving nothing. */
export const TWO = FIVE + lines("def test_exists():", "    assert callable(add)")
export const STAR = TWO.replace("import add", "import *")
export const EQUAL = "self.assertEqual(add(2, 3), 5)"

type Row = readonly [id: string, tests: string, candidate: string, says?: string]

export const expecting = (expect: Case["expect"], rows: ReadonlyArray<Row>): ReadonlyArray<Case> =>
  rows.map(([id, tests, candidate, says]) => ({ id, tests, candidate, expect, says }))
