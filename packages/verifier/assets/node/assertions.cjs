// What the tests call once `module/assertions.ts` has marked them: it notes which assertions ran, and which failed.
const events = require("./events.cjs")

const noted = new Set()

const note = (name, place) => {
  if (noted.has(name + place)) return
  noted.add(name + place)
  events.emit({ type: "note", name, value: String(place) })
}

/** A library that calls the assertion, such as `waitFor`, may well mean to catch it. */
const failed = (place) => {
  const stack = String(new Error().stack)
  const byLibrary = /node_modules[\\/](?!coder-harness)/.test(stack)
  if (stack.includes(events.solutionFile) || !byLibrary) note("failed", place)
}

exports.install = (global) =>
  Object.defineProperty(global, "__coder", { value: Object.freeze({ ran: (place) => note("ran", place), failed }) })
