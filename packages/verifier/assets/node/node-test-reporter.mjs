// A reporter for node:test that writes an event (see `testing/events.ts`) for each test, suite or file that ended.
import { resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { inspect } from "node:util"

const STDERR_KEPT = 4000

const describe = (error) => {
  const cause = error?.code === "ERR_TEST_FAILURE" ? (error.cause ?? error.message) : error
  if (typeof cause === "string") return cause
  if (typeof cause?.stack !== "string") return inspect(cause)
  // A custom assertion message replaces the values.
  const values =
    cause.generatedMessage === false && cause.operator !== "fail"
      ? `\nactual: ${inspect(cause.actual)}\nexpected: ${inspect(cause.expected)}`
      : ""
  return cause.stack + values
}

const marked = (flag) => flag !== undefined && flag !== false

/** Turns the runner's events into records that name each test by its whole path. */
export async function* records(events) {
  const open = []
  const stderr = new Map()
  for await (const { type, data } of events) {
    if (type === "test:stderr") {
      stderr.set(data.file, ((stderr.get(data.file) ?? "") + data.message).slice(-STDERR_KEPT))
    } else if (type === "test:start") {
      open.length = data.nesting
      if (data.nesting > 0 && open[data.nesting - 1]) open[data.nesting - 1].parent = true
      open.push({ name: data.name, file: data.file, parent: false })
    } else if (type === "test:pass" || type === "test:fail") {
      const error = data.details?.error
      const own = open[data.nesting]?.name === data.name ? open[data.nesting] : undefined
      const ancestors = open.slice(0, data.nesting)
      const skipped = marked(data.todo) || (marked(data.skip) && type === "test:pass")
      yield {
        file: ancestors[0]?.file ?? data.file,
        path: [...ancestors.map((test) => test?.name ?? ""), data.name],
        status: skipped ? "skipped" : type === "test:pass" ? "passed" : "failed",
        group: data.details?.type === "suite" || own?.parent === true,
        inherited: error?.failureType === "subtestsFailed",
        message: error && describe(error),
        // The runner reports a file whose process failed as one test, with its exit code.
        stderr: error && "exitCode" in error ? (stderr.get(data.file) ?? stderr.get(data.name) ?? "") : undefined
      }
    }
  }
}

/** An id names a test within its file, and is empty for the file itself. */
export default async function* reporter(events) {
  for await (const { file: location = "", path, status, group, inherited, message, stderr } of records(events)) {
    if (inherited || (group && status !== "failed")) continue
    const file = location.startsWith("file:") ? fileURLToPath(location) : resolve(location)
    const isFile = path.length === 1 && resolve(path[0]) === file
    const event = { type: "end", id: isFile ? "" : path.join(" > "), file, status }
    const failure = { status: isFile && stderr !== undefined ? "load-error" : status, message: stderr || message || "" }
    yield `${JSON.stringify({ ...event, ...(status === "failed" && failure) })}\n`
  }
}
