/** Where one run works: a private copy, and the gate over it. */
import { decode } from "@coder/host/Text"
import type { Budget } from "@coder/ladder/Budget"
import { mayExtend } from "@coder/patch-units/AddedTests"
import * as Policy from "@coder/patch-units/Policy"
import * as Gate from "@coder/sentinel/Gate"
import * as Verification from "@coder/sentinel/Verification"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Model } from "../../Model.js"
import type { Context } from "./context.js"
import type { Job, Options as AgentOptions } from "./options.js"
import { objection } from "./review.js"
import { withoutSecrets } from "./start.js"

export interface Options extends Omit<Job, "task">, Pick<AgentOptions, "timeout" | "rounds" | "goal"> {
  readonly judge: Model
}

export interface AgentSession {
  readonly context: Context
  readonly decide: Effect.Effect<Gate.Decision, VerifierError, FileSystem>
  /** The work so far, against the snapshot. */
  readonly patch: Effect.Effect<Patch, VerifierError>
}

/** Judges the patch rather than the agent's folder, so that nothing it left among ignored files can help it pass. */
const check = ({ snapshot, unit, verifier, timeout }: Options, patch: Patch) =>
  Effect.gen(function* () {
    const commands = unit.verification_commands
    const empty = patch.changes.length === 0
    const modified = yield* snapshot.read(
      patch.changes.flatMap(({ path, status }) => (status === "modified" ? [path] : []))
    )
    const extendable = new Map([...modified].filter(([path, bytes]) => mayExtend(unit, path, decode(bytes))))
    // What was done to a test file is for the verifier to say, which reads it.
    const broken = Policy.objections(unit, patch).filter(
      ({ id, repair }) => verifier === undefined || repair.kind !== "protected-file" || !extendable.has(id)
    )
    const refusal = Verification.fromVerdict({
      passed: false,
      tests: { passed: 0, failed: 0, skipped: 0 },
      failures: broken
    })
    if (broken.length > 0 && !empty) return refusal
    if (verifier !== undefined && !empty) return Verification.fromVerdict(yield* verifier.verify(patch), { commands })
    // Before any change, the agent wants to see what fails, though doing nothing passes only for a step of a plan.
    const patched = empty ? snapshot : yield* snapshot.patched(patch.diff)
    const report = yield* Verification.run(patched, { commands, timeout })
    return empty && report.passed && unit.kind === undefined ? refusal : report
  })

export const open = (options: Options): Effect.Effect<AgentSession, VerifierError, Scope.Scope | FileSystem | Budget> =>
  Effect.gen(function* () {
    const { snapshot, unit, from, rounds, goal, judge, timeout = "5 minutes" } = options
    const services = yield* Effect.context<Budget>()
    const base = yield* withoutSecrets(snapshot)
    const start = from === undefined || from.diff === "" ? base : yield* base.patched(from.diff)
    const copy = yield* start.copy()
    const gate = yield* Gate.make({
      content: copy.snapshot,
      check: (now) => Effect.flatMap(base.diff(now), (patch) => check(options, patch)),
      judge:
        goal === undefined
          ? undefined
          : (now) => Effect.flatMap(base.diff(now), (patch) => Effect.provide(objection(judge, goal, patch), services)),
      rounds
    })
    const existing = new Set((yield* snapshot.files).map(({ path }) => path))
    const patch = Effect.flatMap(copy.snapshot, base.diff)
    return {
      context: {
        copy,
        unit,
        existing,
        mayAddTests: options.verifier !== undefined,
        timeout,
        verify: gate.verify,
        patch
      },
      decide: gate.decide,
      patch
    }
  })
