/** The settings of one run as plain data: flags over the config file over the defaults. */
import * as Sandbox from "@coder/host/Sandbox"
import { configError } from "@coder/host/VerifierError"
import * as Errors from "@coder/jobs/Errors"
import { argvs } from "@coder/jobs/Inputs"
import { JobError } from "@coder/jobs/JobError"
import * as Search from "@coder/jobs/Search"
import { seconds } from "@coder/jobs/Values"
import type { Commit } from "@coder/verifier/Commits"
import * as Timeout from "@coder/verifier/Timeout"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as World from "@coder/verifier/World"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { SharedFlags } from "../flags.js"
import { plain } from "../render/style.js"
import { confirm, type Terminal, terminal } from "../terminal.js"
import { type ConfigFile, find, forGenerating, resolvePath } from "./file.js"
import * as Trust from "./trust.js"

export interface Settings {
  readonly file: ConfigFile | undefined
  readonly search: Search.Settings
  readonly testTimeout: number
  readonly perTestTimeout: number | undefined
  readonly strict: boolean
  readonly solutionName: string | undefined
  readonly python: string | undefined
  /** Seconds for each command of a repository. */
  readonly verifyTimeout: number | undefined
  readonly sandbox: Sandbox.Options
  /** `-` if the task came on stdin, so that answers cannot. */
  readonly taskFile?: string | undefined
}

const sandboxOptions = (file: ConfigFile | undefined): Sandbox.Options => {
  if (file?.config.sandbox === undefined) return {}
  const { writable, readable, memory_mb, max_processes, max_file_mb, max_output_kb, ...same } = file.config.sandbox
  return {
    ...same,
    writable: writable?.map((path) => resolvePath(file, path)),
    readable: readable?.map((path) => resolvePath(file, path)),
    memoryMb: memory_mb,
    maxProcesses: max_processes,
    maxFileMb: max_file_mb,
    maxOutputKb: max_output_kb
  }
}

/** Merges flags with a config that is absent or already trusted. */
export const merge = (flags: SharedFlags & Pick<Settings, "taskFile">, file: ConfigFile | undefined): Settings => {
  const { verify = {} } = file?.config ?? {}
  const { coder = {} } = forGenerating(file)?.config ?? {}
  return {
    file,
    search: Schema.decodeSync(Search.Settings)({
      strategy: flags.strategy ?? coder.strategy,
      budget: flags.budget ?? coder.budget,
      maxTokens: flags.maxTokens ?? coder.max_tokens,
      maxCostUsd: flags.maxCostUsd ?? coder.max_cost_usd,
      maxSeconds: flags.maxSeconds ?? coder.max_seconds,
      k: flags.k ?? coder.k,
      treeDepth: flags.treeDepth ?? coder.tree_depth,
      fusionK: flags.fusionK ?? coder.fusion_k,
      concurrency: flags.concurrency ?? coder.concurrency
    }),
    testTimeout: flags.testTimeout ?? coder.test_timeout ?? 60,
    perTestTimeout: flags.perTestTimeout ?? coder.per_test_timeout,
    strict: flags.strict ?? coder.strict ?? false,
    solutionName: coder.solution_name,
    python: flags.python,
    verifyTimeout: flags.testTimeout ?? verify.timeout,
    sandbox: sandboxOptions(file),
    taskFile: flags.taskFile
  }
}

/** Finds the config, from `dir` first if the command has one, and asks for trust if it loosens the sandbox. */
export const load = (
  flags: SharedFlags & { readonly dir?: string | undefined },
  commit?: Commit
): Effect.Effect<Settings, JobError, FileSystem> =>
  Effect.gen(function* () {
    const file = yield* find(flags, commit)
    if (file !== undefined) yield* Trust.ensure(file, Trust.sandboxRisks(file))
    return merge(flags, file)
  })

/** The commands that were given, else the configured ones, as argv lists. There may be none. */
export const commands = (
  settings: Settings,
  given: ReadonlyArray<string> = []
): Effect.Effect<ReadonlyArray<ReadonlyArray<string>>, JobError> =>
  argvs(given.length > 0 ? given : (settings.file?.config.verify?.commands ?? [])).pipe(
    Effect.tap((lists) => {
      const stray = lists.map(([program = ""]) => program).find((program) => program.startsWith("-"))
      const cure = 'Put each whole command in quotes, as in "pytest -q".'
      return stray === undefined ? Effect.void : Errors.usage(`${stray} is not a command. ${cure}`)
    }),
    Effect.mapError(({ message }) =>
      given.length > 0 ? Errors.usage(message) : Errors.config(`${settings.file?.path}: verify.commands: ${message}`)
    )
  )

const worldOf = (file: ConfigFile | undefined): Effect.Effect<World.Options, VerifierError> =>
  Effect.gen(function* () {
    const { setup, services = [], reset } = file?.config.verify ?? {}
    const refuse = (key: string, why: string) => configError(`${file?.path}: verify.${key}: ${why}`)
    const split = (key: string, given: Parameters<typeof argvs>[0]) =>
      Effect.mapError(argvs(given), ({ message }) => refuse(key, message))
    const ports = [...services.map(({ port }) => port), ...new Set(file?.config.sandbox?.ports)]
    const twice = ports.find((port, index) => ports.indexOf(port) < index)
    if (twice !== undefined) return yield* refuse("services", `port ${twice} is given twice, here or in sandbox.ports.`)
    const commands = yield* split(
      "services",
      services.map(({ command }) => command)
    )
    return {
      setup: setup && (yield* split("setup", setup)),
      services: Arr.zipWith(services, commands, ({ port }, command) => ({ command, port })),
      reset: reset && (yield* split("reset", reset))
    }
  })

const askOn = (user: Terminal) => (danger: string) =>
  confirm(user, `${plain(danger)}\nRun it anyway, now and from now on?`)

type Services = Layer.Layer<Sandbox.Sandbox | Timeout.Timeout | World.World, VerifierError>

/** The sandbox, world and time limits that the settings ask for. The level is settled when a job first needs it. */
export const lazyLayer = (settings: Settings): Services =>
  Layer.suspend(() => {
    const ask = Option.getOrUndefined(Option.map(terminal(settings.taskFile), askOn))
    return Sandbox.layer({ ...settings.sandbox, ask })
  }).pipe(
    Layer.merge(Layer.effect(World.World, worldOf(settings.file))),
    Layer.merge(Timeout.layer({ verify: seconds(settings.testTimeout), test: seconds(settings.perTestTimeout) }))
  )

/**
 * The same, with the level settled at once, so a machine with no sandbox is asked about, or refused, before any job starts.
 * Provide it once around all of a command's jobs.
 */
export const layer = (settings: Settings): Services =>
  Layer.tap(lazyLayer(settings), (services) => Context.get(services, Sandbox.Sandbox).isolation)
