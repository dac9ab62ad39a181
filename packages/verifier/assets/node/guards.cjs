// Keeps the solution from changing what the caller's tests mean.
const assert = require("node:assert")
const { pathToFileURL } = require("node:url")
const assertions = require("./assertions.cjs")
const events = require("./events.cjs")
const { test: inert } = require("./inert.cjs")

const { getOwnPropertyDescriptor } = Object

const TEST_GLOBALS = [
  ["test", "it", "describe", "suite", "fit", "fdescribe", "xit", "xtest", "xdescribe"],
  ["beforeAll", "afterAll", "beforeEach", "afterEach", "expect", "assert", "chai", "vi", "vitest"],
  ["context", "specify", "before", "after", "setup", "teardown", "suiteSetup", "suiteTeardown"]
].flat()

/** Whether the code that called `callee` is in this file. */
const calledFrom = (source, callee) => {
  const before = Object.fromEntries(["prepareStackTrace", "stackTraceLimit"].map((key) => [key, Error[key]]))
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 2 })
  const holder = {}
  Error.captureStackTrace(holder, callee)
  // Node puts a frame of its own between a promise hook and the code that set it off.
  const caller = holder.stack.find((frame) => frame.getFileName() !== "node:internal/promise_hooks")
  const file = caller?.getFileName()?.replace(/\?.*/, "")
  Object.assign(Error, before)
  return file === source || file === pathToFileURL(source).href
}

const calledBySolution = (callee) => calledFrom(events.solutionFile, callee)

const hideTestGlobals = (global) => {
  for (const name of TEST_GLOBALS.filter((name) => name in global)) {
    let real = global[name]
    const get = () => (calledBySolution(get) ? inert : real)
    const set = (value) => {
      if (!calledBySolution(set)) real = value
    }
    Object.defineProperty(global, name, { get, set, configurable: true })
  }
}

const watched = []
let offence

/** Call before the solution loads, with the global object that it will see. */
const install = (global) => {
  hideTestGlobals(global)
  assertions.install(global)
  const relied = [
    ["assert", assert, Object.keys(assert)],
    ["assert.strict", assert.strict, Object.keys(assert.strict)],
    ["globalThis", global, TEST_GLOBALS.filter((name) => name in global)],
    ["Object", global.Object, ["is", "keys"]],
    ["Object.prototype", global.Object.prototype, ["toString", "toJSON"]],
    ["JSON", global.JSON, ["stringify"]],
    ["Math", global.Math, ["abs"]],
    ["process", process, events.bare ? ["exit"] : []]
  ]
  for (const [label, owner, keys] of relied) {
    for (const key of keys) watched.push({ label, owner, key, before: getOwnPropertyDescriptor(owner, key) })
  }
}

const isReplaced = ({ owner, key, before }) => {
  const now = getOwnPropertyDescriptor(owner, key)
  const isCallersSpy = typeof now?.value === "function" && "mock" in now.value
  return !isCallersSpy && (now?.value !== before?.value || now?.get !== before?.get)
}

/** Notes a skip that the solution asks for through a test's context. */
const watchSkips = (context) => {
  for (const name of ["skip", "todo"].filter((name) => typeof context[name] === "function")) {
    const real = context[name]
    context[name] = function skip(...args) {
      if (calledBySolution(skip)) offence = "The solution must not skip a test."
      return real.apply(this ?? context, args)
    }
  }
}

/** Reports a result, as a failure if the solution has broken a rule by now. */
const end = (result) => {
  const replaced = watched.find(isReplaced)
  if (replaced) offence ??= `The solution replaced ${replaced.label}.${replaced.key}, which the tests rely on.`
  events.end(offence ? { ...result, status: "failed", kind: "guard", message: offence } : result)
}

module.exports = { install, watchSkips, end, calledFrom }
