// Reports each test as it starts and ends. Writes are synchronous, because the next test may never yield.
const { readFileSync, writeSync } = require("node:fs")
const path = require("node:path")
const { inspect } = require("node:util")

const MESSAGE_KEPT = 20_000
const { stringify } = JSON

const { CODER_MARK: mark, CODER_SETTINGS: settingsFile } = process.env
delete process.env.CODER_MARK
const settings = JSON.parse(readFileSync(settingsFile, "utf8"))

const emit = (event) => {
  let bytes = Buffer.from(`\n${mark}${stringify(event)}\n`)
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(writeSync(1, bytes))
    } catch (error) {
      if (error.code !== "EAGAIN") throw error
    }
  }
}

/** An error's message and stack, which some errors hold apart. */
const describe = (error) => {
  if (typeof error === "string") return error
  if (typeof error?.message !== "string") return `Thrown: ${inspect(error)}`
  const stack = String(error.stack ?? "")
  return stack.includes(error.message) && stack !== "" ? stack : `${error.name}: ${error.message}\n${stack}`
}

const kindOf = (message) => (/AssertionError|^Error: expect[(.]/m.test(message) ? "assertion" : "error")

const end = ({ message = "", ...result }) =>
  emit({ type: "end", kind: kindOf(message), ...result, message: message.slice(0, MESSAGE_KEPT) })

module.exports = {
  mark,
  emit,
  end,
  describe,
  directory: settings.directory,
  testsFile: path.join(settings.directory, settings.tests),
  testsName: path.basename(settings.tests),
  solutionFile: path.join(settings.directory, settings.solution),
  /** Whether the file is a script of assertions, with no test framework. */
  bare: settings.bare,
  /** Whether some source has a top-level `await`, or decorators. */
  awaits: settings.awaits,
  decorators: settings.decorators,

  /** The tests that an earlier process has settled. */
  settled: new Set(settings.except)
}
