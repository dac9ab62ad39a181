/** The tools that do the work, and what a caller may ask of them. */
import type { Delegates } from "@coder/jobs/Delegate"
import * as Errors from "@coder/jobs/Errors"
import { LIMITS } from "@coder/jobs/Files"
import * as Fix from "@coder/jobs/Fix"
import { LanguageName } from "@coder/jobs/Inputs"
import type { JobError } from "@coder/jobs/JobError"
import { plan } from "@coder/jobs/Planning"
import { failureReport } from "@coder/jobs/Reports"
import type * as Search from "@coder/jobs/Search"
import * as Solve from "@coder/jobs/Solve"
import { Amount, count, Flag, Text, Words } from "@coder/jobs/Values"
import * as Verify from "@coder/jobs/Verify"
import * as Plan from "@coder/patch-units/Plan"
import * as Proof from "@coder/patch-units/Proof"
import * as Commits from "@coder/verifier/Commits"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import * as Settings from "../config/settings.js"
import * as Tool from "./tool.js"

/** A commit, with the settings and checks that it has. */
export interface Judge {
  readonly commit: Commits.Commit
  readonly settings: Settings.Settings
  readonly commands: ReadonlyArray<ReadonlyArray<string>>
}

/** What the person who started the server decided. */
export interface Operator {
  readonly root: string
  readonly settings: Settings.Settings
  readonly delegates: Delegates
  readonly commands: ReadonlyArray<ReadonlyArray<string>>
  /** What `verify` judges against, if the operator fixed that. */
  readonly base: Judge | undefined
  readonly judgeAt: (commit: Commits.Commit) => Effect.Effect<Judge, JobError, FileSystem>
  /** The files that may differ from their form at the base. */
  readonly allow: ReadonlyArray<string> | undefined
  readonly allowApply: boolean
  readonly allowCommands: boolean
  /** A caller cannot approve the tests that were drafted for it. */
  readonly acceptDrafts: boolean
  /** Bounds the calls at work. */
  readonly slots: Effect.Semaphore
}

const option = <S extends Schema.Schema.Any>(schema: S, description: string) =>
  Schema.optional(schema).annotations({ description })

const upTo = (limit: number) =>
  Text.pipe(Schema.maxLength(limit, { message: () => `must be at most ${limit} characters` }))

const Task = upTo(LIMITS.task)
  .pipe(Schema.pattern(/\S/, { message: () => "must be more than spaces" }))
  .annotations({ description: "What to write or change" })
const dir = option(Text, "A folder inside the server's root. Default: the root")
const strict = option(Flag, "Fail code that passes with a concern or a review item. A server may insist")
const draft_tests = option(
  Flag,
  "Have tests drafted from the task first. A pass on them is unverified, unless the operator accepts drafts"
)
const NEEDS_REVIEW = "If `review` lists items, show them to the user: you cannot accept them."
const caps = {
  budget: option(count(1), "Lowers the most generations to spend"),
  max_tokens: option(count(1), "Lowers the most tokens to spend"),
  max_seconds: option(Amount, "Lowers the most time to spend")
}

const lowered = ({ search }: Settings.Settings, asked: Schema.Struct.Type<typeof caps>): Search.Settings => {
  const least = (cap: number | undefined, wish: number | undefined) =>
    wish === undefined ? cap : Math.min(wish, cap ?? wish)
  return {
    ...search,
    budget: Math.min(search.budget, asked.budget ?? Infinity),
    maxTokens: least(search.maxTokens, asked.max_tokens),
    maxSeconds: least(search.maxSeconds, asked.max_seconds)
  }
}

const inside = (root: string, folder = "."): Effect.Effect<string, JobError, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => fs.realPath(Path.resolve(root, folder))).pipe(
    Effect.filterOrFail((real) => real === root || real.startsWith(Path.join(root, Path.sep))),
    Effect.mapError(() => Errors.usage(`dir must be a folder inside ${root}.`))
  )

const solveTool = ({ settings, delegates, slots, acceptDrafts }: Operator) =>
  Tool.make({
    name: "coder_solve",
    description:
      "Writes one module that passes the given tests, by generating candidates and running them in a sandbox. " +
      "Trust `solution` only when `passed` is true; otherwise `failing` names what the best attempt still fails. " +
      NEEDS_REVIEW,
    input: Schema.Struct({
      task: Task,
      tests: option(
        upTo(LIMITS.tests),
        "The source of a test file that imports from `solution`. Without it nothing is verified"
      ),
      draft_tests,
      holdout: option(upTo(LIMITS.tests), "Tests to run once on the result, which no model sees"),
      language: option(LanguageName, "Default: told from the tests"),
      solution_name: option(Text, "The module that the tests import"),
      strict,
      ...caps
    }),
    output: Solve.Result,
    run: ({ task, tests, holdout, language, solution_name, ...asked }) => {
      const job = {
        task,
        tests,
        holdout,
        draftTests: asked.draft_tests,
        acceptDrafts,
        language,
        solutionName: solution_name ?? settings.solutionName,
        python: settings.python,
        strict: settings.strict || asked.strict,
        search: lowered(settings, asked)
      }
      return Solve.run(job, delegates).pipe(
        Effect.catchAll((error) =>
          Effect.succeed({
            ...failureReport(Errors.describe(error)),
            evidence: null,
            run_id: null,
            solution: null,
            holdout: null
          })
        ),
        slots.withPermits(1)
      )
    }
  })

/** A plan is the caller's too, so it may name only the operator's commands. */
const permitted = (operator: Operator, commands: Operator["commands"]): Effect.Effect<void, JobError> => {
  const configured = new Set(operator.commands.map((argv) => JSON.stringify(argv)))
  return operator.allowCommands || commands.every((argv) => configured.has(JSON.stringify(argv)))
    ? Effect.void
    : Errors.usage("this server runs only its configured checks. Its operator can start it with --allow-commands.")
}

const fixTool = (operator: Operator) =>
  Tool.make({
    name: "coder_fix",
    description:
      "Finds a patch that makes the repository's configured checks pass, working on private copies. " +
      "Returns the patch, for `git apply`, and its proof. Trust it only when `passed` is true. " +
      NEEDS_REVIEW,
    input: Schema.Struct({
      task: Schema.optional(Task),
      dir,
      plan: option(
        Schema.Record({ key: Schema.String, value: Schema.Unknown }),
        "What coder_plan returned, in place of a task"
      ),
      allow: option(Words, "Globs of the only paths that may change"),
      allow_tests: option(
        Words,
        "Globs where existing tests may change. Each change is an item for the user to review"
      ),
      after_edit: option(
        Words,
        "Commands such as a formatter, whose changes join the patch, if the operator allows that"
      ),
      forbid: option(Words, "Globs of paths that must not change"),
      target: option(Words, "Globs of the test ids that must pass; other red tests may stay red"),
      max_files: option(count(1), "The most files to change"),
      max_lines: option(count(1), "The most lines to add and remove"),
      draft_tests,
      refactor: option(Flag, "Green checks staying green is the goal"),
      strict,
      agent: option(Flag, "Use the built-in tool loop in place of one reply with edits"),
      verify: option(Words, "Other checks to run, if the operator allows that"),
      apply: option(Flag, "Write a patch that passed to the folder, if the operator allows that"),
      ...caps
    }),
    output: Schema.Struct({ ...Fix.Result.fields, proof: Schema.NullOr(Proof.Proof) }),
    run: (input) =>
      Effect.gen(function* () {
        const { settings } = operator
        if (input.apply === true && !operator.allowApply) {
          return yield* Errors.usage(
            "this server does not write to the folder. Leave out `apply`, or start it with --allow-apply."
          )
        }
        const units =
          input.plan && (yield* Effect.mapError(Plan.decode(input.plan), ({ message }) => Errors.usage(message)))
        const commands = input.verify?.length ? yield* Settings.commands(settings, input.verify) : operator.commands
        const afterEdit = input.after_edit?.length ? yield* Settings.commands(settings, input.after_edit) : []
        const planned =
          units?.units.flatMap((unit) => [...unit.verification_commands, ...(unit.after_edit ?? [])]) ?? []
        yield* permitted(operator, [...commands, ...afterEdit, ...planned])
        const { task, allow, forbid, refactor, apply } = input
        const job = {
          task,
          allow,
          allowTests: input.allow_tests,
          afterEdit,
          forbid,
          refactor,
          draftTests: input.draft_tests,
          acceptDrafts: operator.acceptDrafts,
          strict: settings.strict || input.strict,
          apply,
          commands,
          directory: yield* inside(operator.root, input.dir),
          plan: units,
          targets: input.target,
          maxFiles: input.max_files,
          maxLines: input.max_lines,
          agent: input.agent === true ? {} : undefined,
          python: settings.python,
          timeout: settings.verifyTimeout,
          search: lowered(settings, input),
          includeProof: true
        }
        const result = yield* operator.slots.withPermits(1)(Fix.run(job, operator.delegates))
        return { ...result, proof: result.proof ?? null }
      })
  })

const planTool = ({ root, commands, slots, settings }: Operator) =>
  Tool.make({
    name: "coder_plan",
    readOnly: true,
    description:
      "Splits a task into patch units, each with the files that it may change, for coder_fix. Runs the checks once, and calls no model.",
    input: Schema.Struct({ task: Task, dir }),
    output: Plan.Plan,
    run: ({ task, dir: folder }) =>
      Effect.flatMap(inside(root, folder), (directory) =>
        plan({ directory, task, commands, python: settings.python, timeout: settings.verifyTimeout })
      ).pipe(slots.withPermits(1))
  })

/** A caller may ask for a base, but never for other checks than the operator's, nor another base than theirs. */
const judgeFor = (operator: Operator, ref: string | undefined) =>
  Effect.gen(function* () {
    const { root, settings, commands, base } = operator
    const commit = ref === undefined ? base?.commit : yield* Commits.resolve(root, ref)
    if (base !== undefined) {
      if (commit?.id === base.commit.id) return base
      return yield* Errors.usage(`this server judges against ${base.commit.id}. Leave out \`base\`.`)
    }
    const atBase = commit === undefined ? [] : (yield* operator.judgeAt(commit)).commands
    if (atBase.length === 0 || JSON.stringify(atBase) === JSON.stringify(commands))
      return { commit, settings, commands }
    return yield* Errors.usage("that commit has other checks than this server. Its operator can start it with --base.")
  })

const verifyTool = (operator: Operator) =>
  Tool.make({
    name: "verify",
    description:
      "Runs the project's configured checks, in order, on a sandboxed copy of its current files. " +
      "Call it before you say that work is done. The last VERIFY_RESULT line of `output` is the verdict.",
    input: Schema.Struct({
      base: option(Text, "A git commit. Its own tests must pass too, as it has them. The operator may have fixed one"),
      strict: option(Flag, "With a base, makes a concern or a review item a failure. It cannot be turned off")
    }),
    output: Verify.Result,
    run: (input) =>
      Effect.gen(function* () {
        const { root: directory, slots, allow } = operator
        const { commit, settings, commands } = yield* judgeFor(operator, input.base)
        const strict = settings.strict || input.strict
        const job = {
          directory,
          commands,
          allow,
          strict,
          base: commit?.id,
          python: settings.python,
          timeout: settings.verifyTimeout
        }
        const run = slots.withPermits(1)(Verify.run(job))
        return yield* settings === operator.settings ? run : Effect.provide(run, Settings.layer(settings))
      })
  })

export const tools = (operator: Operator): ReadonlyArray<Tool.Tool> =>
  [solveTool, fixTool, planTool, verifyTool].map((make) => make(operator))
