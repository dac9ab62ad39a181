/**
 * Outside coding agents as proposers, over the Agent Client Protocol. Each generation is a process of its own in a
 * folder of its own. The agent runs with the user's access, outside the sandbox; only what it leaves is verified.
 */
import * as Mask from "@coder/host/Mask"
import type { Proposer } from "@coder/ladder/Proposer"
import type { Briefing } from "@coder/patch-units/Briefing"
import type { Patch } from "@coder/verifier/Patch"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Agent } from "./internal/acp/agent.js"
import * as Folder from "./internal/acp/folder.js"
import * as Turn from "./internal/acp/turn.js"
import { assignment } from "./internal/agent/assignment.js"
import * as Files from "./internal/agent/files.js"
import { locate } from "./internal/agent/paths.js"
import { resumable } from "./internal/agent/start.js"
import { asUnavailable } from "./internal/errors.js"
import { extract } from "./internal/extract/extract.js"
import { sections } from "./internal/prompts/sections.js"
import { subjectOf } from "./internal/subject.js"
import type * as Source from "./Source.js"

export { type Agent } from "./internal/acp/agent.js"

/** An agent can read the rest for itself. */
const PROMPT_TOKENS = 24_000

const INSTRUCTIONS =
  "Make the change by editing the files in your working folder, and touch nothing outside it. Do not commit. Nobody " +
  "can answer questions. When you end your turn, the folder's diff is checked against the limits and commands above."

/** Work that was cut short may still pass, but the user should know. */
const noteTrouble = ({ ended, noWork }: Turn.Turn) =>
  ended ? Effect.void : Effect.logWarning(`${noWork.message}\nWhat it left is checked anyway.`)

/** Options of {@link proposer}. */
export interface Options {
  readonly agent: Agent
  readonly snapshot: Snapshot
  readonly briefing: Briefing
}

/**
 * Proposes the diff that an agent leaves in a copy of a repository. A repair goes on from its parent's patch. An agent
 * that changes nothing fails as `unusable`, and one that cannot start or log in as `rejected`.
 *
 * @example Acp.proposer({ agent: { name: "qwen", command: "qwen", args: ["--acp"] }, snapshot, briefing })
 */
export const proposer = ({ agent, snapshot, briefing }: Options): Proposer<Patch, FileSystem> => ({
  name: agent.name,
  propose: (request) =>
    Effect.gen(function* () {
      const from = resumable(briefing.unit, request)
      const start = from === undefined ? snapshot : yield* snapshot.patched(from.diff)
      const copy = yield* start.copy({ fresh: true })
      const prompt = sections(...assignment(briefing, request, from !== undefined, PROMPT_TOKENS), INSTRUCTIONS)
      const mask = yield* Mask.forSending(prompt)
      const turn = yield* Turn.take(agent, copy.directory, yield* mask.hide(prompt))
      const left = yield* copy.snapshot
      if (left.tree === start.tree || left.tree === snapshot.tree) return yield* turn.noWork
      yield* noteTrouble(turn)
      return yield* mask.reveal(yield* snapshot.diff(left))
    }).pipe(Effect.scoped, Effect.catchTag("VerifierError", asUnavailable))
})

/** Options of {@link sourceProposer}. */
export interface SourceOptions extends Omit<Source.Options, "model"> {
  readonly agent: Agent
}

/**
 * Proposes one module: the solution file that an agent writes in a throwaway folder, or else the code in its answer.
 *
 * @example Ladder.solve({ task, proposer: Acp.sourceProposer({ agent, tests }), verifier: Pytest.verifier({ tests }) })
 */
export const sourceProposer = (options: SourceOptions): Proposer<string, FileSystem> => {
  const { agent } = options
  const subject = subjectOf(options)
  return {
    name: agent.name,
    propose: (request) =>
      Effect.gen(function* () {
        const previous = request.parent?.candidate
        const directory = yield* Effect.mapError(Folder.make(subject, previous), asUnavailable)
        const prompt = Folder.prompt(subject, request, PROMPT_TOKENS)
        const mask = yield* Mask.forSending(prompt)
        const turn = yield* Turn.take(agent, directory, yield* mask.hide(prompt))
        const written = yield* locate(directory, subject.file).pipe(
          Effect.flatMap(Files.read),
          Effect.flatMap(mask.reveal),
          Effect.orElseSucceed(() => "")
        )
        if (written.trim() !== "" && written !== previous) return yield* Effect.as(noteTrouble(turn), written)
        if (!turn.ended) return yield* turn.noWork
        const answered = extract({ text: yield* mask.reveal(turn.text) }, { ...subject, task: request.task, previous })
        return yield* Either.mapLeft(answered, () => turn.noWork)
      }).pipe(Effect.scoped)
  }
}
