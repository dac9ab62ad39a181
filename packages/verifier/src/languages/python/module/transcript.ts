/** What one Python process reported, read a line at a time. See assets/python/coder_pytest/report.py. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

const Event = Schema.Union(
  Schema.Struct({ event: Schema.Literal("start"), id: Schema.String }),
  Schema.Struct({
    event: Schema.Literal("end"),
    id: Schema.String,
    /** `empty` is a test whose list of parameters is empty. */
    outcome: Schema.Literal("passed", "failed", "skipped", "empty"),
    /** In a survey: the file defines this test whatever the solution is. */
    unconditional: Schema.optional(Schema.Boolean),
    kind: Schema.optional(Schema.String),
    message: Schema.optional(Schema.String)
  }),
  Schema.Struct({ event: Schema.Literal("plan"), ids: Schema.Array(Schema.String) }),
  Schema.Struct({ event: Schema.Literal("unloaded"), kind: Schema.String, message: Schema.String }),
  Schema.Struct({ event: Schema.Literal("broken", "warning"), message: Schema.String }),
  Schema.Struct({ event: Schema.Literal("begun", "used", "built", "collected", "done") })
)
const decode = Schema.decodeUnknownOption(Schema.parseJson(Event))

export type Result = Extract<typeof Event.Type, { event: "end" }>

const MAX_OTHER_LINES = 300

export class Transcript {
  readonly plan: Array<string> = []
  readonly results = new Map<string, Result>()
  /** The events that carry nothing. */
  readonly marks = new Set<"begun" | "used" | "built" | "collected" | "done">()
  /** The case that had started and not ended. */
  running: string | undefined
  unloaded: { readonly kind: string; readonly message: string } | undefined
  broken: string | undefined
  warning: string | undefined
  /** What is not an event: the traceback of a hang or a crash, or why Python did not start. */
  readonly other: Array<string> = []

  private readonly folder: string

  constructor(folder: string) {
    this.folder = folder
  }

  readonly read = (line: string): void => {
    const event = line.startsWith("{") ? Option.getOrUndefined(decode(line)) : undefined
    if (event === undefined) {
      if (this.other.length < MAX_OTHER_LINES) this.other.push(this.tidy(line.slice(0, 500)))
    } else if (event.event === "start") {
      this.running = event.id
    } else if (event.event === "end") {
      this.running = undefined
      this.results.set(event.id, event.message === undefined ? event : { ...event, message: this.tidy(event.message) })
    } else if (event.event === "plan") {
      this.plan.push(...event.ids)
    } else if (event.event === "unloaded") {
      this.unloaded = { kind: event.kind, message: this.tidy(event.message) }
    } else if ("message" in event) {
      this[event.event] = this.tidy(event.message)
    } else {
      this.marks.add(event.event)
    }
  }

  /** Drops what differs from run to run, and bounds the rest. */
  private tidy(text: string): string {
    const tidied = text
      .replaceAll(`${this.folder}/`, "")
      .replaceAll(`${this.folder}\\`, "")
      .replaceAll(this.folder, ".")
      .replace(/[^\s'"(]*\/pytest-of-[^/\s]+\/pytest-\d+\//g, "")
      .replace(/ at 0x[0-9a-f]{6,}| id='\d{8,}'/gi, "")
    return tidied.length <= 2000 ? tidied : `${tidied.slice(0, 1300)}\n...\n${tidied.slice(-690)}`
  }
}
