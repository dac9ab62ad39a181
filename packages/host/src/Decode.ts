/** Decodes what a person or a model wrote, and explains a mismatch in their terms. */
import * as Either from "effect/Either"
import { ArrayFormatter, type ArrayFormatterIssue } from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { closest, distance } from "fastest-levenshtein"

export { closest } from "fastest-levenshtein"

const PROBLEMS_SHOWN = 5

/** The one of `known` that `word` is probably a slip for. */
export const near = (word: string, known: ReadonlyArray<string>): string | undefined => {
  if (known.length === 0) return undefined
  const best = closest(word.toLowerCase(), [...known])
  return distance(word.toLowerCase(), best) <= Math.max(2, word.length / 3, best.length / 3) ? best : undefined
}

/** A sentence that offers the name that `word` is a slip for or a part of, or else all of them. */
export const suggestion = (word: string, known: ReadonlyArray<string>): string => {
  const best = near(word, known) ?? known.find((name) => name.startsWith(word) || name.endsWith(word))
  return best === undefined ? `Use one of: ${known.join(", ")}.` : `Did you mean ${best}?`
}

/** Schema's own wording quotes the value, which may be a secret. A schema's `message` is kept as it is. */
const requirement = (message: string): string => {
  const expected = /^Expected (.*?), actual /s.exec(message)?.[1]
  if (expected === undefined) return message
  if (/^(ReadonlyArray|readonly \[)/.test(expected)) return "must be a list"
  if (/^[{(]/.test(expected)) return "must be a mapping of keys to values"
  return `must be ${/^(string|number|boolean)$/.test(expected) ? "a " : ""}${expected}`
}

const place = (path: ReadonlyArray<PropertyKey>): string =>
  path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`))
    .join("")
    .replace(/^\./, "") || "the value"

const explain = ({ _tag, path, message }: ArrayFormatterIssue, at: ReadonlyArray<string>): string => {
  const where = place([...at, ...path])
  if (_tag !== "Unexpected") return `${where} ${requirement(message)}.`
  const known = Array.from(message.matchAll(/"([^"]+)"/g), (match) => match[1] ?? "")
  return `unknown key ${where}. ${suggestion(String(path.at(-1)), known)}`
}

export interface Options {
  /** The keys that lead to the input, to put before each place. */
  readonly at?: ReadonlyArray<string>
  /** Default: `error`. */
  readonly unknownKeys?: "error" | "ignore"
}

/** Fails with one sentence for each place that is wrong. Unknown keys come first, since they often explain a missing one. */
export const decode = <A, I>(
  schema: Schema.Schema<A, I>,
  input: unknown,
  { at = [], unknownKeys = "error" }: Options = {}
): Either.Either<A, string> =>
  Either.mapLeft(
    Schema.decodeUnknownEither(schema, { onExcessProperty: unknownKeys, errors: "all" })(input),
    (error) => {
      const issues = ArrayFormatter.formatErrorSync(error)
      const shown: Array<ArrayFormatterIssue> = []
      for (const issue of issues.toSorted(
        (a, b) => Number(b._tag === "Unexpected") - Number(a._tag === "Unexpected")
      )) {
        // Each other member of a union, such as the `undefined` of an optional key, reports the same place again.
        const isRepeat = shown.some(({ path }) => issue.path.every((key, depth) => key === path[depth]))
        if (!isRepeat && shown.length < PROBLEMS_SHOWN) shown.push(issue)
      }
      return shown.map((issue) => explain(issue, at)).join(" ")
    }
  )

/** A reader of JSON that a program wrote. It gives undefined for any other text. */
export const fromJson = <A, I>(schema: Schema.Schema<A, I>): ((text: unknown) => A | undefined) => {
  const read = Schema.decodeUnknownEither(Schema.parseJson(schema))
  return (text) => Either.getOrUndefined(read(text))
}
