/** Reads what `assets/node/checks/nextest.cjs` leaves. */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import { readJunit } from "../../internal/reports/junit.js"
import type { Reader } from "../commands.js"

const decodeFiles = fromJson(Schema.Record({ key: Schema.String, value: Schema.String }))

/** Ids are those of `cargo test`, such as `tests/api.rs::module::name`. An ignored test is not reported. */
export const readNextest: Reader = ({ text, seenAt }) => {
  const roots = new Map(Object.entries(decodeFiles(text("files")) ?? {}))
  const fileOf = (program: string) => {
    const root = roots.get(program)
    return root && Path.relative(seenAt, root).replaceAll(Path.sep, "/")
  }
  const tests = readJunit(text(), ({ suites: [program = ""], name }) => `${fileOf(program) ?? program}::${name}`)
  if (tests === null) return undefined
  const files = new Set([...roots.keys()].map(fileOf))
  const located = tests.map((test) => {
    const [start] = test.id.split("::")
    return { ...test, file: files.has(start) ? start : undefined }
  })
  return { tests: located, failsWhenEmpty: true }
}
