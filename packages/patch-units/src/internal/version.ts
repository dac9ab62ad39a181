import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"

/** Comes before decoding, so that a later format is not reported as a list of unknown keys. */
export const checkVersion = (input: unknown): Either.Either<unknown, string> =>
  Predicate.hasProperty(input, "version") && input.version !== 1
    ? Either.left(`its version is ${JSON.stringify(input.version)}, and this coder reads only 1`)
    : Either.right(input)
