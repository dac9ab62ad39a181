/** Asks a model for one module. */
import type { Proposer } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { ask, fitted } from "./internal/ask.js"
import { contradiction } from "./internal/contradiction.js"
import { unusable } from "./internal/errors.js"
import { extract } from "./internal/extract/extract.js"
import { answerOf } from "./internal/extract/reasoning.js"
import { promptRoom } from "./internal/prompts/fit.js"
import { begunModule, sourcePrompt } from "./internal/prompts/module.js"
import { temperature } from "./internal/prompts/variation.js"
import { type Options, subjectOf } from "./internal/subject.js"

export { type Options } from "./internal/subject.js"

/**
 * Proposes the source of one module: a draft, a repair of `parent`, or a fusion of `references`. Use it with a
 * language's verifier. The code is taken from the reply without running it; a reply with none fails as `unusable`.
 *
 * @example Ladder.solve({ task, proposer: Source.proposer({ model, tests }), verifier: Pytest.verifier({ tests }) })
 */
export const proposer = (options: Options): Proposer<string> => {
  const { model } = options
  const subject = subjectOf(options)
  const isBegun = model.takesBegunReply === true
  return {
    name: model.name,
    concurrency: model.concurrency,
    drawsAgain: model.isSmall,
    propose: (request) =>
      fitted(model, (sized) =>
        ask(sized, {
          messages: sourcePrompt(subject, request, promptRoom(sized), isBegun),
          begun: begunModule(subject),
          temperature: temperature(model, request)
        })
      ).pipe(
        Effect.flatMap((reply) =>
          extract(reply, { ...subject, task: request.task, previous: request.parent?.candidate }).pipe(
            Either.mapLeft((why) => contradiction(answerOf(reply, subject.language)) ?? unusable(why))
          )
        )
      )
  }
}
