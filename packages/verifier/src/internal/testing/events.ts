/** What all of coder's own reporters write from inside a test process: a line of JSON for each event. */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import { isRed, type Result } from "../../Results.js"
import { excerpt, extend } from "../reports/excerpt.js"
import type { Report } from "./runner.js"

const Text = Schema.optional(Schema.String)

export const Event = Schema.Union(
  /** `leave` is for a test that gives no result now: a group, or an attempt that will be repeated. */
  Schema.Struct({ type: Schema.Literal("start", "leave"), id: Schema.String, file: Text }),
  Schema.Struct({
    type: Schema.Literal("end"),
    id: Schema.String,
    file: Text,
    /** Set where one test may be reported twice. The later result replaces the earlier, unless that was red. */
    key: Text,
    status: Schema.Literal("passed", "failed", "skipped", "load-error"),
    kind: Text,
    message: Text
  }),
  /** `ready`: the runner has started, and the tests are about to load. `done`: it got past the last test. */
  Schema.Struct({ type: Schema.Literal("ready", "done") }),
  /** Tests that are going to run. Several plans add up. */
  Schema.Struct({ type: Schema.Literal("plan"), ids: Schema.Array(Schema.String), file: Text }),
  /** A fact that only this runner's own reader knows how to use. */
  Schema.Struct({ type: Schema.Literal("note"), name: Schema.String, value: Text })
)
export type Event = typeof Event.Type

const decode = fromJson(Event)

export interface EventReport extends Report {
  readonly line: (text: string) => boolean
  /** The planned tests that have neither started nor ended. */
  readonly waiting: () => ReadonlyArray<Pick<Result, "id" | "file">>
  /** The id of every planned test, in order. */
  readonly planned: () => ReadonlyArray<string>
  /** The values of the notes of one name, in order. A note without a value gives an empty string. */
  readonly notes: (name: string) => ReadonlyArray<string>
}

interface Options {
  /** What stands before each event, where the tests can print to the same stream. */
  readonly mark?: string | undefined
  /** What joins the id of a test to that of its subtest, where tests nest. */
  readonly separator?: string | undefined
  /** Cleans and bounds each message. Default: {@link excerpt}. */
  readonly tidy?: ((text: string) => string) | undefined
}

/** Reads one process's events. A test that started and did not end is a failed result with no message. */
export const eventReport = ({ mark = "", separator, tidy = excerpt }: Options = {}): EventReport => {
  const results = new Map<string | number, Result>()
  const plan = new Map<string, string | undefined>()
  const reached = new Set<string>()
  const milestones = new Set<"ready" | "done">()
  const open: Array<Pick<Result, "id" | "file">> = []
  const notes: Array<Extract<Event, { type: "note" }>> = []
  let remarks = ""

  const close = (id: string): void => {
    const index = open.findIndex((test) => test.id === id)
    if (index >= 0) open.splice(index, 1)
  }

  const take = (event: Event): void => {
    if ("id" in event) reached.add(event.id)
    switch (event.type) {
      case "start":
        return void open.push({ id: event.id, file: event.file })
      case "leave":
        return close(event.id)
      case "end": {
        const { id, file, status, kind, message, key = results.size } = event
        const earlier = results.get(key)
        if (!earlier || !isRed(earlier)) results.set(key, { id, file, status, kind, message: message && tidy(message) })
        return close(id)
      }
      case "plan":
        return event.ids.forEach((id) => plan.set(id, event.file))
      case "note":
        return void notes.push(event)
      case "ready":
      case "done":
        return void milestones.add(event.type)
    }
  }

  const line = (text: string): boolean => {
    const event = text.startsWith(`${mark}{`) ? decode(text.slice(mark.length)) : undefined
    if (event !== undefined) take(event)
    else if (text !== "") remarks = extend(remarks, `${text}\n`)
    return event !== undefined
  }

  const innermost = () =>
    open.filter(({ id }) => separator === undefined || !open.some((other) => other.id.startsWith(id + separator)))
  return {
    line,
    running: () => innermost().map(({ id }) => id),
    results: () => [...results.values(), ...innermost().map((test): Result => ({ ...test, status: "failed" }))],
    waiting: () => [...plan].flatMap(([id, file]) => (reached.has(id) ? [] : [{ id, file }])),
    planned: () => [...plan.keys()],
    notes: (name) => notes.flatMap((note) => (note.name === name ? [note.value ?? ""] : [])),
    ready: () => milestones.has("ready"),
    complete: () => milestones.has("done"),
    remarks: () => tidy(remarks)
  }
}
