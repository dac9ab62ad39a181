/** Reads `cargo test --message-format=json` together with the JSON events of Rust's test harness. */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import * as path from "node:path"
import { excerpt, extend } from "../../internal/reports/excerpt.js"
import { distinct, type ReportStream, type TestResult, UNFINISHED } from "../../internal/reports/result.js"

/** Arguments for the test harness, after `--`. */
export const harnessArguments: ReadonlyArray<string> = ["-Zunstable-options", "--format=json"]

/**
 * The harness gives JSON on a stable toolchain when this variable is set. Its value names a crate that does not exist,
 * so that the compiler still refuses unstable features.
 */
export const harnessEnvironment: Readonly<Record<string, string>> = { RUSTC_BOOTSTRAP: "coder_json_report" }

const Target = Schema.Struct({ name: Schema.String, src_path: Schema.String })

const Diagnostic = Schema.Struct({
  level: Schema.String,
  rendered: Schema.NullOr(Schema.String)
})

const Event = Schema.Union(
  Schema.Struct({ reason: Schema.Literal("compiler-message"), target: Target, message: Diagnostic }),
  Schema.Struct({ reason: Schema.Literal("compiler-artifact"), target: Target, executable: Schema.String }),
  Schema.Struct({ type: Schema.Literal("suite"), event: Schema.String }),
  Schema.Struct({
    type: Schema.Literal("test"),
    event: Schema.String,
    name: Schema.String,
    stdout: Schema.optional(Schema.String),
    message: Schema.optional(Schema.String)
  })
)

const decode = fromJson(Event)

/** Output that a test left without a newline comes before the event, on its line. */
const eventIn = (text: string) => {
  const start = text.startsWith('{"reason"') ? 0 : text.indexOf('{ "type": ')
  return start < 0 ? undefined : decode(text.slice(start))
}

/** The harness's output for a long-winded test is cut by the sandbox, and then is no longer JSON. */
const CUT_FAILURE = /^\{ "type": "test", "name": "([^"]+)", "event": "failed"/

const HEADING = /^\s+(?:Running .*\((.+)\)|Doc-tests \S+)$/
const STATUSES: Readonly<Record<string, TestResult["status"]>> = { ok: "passed", ignored: "skipped", failed: "failed" }

interface Test {
  readonly suite: number
  readonly name: string
  status: TestResult["status"] | "running"
  message: string
}

const tidy = (text: string) =>
  excerpt(text.replace(/^note: run with `RUST_BACKTRACE.*\n?/gm, "").replace(/^(thread '.*') \(\d+\)/gm, "$1"))

/** A {@link ReportStream} that also knows what was built. */
export interface CargoReport extends ReportStream {
  readonly executables: () => ReadonlyArray<string>
}

/**
 * Ids are `tests/api.rs::module::name`, or `module::name` when a test program is run without cargo. A target that does
 * not compile is one `load-error`, named after its root file.
 */
export const cargoReport = (root: string): CargoReport => {
  const relative = (file: string) => path.relative(root, file).replaceAll(path.sep, "/")
  const built = new Map<string, string>()
  const errors = new Map<string, Set<string>>()
  // Cargo names each program on stderr and the program reports on stdout, so the two are paired by their order.
  const headings: Array<string> = []
  const tests: Array<Test> = []
  const open = new Map<string, Test>()
  let suite = -1

  const record = (name: string, event: string, message: string): boolean => {
    const status = event === "started" ? "running" : STATUSES[event]
    if (status === undefined) return false
    let test = open.get(name)
    if (test === undefined) {
      test = { suite, name, status, message: "" }
      tests.push(test)
    }
    test.status = status
    // What was not captured has been gathered while the test ran.
    test.message = tidy(message || test.message)
    if (status === "running") open.set(name, test)
    else open.delete(name)
    return true
  }

  const plainLine = (text: string, stream: "stdout" | "stderr"): boolean => {
    const cut = CUT_FAILURE.exec(text)?.[1]
    if (cut !== undefined) return record(cut, "failed", "It failed, and printed too much for its message to be kept.")
    const heading = stream === "stderr" ? HEADING.exec(text) : null
    if (heading) headings.push(path.basename(heading[1] ?? "doc-tests"))
    else for (const test of open.values()) test.message = extend(test.message, `${text}\n`)
    return false
  }

  const line = (text: string, stream: "stdout" | "stderr"): boolean => {
    const event = eventIn(text)
    if (event === undefined) return plainLine(text, stream)
    if ("reason" in event) {
      const file = relative(event.target.src_path)
      if (event.reason === "compiler-artifact") built.set(event.executable, file)
      else if (event.message.level === "error") {
        errors.set(file, (errors.get(file) ?? new Set<string>()).add(event.message.rendered ?? ""))
      }
    } else if (event.type === "test") {
      return record(event.name, event.event, `${event.stdout ?? ""}${event.message ?? ""}`)
    } else if (event.event === "started") {
      suite += 1
      open.clear()
    }
    return false
  }

  const resultOf = (test: Test, unfinished = UNFINISHED): TestResult => {
    // A doc test is named with its line number, which any edit above it would change.
    const doc = /^(.+?) - (.*?) ?\(line \d+\)/.exec(test.name)
    const heading = headings[test.suite]
    const file = doc?.[1] ?? [...built].find(([key]) => path.basename(key) === heading)?.[1]
    const prefix = file ?? heading?.replace(/-[0-9a-f]{16}(\.exe)?$/, "")
    const name = doc ? `${doc[2]} (doc)`.trim() : test.name
    const id = prefix === undefined ? name : `${prefix}::${name}`
    if (test.status === "running") return { id, file, status: "failed", message: tidy(test.message) || unfinished }
    return { id, file, status: test.status, message: test.status === "failed" ? test.message : undefined }
  }

  const loadErrors = () =>
    [...errors].map(([file, texts]): TestResult => ({
      id: file,
      file,
      status: "load-error",
      message: excerpt([...texts].join(""))
    }))

  return {
    line,
    results: (unfinished) => [...loadErrors(), ...distinct(tests.map((test) => resultOf(test, unfinished)))],
    running: () => [...open.values()].map((test) => resultOf(test).id),
    executables: () => [...built.keys()]
  }
}
