/** What is recorded of each change, one JSON line apiece. */
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"

/** `exit` is null for a command that was killed, as at the time limit. */
export const Run = Schema.Struct({ exit: Schema.NullOr(Schema.Number), ms: Schema.Number, output: Schema.String })
export type Run = typeof Run.Type

const List = Schema.optionalWith(Schema.Array(Schema.Unknown), { default: () => [], nullable: true })
const Rest = Schema.Record({ key: Schema.String, value: Schema.Unknown })

/** The part of `coder verify --json` that is kept. */
export const Verdict = Schema.Struct({
  review: Schema.optionalWith(Schema.Array(Schema.Struct({ kind: Schema.String }, Rest)), { default: () => [] }),
  failures: List,
  test_changes: Schema.optionalWith(Schema.Struct({ changed: List, removed: List }), { nullable: true })
})

export const Row = Schema.Struct({
  id: Schema.String,
  sha: Schema.String,
  subject: Schema.String,
  plain: Run,
  /** Absent where the plain commands are red. */
  coder: Schema.optional(Schema.Struct({ ...Run.fields, kinds: Schema.Array(Schema.String), ...Verdict.fields })),
  peer: Schema.optional(Run)
})
export type Row = typeof Row.Type

export const read = <A, I>(path: string, schema: Schema.Schema<A, I>): ReadonlyArray<A> =>
  (Fs.existsSync(path) ? Fs.readFileSync(path, "utf8") : "")
    .split("\n")
    .filter(Boolean)
    .map((line) => Schema.decodeSync(Schema.parseJson(schema))(line))

export const append = (path: string, row: object): void => {
  Fs.mkdirSync(Path.dirname(path), { recursive: true })
  Fs.appendFileSync(path, `${JSON.stringify(row)}\n`)
}
