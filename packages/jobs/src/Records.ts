/** Records of `Solve` and `Fix` runs, as `coder runs` and `coder show` read them. A job keeps none unless it is under {@link layer}. */
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Struct from "effect/Struct"
import { type Options, Recording } from "./internal/records/recorder.js"
import * as Runs from "./internal/records/run.js"
import * as Store from "./internal/records/store.js"
import type { JobError } from "./JobError.js"

export { type Options } from "./internal/records/recorder.js"

/**
 * Has each job beneath it keep a record in `coder/runs` under `XDG_STATE_HOME`, which is read from Effect's `Config`.
 *
 * @example Fix.run(input, { model }).pipe(Effect.provide(Records.layer({ resume: earlier.run_id })))
 */
export const layer = (options: Options = {}): Layer.Layer<never> => Layer.succeed(Recording, options)

/** The shape of a run. */
export const Run = Runs.Run

/** What `coder show --json` prints. */
export type Run = typeof Run.Type

/** One entry of `coder runs --json`. */
export type Summary = typeof Runs.Summary.Type

/** One run, by default the last. */
export const read = (id?: string): Effect.Effect<Run, JobError, FileSystem> =>
  Store.find(id).pipe(
    Effect.flatMap((entry) => Store.load(entry, { prompts: true })),
    Effect.map(Runs.runOf)
  )

/** Every run, the last first. A record that cannot be read is left out, with a warning. */
export const list: Effect.Effect<ReadonlyArray<Summary>, JobError, FileSystem> = Store.entries.pipe(
  Effect.flatMap(
    Effect.forEach((entry) =>
      Store.load(entry, { prompts: false }).pipe(
        Effect.map((stored) =>
          Struct.omit(Runs.runOf(stored), "version", "truncated", "attempts", "other_failures", "result")
        ),
        Effect.tapError(({ message }) => Effect.logWarning(message)),
        Effect.option
      )
    )
  ),
  Effect.map(Arr.getSomes)
)
