/** One generation of edits: the model may ask for more code, a few times, before it gives them. */
import type { Budget } from "@coder/ladder/Budget"
import type { ProposerError } from "@coder/ladder/Proposer"
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Model } from "../Model.js"
import * as History from "./agent/history.js"
import { ask, fitted } from "./ask.js"
import { contradiction } from "./contradiction.js"
import { editsAnswer } from "./edits/answer.js"
import { isDeclared } from "./edits/edit.js"
import { parse } from "./edits/parse.js"
import { patchFrom } from "./edits/patch.js"
import { unusable } from "./errors.js"
import { type Answer, answer, unanswered } from "./lookup/answers.js"
import { type Query, spelled, split } from "./lookup/queries.js"
import { isWritable, listed } from "./prompts/briefing.js"
import { MOST_ROUNDS, type Prompt, sizeOf } from "./prompts/edits.js"
import { clip, promptRoom } from "./prompts/fit.js"
import { sections } from "./prompts/sections.js"

export interface Conversation {
  readonly model: Model
  readonly temperature: number
  readonly task: string
  readonly unit: PatchUnit
  readonly base: Snapshot
  /** The result of the attempt under repair. */
  readonly parent: Snapshot | undefined
  /** The opening messages, within so many tokens. */
  readonly prompt: (room: number) => Prompt
  /** What the opening shows of earlier generations' requests. */
  readonly recalled: ReadonlyArray<Answer>
  readonly onAsk: (queries: ReadonlyArray<Query>) => Effect.Effect<void>
}

/** For the answers to one reply. */
export const answerRoom = (room: number): number => Math.min(12_000, room * 0.35)

/** A code block that no path heads may be only a quotation. */
export const plainlyEdits = (text: string, exists: (path: string) => boolean): boolean =>
  Either.match(parse(text, false, exists), {
    onLeft: () => true,
    onRight: (edits) => edits.some(isDeclared)
  })

/** The files that the model has seen, and those of them that it has seen only in part. */
const seen = (unit: PatchUnit, { files }: Prompt, answers: ReadonlyArray<Answer>) => {
  const shown = [
    ...files.map(({ path, truncated }) => ({ path, whole: !truncated })),
    ...answers.flatMap(({ file }) => file ?? [])
  ]
  const paths = [...new Set(shown.map(({ path }) => path))]
  return {
    candidates: paths.filter((path) => isWritable(unit, path)),
    isWritable: (path: string) => isWritable(unit, path),
    excerpted: new Set(paths.filter((path) => !shown.some((file) => file.path === path && file.whole)))
  }
}

const nextStep = (left: number): string =>
  left === 0
    ? "You cannot ask again. Give the edits now."
    : `Give the edits, or ask again (${left} more ${left === 1 ? "time" : "times"} at most).`

export const converse = (conversation: Conversation): Effect.Effect<Patch, ProposerError | VerifierError, Budget> =>
  Effect.gen(function* () {
    const { model, temperature, unit, base, parent, prompt } = conversation
    const snapshot = parent ?? base
    const paths = new Set((yield* snapshot.files).map(({ path }) => path))
    let exchanges: ReadonlyArray<History.Exchange> = []
    let answers = conversation.recalled

    const askWithin = (sized: Model) => {
      const room = promptRoom(sized)
      exchanges = History.fit(exchanges, room * 0.6)
      const later = exchanges.flat()
      const full = prompt(room)
      // The opening stays as it was, for the server's cache, unless the answers need its room.
      const opening = sizeOf([...full.messages, ...later]) <= room ? full : prompt(room - sizeOf(later))
      const messages = [...opening.messages, ...later]
      return Effect.map(ask(sized, { messages, temperature }), (reply) => ({ reply, room, opening, messages }))
    }

    for (let round = 0; ; round++) {
      const { reply, room, opening, messages } = yield* fitted(model, askWithin).pipe(
        // To the ladder, `exhausted` means that nothing was asked, and the generation is free.
        Effect.mapError((error) => (round > 0 && error.reason === "exhausted" ? unusable(error.message, error) : error))
      )
      const inView = answers.filter(({ text }) => messages.some(({ content }) => content.includes(text)))
      const target = { base, parent, task: `${conversation.task}\n\n${unit.goal}`, ...seen(unit, opening, inView) }
      const said = editsAnswer(reply)
      const { queries, rest } = split(said)
      const claim = contradiction(said)
      if ((queries.length === 0 && claim === undefined) || plainlyEdits(rest, (path) => paths.has(path))) {
        return yield* patchFrom(reply, target)
      }
      const patch = yield* Effect.either(patchFrom({ ...reply, text: rest }, target))
      if (Either.isRight(patch) || patch.left._tag === "VerifierError") return yield* patch
      if (claim !== undefined) return yield* claim

      yield* conversation.onAsk(queries)
      if (round === MOST_ROUNDS) {
        return yield* unusable(
          `The reply asked for more (${listed(queries.map(spelled), 5)}) after ${MOST_ROUNDS} rounds of answers, ` +
            "which is the limit, and gave no edits. Work from the code that is shown, and give edits."
        )
      }
      yield* Effect.logInfo(`The model asks: ${listed(queries.map(spelled), 5)}`)
      const given = yield* answer({ snapshot, unit }, queries, answerRoom(room))
      answers = [...answers, ...given]
      const content = sections(
        ...given.map(({ text }) => text),
        unanswered(queries, given),
        nextStep(MOST_ROUNDS - round - 1)
      )
      const exchange: History.Exchange = [
        { role: "assistant", content: clip(said, Math.min(1000, room / 20)) },
        // Nothing follows the last round, so nothing would read it from a cache.
        { role: "user", content, cache: round + 1 < MOST_ROUNDS }
      ]
      exchanges = [...exchanges, exchange]
    }
  })
