// Runs a file of node:test tests, or of bare assertions, in this process.
import assert from "node:assert"
import { beforeEach, test } from "node:test"
import { pathToFileURL } from "node:url"
import { watchAwaits } from "./awaits.cjs"
import events from "./events.cjs"
import guards from "./guards.cjs"
import locateSyntaxError from "./syntax.cjs"

/** How long timers and sockets that were left open may delay the end. */
const LINGER_MS = 1000
const { setImmediate, setInterval, clearInterval, setTimeout } = globalThis
const exit = process.exit.bind(process)

// With nothing else to wait for, Node would answer one promise that never settles by cancelling every later test.
const keepAlive = setInterval(() => {}, 60_000)

beforeEach(async (context) => {
  // Lets the reporter write the results so far.
  await new Promise((resolve) => setImmediate(resolve))
  if (context.name === events.mark) return

  if (events.settled.has(context.fullName)) throw new Error("An earlier process ran this test.")
  guards.watchSkips(context)
  events.emit({ type: "start", id: context.fullName })
})

/** A test that starts and never ends has failed, whatever the solution then makes of the exit code. */
const failScript = () => {
  if (events.bare) events.emit({ type: "start", id: events.testsName })
}

/** Scripts check with `console.assert`, which would only print, and often end by calling `process.exit`. */
const supportScripts = () => {
  console.assert = function check(value, message = "console.assert failed") {
    if (!value && guards.calledFrom(events.testsFile, check))
      throw new assert.AssertionError({ message, stackStartFn: check })
  }
  process.exit = function finish(code = process.exitCode) {
    if (code) failScript()
    if (events.bare && !code && guards.calledFrom(events.testsFile, finish)) {
      guards.end({ id: events.testsName, key: "script", status: "passed" })
      events.emit({ type: "done" })
    }
    exit(code)
  }
}

const failUnfinishedScript = () => {
  const isWaiting = watchAwaits(events.testsFile)
  process.prependOnceListener("beforeExit", () => {
    if (process.exitCode) process.exit()
    if (!isWaiting()) return
    const message =
      "The script ended while it awaited a promise that never settles, so its later assertions did not run."
    events.end({ id: events.testsName, key: "script", status: "failed", kind: "timeout", message })
    exit(1)
  })
}

supportScripts()
if (events.bare) failUnfinishedScript()
guards.install(globalThis)
events.emit({ type: "ready" })
try {
  await import(pathToFileURL(events.testsFile).href)
} catch (error) {
  const status = error?.code === "ERR_ASSERTION" ? "failed" : "load-error"
  events.end({ id: events.testsName, status, message: locateSyntaxError(events.describe(error)) })
  exit(1)
}

if (events.bare && process.exitCode) process.exit()

void test(events.mark, () => {
  clearInterval(keepAlive)
  // A script may still have assertions to come, so it alone decides when it is over.
  if (events.bare) guards.end({ id: events.testsName, key: "script", status: "passed" })
  else setTimeout(() => process.emit("beforeExit", 0), LINGER_MS).unref()
})
