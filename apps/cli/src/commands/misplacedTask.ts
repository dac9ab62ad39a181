/** `--verify` takes every word up to the next flag, so a task that follows it is taken for one more command. */
import * as Errors from "@coder/jobs/Errors"
import { VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"

/** "make the tests pass" starts with a real program, and would be run. A command has no such word outside a flag's value. */
const SENTENCE = /^(?!.* -).* (the|that|should|when) /s

/** Says where the task goes, if the last of several commands reads as one, or is what `effect` refuses. */
export const withTaskFirst =
  (task: string | undefined, verify: ReadonlyArray<string> = []) =>
  <A, E extends Errors.AnyError, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, Errors.AnyError, R> => {
    const last = verify.at(-1)?.trim() ?? ""
    if (task !== undefined || verify.length < 2) return effect
    const cure = `If that is the task, it goes before --verify: coder fix ${JSON.stringify(last)} --verify ...`
    if (SENTENCE.test(last))
      return Errors.usage(`${JSON.stringify(last)} follows --verify, so it is a command. ${cure}`)
    return Effect.mapError(effect, (error) => {
      if (!error.message.includes(last)) return error
      const message = `${error.message}\n${cure}`
      return error._tag === "VerifierError"
        ? new VerifierError({ reason: error.reason, message })
        : Errors.usage(message)
    })
  }
