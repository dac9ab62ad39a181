/** The file beside the results that names the workflows under way, so that the next run of the command can collect them. */
import { EvalError } from "@coder/evals/EvalError"
import { writeText } from "@coder/jobs/Files"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { randomBytes } from "node:crypto"
import { Amounts } from "./amounts.js"

const Entry = Schema.Struct({
  run: Schema.String,
  workflow: Schema.String,
  task: Schema.String,
  /** How many tries of the task the results held when it started. */
  tries: Schema.Number,
  lease: Amounts
})
export type Entry = typeof Entry.Type

export interface Pending {
  /** Tells this run's workflows from those of another run of the same tasks. */
  readonly run: string
  /** What earlier runs of the command left. */
  readonly inherited: ReadonlyArray<Entry>
  /** Comes before the workflow starts, so that none is ever unknown. */
  readonly add: (entry: Omit<Entry, "run">) => Effect.Effect<void, EvalError>
  /** Leaves a workflow out of the file when the scope closes. */
  readonly remove: (workflow: string) => void
}

const lines = (entries: Iterable<Entry>): string => Array.from(entries, (one) => `${JSON.stringify(one)}\n`).join("")

const isStartOfEntry = (line: string): boolean => '{"run":"'.startsWith(line.slice(0, 8))

/** `triesOf` says how many tries of a task the results hold: a workflow is done with once its own is among them. */
export const open = (
  out: string,
  triesOf: (task: string) => number
): Effect.Effect<Pending, EvalError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const path = `${out}.pending`
    const unwritable = ({ message }: Error) =>
      new EvalError({ reason: "write", message: `cannot write ${path}: ${message}` })
    const text = yield* Effect.orElseSucceed(fs.readFileString(path), () => "")
    // What follows the last line end is a write that a kill cut short.
    const whole = text.split("\n").filter((line, at, all) => at < all.length - 1 || !isStartOfEntry(line))
    const stored = yield* Effect.mapError(
      Schema.decode(Schema.Array(Schema.parseJson(Entry)))(whole),
      () => new EvalError({ reason: "usage", message: `${path} is not coder's. Move it, or name another --out.` })
    )
    const run = stored[0]?.run ?? randomBytes(6).toString("hex")
    const live = new Map(stored.filter((one) => triesOf(one.task) <= one.tries).map((one) => [one.workflow, one]))
    const rewrite = Effect.suspend(() =>
      live.size === 0
        ? Effect.mapError(fs.remove(path, { force: true }), unwritable)
        : Effect.mapError(writeText(path, lines(live.values())), unwritable)
    )
    yield* Effect.acquireRelease(rewrite, () => Effect.ignore(rewrite))
    return {
      run,
      inherited: [...live.values()],
      add: (given) =>
        Effect.suspend(() => {
          const entry = { run, ...given }
          live.set(entry.workflow, entry)
          return Effect.mapError(fs.writeFileString(path, lines([entry]), { flag: "a" }), unwritable)
        }),
      remove: (workflow) => void live.delete(workflow)
    }
  })
