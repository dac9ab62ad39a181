/** A model with tools in a private copy of a repository, which is done only when the gate says so. */
import type { Budget } from "@coder/ladder/Budget"
import type { Proposer, ProposerError } from "@coder/ladder/Proposer"
import type { Briefing } from "@coder/patch-units/Briefing"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { type Assignment, assignment } from "./internal/agent/assignment.js"
import { dispatch } from "./internal/agent/dispatch.js"
import * as Loop from "./internal/agent/loop.js"
import type { Job, Options } from "./internal/agent/options.js"
import * as AgentSession from "./internal/agent/session.js"
import { resumable } from "./internal/agent/start.js"
import { contradiction, OFFER } from "./internal/contradiction.js"
import { saysDone } from "./internal/alreadyDone.js"
import { asUnavailable, unchanged, unusable } from "./internal/errors.js"
import { sections, userMessages } from "./internal/prompts/sections.js"
import { temperature } from "./internal/prompts/variation.js"
import * as Tool from "./Tool.js"

export { type Job, type Options } from "./internal/agent/options.js"

/** The default system prompt. It names no task, file or time, so servers can cache it across turns and runs. */
export const systemPrompt: string = [
  "You are a programmer working in a copy of a project. You act only by calling tools.",
  "Read the code that matters, then make the smallest change that does the task in general, in the project's style.",
  "Never weaken, skip or special-case a test, and change only the files that you are allowed to.",
  "Call verify after your last change. If it fails, find the cause, fix it and call verify again.",
  "You are done only when verify has passed on the files as they are. Then reply with a short summary and no tool call.",
  OFFER
].join("\n")

/** How a run ended. */
export interface Run {
  /** Whether the gate holds for `patch`. */
  readonly complete: boolean
  /** `complete`, `turns`, `repeating`, `model`, `contradiction`, or the reason of the gate's last refusal. More may be added. */
  readonly reason: string
  /** The agent's summary, or why it was stopped. */
  readonly message: string
  /** Against the job's snapshot. */
  readonly patch: Patch
  readonly turns: number
}

/** An agent. Its runs share nothing, and may overlap. */
export interface CodeAgent {
  /** Fails with a `ProposerError` only if the model failed before anything had changed. */
  readonly run: (job: Job) => Effect.Effect<Run, ProposerError | VerifierError, Budget | FileSystem>
}

/** One run. `task` words the task for a prompt of so many tokens. */
const work = (
  options: Options,
  job: Omit<Job, "task">,
  task: (room: number) => Assignment
): ReturnType<CodeAgent["run"]> => {
  const { model, guardrails = [], maxTurns = 30, maxRepeats = 3 } = options
  const tools = (options.tools ?? Tool.defaults).filter(({ name }) => options.shell !== false || name !== "shell")
  return Effect.gen(function* () {
    const session = yield* AgentSession.open({ ...options, ...job, judge: options.judge ?? model })
    const goal = options.goal === undefined ? "" : `# A reviewer will also require\n${options.goal}`
    const { error, ...ending } = yield* Loop.run({
      model,
      temperature: job.temperature ?? model.temperature,
      opening: (room) => {
        const [shared, own] = task(room)
        return [
          { role: "system", content: options.systemPrompt ?? systemPrompt },
          ...userMessages([shared, sections(own, goal)], "")
        ]
      },
      tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
      execute: dispatch(tools, guardrails, session.context),
      decide: session.decide,
      maxTurns,
      maxRepeats
    })
    const patch = yield* session.patch
    if (error !== undefined && patch.diff === (job.from?.diff ?? "")) {
      // To the ladder, `exhausted` means that nothing was asked, and the generation is free.
      const spent = error.reason === "exhausted" && ending.turns > 0
      return yield* spent ? unusable(error.message, error) : error
    }
    return { ...ending, complete: ending.reason === "complete", patch }
  }).pipe(Effect.scoped, Effect.withSpan("coder.agent"))
}

/**
 * Builds an agent to run by itself. In a ladder, use {@link proposer}.
 *
 * @example CodeAgent.make({ model, shell: false }).run({ task, snapshot, unit })
 */
export const make = (options: Options): CodeAgent => ({ run: (job) => work(options, job, () => [job.task, ""]) })

/** Options of {@link proposer}. */
export interface ProposerOptions extends Options, Pick<Job, "snapshot" | "verifier"> {
  readonly briefing: Briefing
}

/**
 * Proposes patches by running an agent; one run is one generation. A repair goes on from its parent's patch. Unfinished
 * work is still a candidate for the ladder to judge, unless there is a `goal`, which the ladder could not judge.
 *
 * @example Ladder.solve({ task, proposer: CodeAgent.proposer({ model, snapshot, briefing, verifier }), verifier })
 */
export const proposer = (options: ProposerOptions): Proposer<Patch, FileSystem> => {
  const { model, snapshot, briefing, verifier } = options
  const { unit } = briefing
  return {
    name: model.name,
    concurrency: model.concurrency,
    propose: (request) =>
      Effect.gen(function* () {
        const from = resumable(unit, request)
        const task = (room: number) => assignment(briefing, request, from !== undefined, room * 0.4)
        const run = yield* work(
          options,
          { snapshot, unit, verifier, from, temperature: temperature(model, request) },
          task
        )
        // New work is a candidate, whatever the agent says of the tests.
        const claim =
          run.patch.diff === (from?.diff ?? "") || run.patch.diff === "" ? contradiction(run.message) : undefined
        if (run.reason === "contradiction" && claim !== undefined) return yield* claim
        const changed = run.patch.changes.length > 0
        if (changed && (run.complete || options.goal === undefined)) return run.patch
        const what = changed ? "did not finish" : "changed nothing"
        return yield* (run.complete && saysDone(run.message) ? unchanged : unusable)(
          `the agent ${what}: ${run.message}`
        )
      }).pipe(Effect.catchTag("VerifierError", asUnavailable))
  }
}
