/** Sets a project up, as `coder init` does: the least config under which the sandbox gives the user's own results, and hooks. */
import { option } from "@coder/host/Spelling"
import * as Runs from "@coder/referee/Runs"
import * as Check from "@coder/verifier/Check"
import * as Plain from "@coder/verifier/Plain"
import { counts } from "@coder/verifier/Results"
import type { VerifierError } from "@coder/verifier/Verifier"
import { withPython } from "@coder/verifier/WithPython"
import * as Workspace from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import { HOOK_AGENTS } from "./Constants.js"
import * as Errors from "./Errors.js"
import * as Inputs from "./Inputs.js"
import { defaultCommand } from "./internal/defaultCommand.js"
import { type Addition, commandsIn, configEdit } from "./internal/init/config.js"
import { Difference } from "./internal/init/differences.js"
import { present, write } from "./internal/init/edits.js"
import { hookEdits } from "./internal/init/hooks.js"
import { terms, written } from "./internal/init/loans.js"
import { type Checks, least, trial } from "./internal/init/search.js"
import * as Secrets from "./internal/secrets.js"
import type { JobError } from "./JobError.js"
import { Counts, traced } from "./Reports.js"
import { oneOf, Text } from "./Values.js"

/** The shape of the input. */
export const Input = Schema.Struct({
  ...Inputs.repository,
  /** The file to add to. Default: `coder.yaml` in the directory. */
  config: Schema.optional(Text),
  /** The agents whose settings get the hook. */
  hooks: Schema.optionalWith(Schema.Array(oneOf(...HOOK_AGENTS)), { default: () => [] })
})

/** `commands` are added to those of the config. With neither, the project's own files name one. */
export type Input = typeof Input.Encoded

const Added = Schema.Struct({ key: Schema.String, value: Schema.Unknown, means: Schema.String })

/** The shape of the result. */
export const Result = Schema.Struct({
  version: Schema.Literal(1),
  /** Whether the two runs agree. With no run outside the sandbox: true if every test passed in it, and otherwise null. */
  passed: Schema.NullOr(Schema.Boolean),
  /** Whether the checks also ran outside the sandbox. */
  compared: Schema.Boolean,
  commands: Schema.Array(Schema.Array(Schema.String)),
  isolation: Schema.String,
  /** In the sandbox, under the config as it is now. */
  tests: Counts,
  differences: Schema.Array(Difference),
  /** What the config gained. */
  added: Schema.Array(Added),
  /** The files that changed. */
  written: Schema.Array(Schema.String),
  warnings: Schema.Array(Schema.String)
})

/** What `coder init --json` prints. */
export type Result = typeof Result.Type

/** Puts a question to the user. `statement` says what a yes allows. */
export type Consent = (statement: string) => Effect.Effect<boolean>

const quoted = (commands: ReadonlyArray<Inputs.Argv>) => commands.map((argv) => `\`${Check.display(argv)}\``).join(", ")

const noChecks = (likely: string): JobError =>
  Errors.config(`the project's files name no one test command.${likely} Name the checks: coder init "pytest -q".`)

const sameCommand = Arr.getEquivalence<string>((a, b) => a === b)

/** Nothing is set up around a command that cannot work. */
const refuseBroken = (results: ReadonlyArray<Check.Result>): Effect.Effect<void, JobError> =>
  Effect.forEach(results, ({ argv, broken, timedOut }) => {
    if (timedOut) return Errors.config(`${quoted([argv])} timed out. If it is only slow, raise ${option("timeout")}.`)
    return broken === null ? Effect.void : Errors.config(`${quoted([argv])} cannot work: ${broken}`)
  })

const caveats = (results: ReadonlyArray<Check.Result>) => Runs.caveats(results).map((caveat) => `${caveat}.`)

type Job = Pick<Checks, "commands" | "timeout"> & { readonly directory: string; readonly folder: string }

const compared = (before: Workspace.Snapshot, { directory, folder, commands, timeout }: Job, consent: Consent) =>
  Effect.gen(function* () {
    const plain = yield* Effect.forEach(commands, (argv) => Plain.run(before, argv, { timeout }))
    yield* refuseBroken(plain)
    yield* Effect.logInfo("Running the checks in the sandbox.")
    // That run may have built or fetched something, as the user's own would have.
    const checks = { snapshot: yield* Workspace.snapshot(directory), commands, timeout, plain }
    const { best, wants } = yield* least(checks)
    const loans = yield* Effect.filter(best.loans, (loan) => {
      const { key, means } = terms(loan, folder)
      return consent(`For the same results as yours, ${key} would ${means}.`)
    })
    const { run, differences } = loans.length === best.loans.length ? best : yield* trial(checks, loans)
    const red = plain.filter(({ exitCode }) => exitCode !== 0).map(({ argv }) => argv)
    const wanted = wants.map(({ kind, name }) => `${kind} ${name}`).join(", ")
    const warnings = [
      ...caveats(plain),
      ...(red.length > 0
        ? [`Outside the sandbox ${quoted(red)} failed, so what the failing tests need is not known.`]
        : []),
      ...(differences.length > 0 && wanted !== "" ? [`In the sandbox the tests were seen to want: ${wanted}.`] : [])
    ]
    return { passed: differences.length === 0, run, differences, loans, warnings }
  })

const confinedOnly = (snapshot: Workspace.Snapshot, { commands, timeout }: Job) =>
  Effect.gen(function* () {
    const run = yield* Runs.run(snapshot, { commands, timeout })
    yield* refuseBroken(run.results)
    const tests = Runs.testsOf(run.results)
    const isClean =
      run.results.every(({ exitCode }) => exitCode === 0) && tests.every(({ status }) => status === "passed")
    return { passed: isClean || null, run, differences: [], loans: [], warnings: caveats(run.results) }
  })

/** A hook runs the checks on several versions of the project. */
const hookSeconds = (millis = 0): number => Math.max(600, Math.ceil(millis / 6000) * 60)

/**
 * Runs the checks in the sandbox and, with consent, outside it, and adds to the config what makes the two agree. Each
 * addition but the commands needs consent too. Provide the `Sandbox` and `World` that the config already asks for.
 *
 * @example Init.run({ directory: ".", hooks: ["claude"] }, () => Effect.succeed(true))
 */
export const run = (input: Input, consent: Consent): Effect.Effect<Result, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { directory, python, hooks, ...given } = yield* Inputs.read(Input, input)
    const snapshot = yield* Workspace.snapshot(directory)
    const usual = Path.resolve(directory, "coder.yaml")
    const config = Path.resolve(given.config ?? usual)
    const command = Check.display(["coder", "verify", "--hook", ...(config === usual ? [] : ["--config", config])])
    const hooked = (seconds: number) => hookEdits(Path.resolve(directory), hooks, { command, seconds })
    // A settings file that cannot be edited is refused before anything runs.
    yield* hooked(hookSeconds())

    const text = yield* present("config", config)
    const held = yield* commandsIn(config, text)
    const named = yield* Inputs.argvs(given.commands)
    const chosen = held.length + named.length > 0 ? named : [yield* defaultCommand(snapshot, noChecks)]
    const all = Arr.dedupeWith([...held, ...chosen.map((argv) => withPython(argv, python))], sameCommand)
    const job = { directory, folder: Path.dirname(config), commands: all, timeout: Duration.seconds(given.timeout) }

    const setUp = Effect.gen(function* () {
      const mayCompare = yield* consent(
        `To learn what the sandbox withholds, coder would run ${quoted(all)} outside it, as you would: in ` +
          `${snapshot.directory}, with your variables, your network and any database that the tests use.`
      )
      const found = yield* mayCompare ? compared(snapshot, job, consent) : confinedOnly(snapshot, job)
      const added: ReadonlyArray<Addition & typeof Added.Type> = [
        ...all
          .filter((argv) => !Arr.containsWith(sameCommand)(held, argv))
          .map((argv) => ({
            key: "verify.commands" as const,
            value: written(argv),
            means: `check with ${quoted([argv])}`
          })),
        ...found.loans.map((loan) => terms(loan, job.folder))
      ]
      // What was consented to is this text and these additions.
      if ((yield* present("config", config)) !== text)
        return yield* Errors.config(`${config} changed while the checks ran, so nothing was written. Run this again.`)
      const { edits, notes } = yield* hooked(hookSeconds(found.run.millis))
      const { results } = found.run
      return {
        version: 1,
        passed: found.passed,
        compared: mayCompare,
        commands: all,
        isolation: results[0]?.isolation ?? "",
        tests: counts(Runs.testsOf(results)),
        differences: found.differences,
        added,
        written: yield* write([yield* configEdit(config, text, added), ...edits]),
        warnings: [...found.warnings, ...notes]
      } satisfies Result
    })
    return yield* Secrets.masked(yield* Secrets.inRepository(snapshot))(setUp)
  }).pipe(Effect.scoped, traced("coder.init"))
