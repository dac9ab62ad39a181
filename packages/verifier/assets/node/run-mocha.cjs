// Runs one file under mocha, in this process, with the names of both its BDD and TDD interfaces.
const { pathToFileURL } = require("node:url")
const Mocha = require("mocha")
const events = require("./events.cjs")
const guards = require("./guards.cjs")
const locateSyntaxError = require("./syntax.cjs")

const exit = process.exit.bind(process)
const idOf = (test) => test.titlePath().join(" > ").trim() || events.testsName

function Reporter(runner) {
  runner.on("test", (test) => {
    if (events.settled.has(idOf(test))) test.pending = true
    events.emit({ type: "start", id: idOf(test) })
  })
  runner.on("retry", (test) => events.emit({ type: "leave", id: idOf(test) }))
  runner.on("pending", (test) => guards.end({ id: idOf(test), status: "skipped" }))
  runner.on("pass", (test) => guards.end({ id: idOf(test), status: "passed" }))
  runner.on("fail", (test, error) => guards.end({ id: idOf(test), status: "failed", message: events.describe(error) }))
}

const run = async () => {
  // The limit for each test is kept from outside, where it also holds for a test that never yields.
  const mocha = new Mocha({ reporter: Reporter, timeout: 0 }).ui("tdd")
  mocha.suite.emit("pre-require", globalThis, events.testsFile, mocha)
  // Lets Node wait for a promise that never settles, so that the test is blamed for it.
  setInterval(() => {}, 60_000)
  guards.watchSkips(Mocha.Context.prototype)
  guards.install(globalThis)
  events.emit({ type: "ready" })
  try {
    await import(pathToFileURL(events.testsFile).href)
  } catch (error) {
    events.end({ id: events.testsName, status: "load-error", message: locateSyntaxError(events.describe(error)) })
    exit(1)
  }
  mocha.run((failures) => {
    events.emit({ type: "done" })
    exit(failures > 0 ? 1 : 0)
  })
}

void run()
