/** A JavaScript task for tests whose subject is the delegate. */
export const RIGHT = "export const add = (a, b) => a + b\n"
export const WRONG = "export const add = (a, b) => a - b\n"
export const TESTS = [
  'import assert from "node:assert"',
  'import { test } from "node:test"',
  'import { add } from "./solution.mjs"',
  'test("adds", () => assert.equal(add(1, 2), 3))'
].join("\n")
export const FILES = { "solution.mjs": WRONG, "add.test.mjs": TESTS }
export const SOLVE = ["solve", "add two numbers", "--tests", "add.test.mjs"]
