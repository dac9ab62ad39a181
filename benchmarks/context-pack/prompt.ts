/** The size of the first prompt that a model is sent, with its system text and the failures. */
import * as Edits from "@coder/delegates/Edits"
import type { Model } from "@coder/delegates/Model"
import * as Budget from "@coder/ladder/Budget"
import type { Briefing } from "@coder/patch-units/Briefing"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { encode } from "gpt-tokenizer/encoding/o200k_base"

/** In tokens of o200k_base. */
export const firstPromptTokens = (snapshot: Snapshot, briefing: Briefing): Effect.Effect<number> =>
  Effect.async((resume) => {
    const model: Model = {
      name: "listener",
      complete: ({ messages }) => {
        resume(Effect.succeed(encode(messages.map(({ content }) => content).join("\n")).length))
        return Effect.interrupt
      }
    }
    const request = { task: briefing.unit.goal, id: 1, rung: "draft", variation: 0, references: [] }
    Effect.runFork(
      Edits.proposer({ model, snapshot, briefing })
        .propose(request)
        .pipe(Effect.provide(Budget.layer({})))
    )
  })
