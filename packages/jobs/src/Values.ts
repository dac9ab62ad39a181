/** The values that people write. Each schema has a message that says what its value must be. */
import { setting } from "@coder/host/Setting"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { MAX_SECONDS } from "./Constants.js"

export const expecting = (what: string) => ({ message: () => ({ message: `must be ${what}`, override: true }) })

export const count = (least: number) =>
  Schema.Int.pipe(Schema.greaterThanOrEqualTo(least)).annotations(expecting(`a whole number, ${least} or more`))
export const Amount = Schema.Number.pipe(Schema.positive(), Schema.lessThanOrEqualTo(MAX_SECONDS)).annotations(
  expecting(`a number above 0, up to ${MAX_SECONDS}`)
)
export const Rate = Schema.Number.pipe(Schema.finite(), Schema.nonNegative()).annotations(
  expecting("a number, 0 or more")
)
export const Text = Schema.String.annotations(expecting("text"))
export const Flag = Schema.Boolean.annotations(expecting("true or false"))
export const oneOf = <const Value extends string>(...values: ReadonlyArray<Value>) =>
  Schema.Literal(...values).annotations(expecting(`one of ${values.join(", ")}`))

/** YAML reads a bare `8080` or `true` as a number or a boolean, but in an argument list it is a word. */
export const Word = Schema.transform(Schema.Union(Schema.String, Schema.Number, Schema.Boolean), Schema.String, {
  decode: String,
  encode: (word) => word
}).annotations(expecting("text"))
export const Words = Schema.Array(Word).annotations(expecting("a list of words"))

export const seconds = (value: number | undefined): Duration.Duration | undefined =>
  value === undefined ? undefined : Duration.seconds(value)

/** An environment variable, unless it is blank. */
export const variable = (name: string): Effect.Effect<string | undefined> =>
  Effect.map(setting(name), (value) => value.trim() || undefined)
