/** The flags `--resume` and `--no-record`: what the command adds to a record, and how it starts from one. */
import type { JobError } from "@coder/jobs/JobError"
import * as Records from "@coder/jobs/Records"
import * as Resuming from "@coder/jobs/Resuming"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import * as Path from "node:path"
import { type Choice, choose } from "./config/choice.js"
import * as Recorded from "./config/recordedChoice.js"
import * as Settings from "./config/settings.js"
import type { SharedFlags } from "./flags.js"
import { Spent } from "./render/spent.js"

/** What the command decides around a job's input. */
const Setup = Schema.Struct({
  /** The config that was used. One that is `foreign` was found in a project, and so needs trust again. */
  config: Schema.optional(Schema.Struct({ path: Schema.String, foreign: Schema.Boolean })),
  delegates: Recorded.Delegates,
  testTimeout: Schema.Number,
  perTestTimeout: Schema.optional(Schema.Number)
})

export const setupOf = (settings: Settings.Settings, choice: Choice): Effect.Effect<typeof Setup.Type> =>
  Effect.map(Recorded.keep(choice, settings.file), (delegates) => ({
    config: settings.file && Struct.pick(settings.file, "path", "foreign"),
    delegates,
    ...Struct.pick(settings, "testTimeout", "perTestTimeout")
  }))

type Flags = SharedFlags & { readonly resume?: string | undefined; readonly dir?: string | undefined }

/** Where a command starts from: the config, or the run that it resumes. */
export interface Start {
  readonly settings: Settings.Settings
  readonly earlier: Resuming.Earlier | undefined
  readonly choice: Effect.Effect<Choice, JobError, FileSystem>
}

export const start = (command: string, flags: Flags): Effect.Effect<Start, JobError, FileSystem> =>
  Effect.gen(function* () {
    if (flags.resume === undefined) {
      const settings = yield* Settings.load(flags)
      return { settings, earlier: undefined, choice: choose(flags, settings.file) }
    }
    const earlier = yield* Resuming.recall(flags.resume, command)
    const setup = Option.getOrUndefined(Schema.decodeUnknownOption(Setup)(earlier.setup))
    const { config } = setup ?? {}
    const folder = config?.foreign === true ? Path.dirname(config.path) : earlier.job["directory"]
    const loaded = yield* Settings.load({
      ...(config?.foreign === false && { config: config.path }),
      ...(typeof folder === "string" && { dir: folder }),
      ...flags
    })
    const settings = {
      ...loaded,
      testTimeout: flags.testTimeout ?? setup?.testTimeout ?? loaded.testTimeout,
      perTestTimeout: flags.perTestTimeout ?? (setup ?? loaded).perTestTimeout
    }
    return { settings, earlier, choice: Recorded.again(earlier.id, setup?.delegates, flags, settings.file) }
  })

type Some<Input> = { readonly [Key in keyof Input]?: Input[Key] | undefined }

/** A job's input: what the flags give, over the recorded run or else over what the config says. */
export const inputOf = <A, I>(
  schema: Schema.Schema<A, I>,
  { earlier, settings }: Start,
  layers: { readonly flags: SharedFlags; readonly given: Some<I>; readonly configured: Some<I> }
): Effect.Effect<A, JobError> => {
  const { flags, configured } = layers
  const { strategy, budget, maxTokens, maxCostUsd, maxSeconds, k, treeDepth, fusionK, concurrency } = flags
  const search = { strategy, budget, maxTokens, maxCostUsd, maxSeconds, k, treeDepth, fusionK, concurrency }
  const given = { ...layers.given, search, strict: flags.strict, python: flags.python }
  const job = { ...configured, search: settings.search, strict: settings.strict }
  return Resuming.inputOf(schema, earlier ?? { id: "", job, setup: undefined, lost: [] }, given)
}

/** Has the job inside keep a record, or go on from one. */
export const recording =
  (
    flags: { readonly record: boolean; readonly resume?: string | undefined },
    settings: Settings.Settings,
    choice: Choice
  ) =>
  <A, E, R>(job: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.gen(function* () {
      if (!flags.record) return yield* job
      const spent = yield* Spent
      const onStart = (id: string) => Effect.sync(() => void (spent.runId = id))
      const setup = yield* setupOf(settings, choice)
      return yield* Effect.provide(job, Records.layer({ resume: flags.resume, setup, onStart }))
    })
