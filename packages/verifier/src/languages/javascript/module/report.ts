/** Reads the events that `assets/node/events.cjs` writes from inside the test process. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { errorExcerpt, extend } from "../../../internal/reports/excerpt.js"
import type { Report, Result } from "../../../internal/testing/runner.js"

export const SEPARATOR = " > "

const Event = Schema.Union(
  Schema.Struct({ type: Schema.Literal("ready", "done") }),
  Schema.Struct({ type: Schema.Literal("start", "leave"), id: Schema.String }),
  Schema.Struct({
    type: Schema.Literal("end"),
    id: Schema.String,
    /** Set where one test may be reported twice. */
    key: Schema.optional(Schema.String),
    status: Schema.Literal("passed", "failed", "skipped", "load-error"),
    kind: Schema.optional(Schema.String),
    message: Schema.optional(Schema.String)
  })
)

const decode = Schema.decodeUnknownOption(Schema.parseJson(Event))

export const runReport = (mark: string): Report => {
  const results = new Map<string | number, Result>()
  const seen = new Set<string>()
  const open: Array<string> = []
  let remarks = ""

  const line = (text: string): boolean => {
    const event = Option.getOrUndefined(text.startsWith(mark) ? decode(text.slice(mark.length)) : Option.none())
    if (event === undefined) {
      if (text !== "") remarks = extend(remarks, `${text}\n`)
      return false
    }
    seen.add(event.type)
    if (event.type === "start") open.push(event.id)
    else if ("id" in event && open.includes(event.id)) open.splice(open.indexOf(event.id), 1)
    if (event.type === "end") {
      const { id, status, kind, message = "" } = event
      const key = event.key ?? results.size
      if (results.get(key)?.status !== "failed") results.set(key, { id, status, kind, message: errorExcerpt(message) })
    }
    return true
  }

  const running = () => open.filter((id) => !open.some((other) => other.startsWith(id + SEPARATOR)))
  return {
    line,
    running,
    results: () => [...results.values(), ...running().map((id): Result => ({ id, status: "failed" }))],
    ready: () => seen.has("ready"),
    complete: () => seen.has("done"),
    remarks: () => errorExcerpt(remarks)
  }
}
