/** The lines of a record. Kinds and fields may be added within a version: a reader skips what it does not know. */
import * as Schema from "effect/Schema"
import { VerdictReport } from "../../Reports.js"
import { masked, Place, Step, Usage } from "../replay/step.js"

export const VERSION = 1

const Json = Schema.Record({ key: Schema.String, value: Schema.Unknown })

const asked = {
  /** The job's input, so that `--resume` needs no other word. */
  job: Json,
  /** What its caller needs in order to run it in the same way again, such as who the delegates were. */
  setup: Schema.optional(Json),
  masked
}

/** The first line. */
export const Header = Schema.Struct({
  kind: Schema.Literal("run"),
  version: Schema.Int,
  command: Schema.String,
  at: Schema.String,
  directory: Schema.String,
  task: Schema.String,
  /** Hashes of what must be the same for the run to go on: `task`, `tests` and `tree`. */
  hashes: Schema.Record({ key: Schema.String, value: Schema.String }),
  ...asked
})
export type Header = typeof Header.Type

/** A process takes the run up: at first, and at each resume. */
const Start = Schema.Struct({ kind: Schema.Literal("start"), at: Schema.String, owner: Schema.String })

/** The input with which the run went on. The next resume starts from it. */
const Resumed = Schema.Struct({ kind: Schema.Literal("resumed"), ...asked })

const Stop = Schema.Struct({
  kind: Schema.Literal("stop"),
  at: Schema.String,
  status: Schema.String,
  note: Schema.String,
  result: Schema.optional(Json)
})

/** Only what is new since the generation's last reply. */
const Said = Schema.Struct({
  kind: Schema.Literal("said"),
  ...Place.fields,
  messages: Schema.Array(Schema.Struct({ role: Schema.String, content: Schema.String }))
})

/** The status of an attempt whose prompt the budget could not pay for, and which so was never a generation. */
export const EXHAUSTED = "exhausted"

const Judged = Schema.Struct({
  kind: Schema.Literal("judged"),
  search: Schema.String,
  attempt: Schema.Int,
  status: Schema.String,
  usage: Usage,
  verdict: Schema.optional(VerdictReport.pick("tests", "failures")),
  error: Schema.optional(Schema.String)
})

/** What the user answered when shown the drafted tests that have this hash. */
const Reviewed = Schema.Struct({
  kind: Schema.Literal("reviewed"),
  draft: Schema.String,
  masked,
  answer: Schema.Union(
    Schema.Struct({ kind: Schema.Literal("accept") }),
    Schema.Struct({ kind: Schema.Literal("again"), hint: Schema.String }),
    Schema.Struct({
      kind: Schema.Literal("edit"),
      files: Schema.ReadonlyMap({ key: Schema.String, value: Schema.String })
    })
  )
})

/** Lines were left out, to keep within the bound on size. */
const Cut = Schema.Struct({ kind: Schema.Literal("cut") })

export const Line = Schema.Union(Header, Start, Resumed, Stop, Said, Judged, Reviewed, Cut, ...Step.members)
export type Line = typeof Line.Type

/** A record as it was read. */
export interface Stored {
  readonly id: string
  readonly header: Header
  readonly lines: ReadonlyArray<Line>
  /** When it was last written, in milliseconds. */
  readonly written: number
}
