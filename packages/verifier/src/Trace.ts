/** Reads which lines some tests ran. The command could write anything there, which at worst misleads a context pack. */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Executed, TestResult } from "./internal/reports/result.js"
import { eachLine } from "./internal/testing/command/collect.js"
import type { Variables } from "./languages/commands.js"
import { projects } from "./Runners.js"

const MAX_ROWS = 100_000

const Row = Schema.Struct({
  file: Schema.String,
  failed: Schema.Boolean,
  depth: Schema.NonNegativeInt,
  lines: Schema.Array(Schema.Int)
})

const decodeRow = fromJson(Row)

type Tests = ReadonlyArray<Pick<TestResult, "id" | "file">>

/** What to add to `env` so that these tests leave a trace in `reports`. */
export const tracing = (tests: Tests, reports: string, env: Variables): Variables =>
  Object.fromEntries(projects.flatMap(({ commands }) => Object.entries(commands.tracing?.(tests, reports, env) ?? {})))

/** Whether any of these tests is in a language that can be traced. */
export const canTrace = (tests: Tests): boolean => Object.keys(tracing(tests, "", {})).length > 0

/** The rows of the `*.trace` files in `reports`, one a line, of a command that ran in `seenAt`. */
export const readTraces = (reports: string, seenAt: string): ReadonlyArray<Executed> => {
  const rows: Array<Executed> = []
  const take = (line: string): void => {
    const row = rows.length < MAX_ROWS ? decodeRow(line) : undefined
    if (row !== undefined) rows.push({ ...row, file: Path.relative(seenAt, row.file) })
  }
  for (const name of Fs.readdirSync(reports).sort())
    if (name.endsWith(".trace")) eachLine(Path.join(reports, name), take)
  return rows
}
