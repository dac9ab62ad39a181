/** The projects, what is recorded of each at each level, and how that reads. */
import * as Schema from "effect/Schema"
import { Difference } from "../../packages/jobs/src/internal/init/differences.js"

export const LEVELS = ["namespaces", "landlock"] as const
export type Level = (typeof LEVELS)[number]

export const Projects = Schema.Array(
  Schema.Struct({
    name: Schema.String,
    language: Schema.String,
    directory: Schema.String,
    commands: Schema.Array(Schema.String),
    /** Variables that the project's user has set. */
    env: Schema.optional(Schema.Record({ key: Schema.String, value: Schema.String }))
  })
)
export type Project = (typeof Projects.Type)[number]

const Exit = Schema.NullOr(Schema.Number)

const Comparison = Schema.Struct({
  /** Of `coder verify`. */
  exit: Exit,
  differences: Schema.Array(Schema.Struct({ ...Difference.fields, told: Schema.Literal("named", "refused", "silent") }))
})
export type Comparison = typeof Comparison.Type

export const Row = Schema.Struct({
  name: Schema.String,
  language: Schema.String,
  level: Schema.Literal(...LEVELS),
  /** How many tests the plain commands report. With none, only exit codes are compared. */
  tests: Schema.Number,
  /** Absent where the plain commands are red. */
  coder: Schema.optional(
    Schema.Struct({
      bare: Comparison,
      init: Schema.Struct({ exit: Exit, ms: Schema.Number, config: Schema.String, output: Schema.String }),
      configured: Comparison
    })
  ),
  /** Whether `git status` says what it said before. */
  isUnchanged: Schema.Boolean
})
export type Row = typeof Row.Type

/** A doubt of `coder verify` about a green project counts against it too. */
const agrees = ({ exit, differences }: Comparison): boolean => exit === 0 && differences.length === 0

const silent = ({ differences }: Comparison): number => differences.filter(({ told }) => told === "silent").length

const words = (one: Comparison): string =>
  agrees(one) ? "same" : `${one.differences.length} differ (${silent(one)} silent), exit ${one.exit}`

export const line = ({ name, level, tests, coder, isUnchanged }: Row): string =>
  [
    `${name.padEnd(20)} ${level.padEnd(10)} ${String(tests).padStart(5)} tests`,
    coder === undefined
      ? "unusable: the plain commands are red"
      : `no config: ${words(coder.bare)}; after init (exit ${coder.init.exit}): ${words(coder.configured)}`,
    ...(isUnchanged ? [] : ["THE PROJECT CHANGED"])
  ].join("  ")

export const summary = (level: Level, rows: ReadonlyArray<Row>): string => {
  const here = rows.filter((row) => row.level === level)
  const usable = here.flatMap(({ coder }) => coder ?? [])
  const figure = (all: ReadonlyArray<Comparison>) =>
    `${all.filter(agrees).length} of ${all.length} agree, and ${all.filter(silent).length} differ in silence`
  return [
    `${level}: ${usable.length} projects, and ${here.length - usable.length} unusable`,
    `  no config:  ${figure(usable.map(({ bare }) => bare))}`,
    `  after init: ${figure(usable.map(({ configured }) => configured))}`
  ].join("\n")
}
