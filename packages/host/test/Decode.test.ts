import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { decode } from "../src/Decode.js"

const Shape = Schema.Struct({
  name: Schema.String,
  allowed_files: Schema.optional(Schema.Array(Schema.String)),
  limits: Schema.optional(Schema.Struct({ depth: Schema.Int }))
})

it.each([
  [{ nmae: "a" }, "unknown key nmae. Did you mean name? name is missing."],
  [{ name: "a", allowed: [] }, "unknown key allowed. Did you mean allowed_files?"],
  [{ name: "a", colour: 1 }, "unknown key colour. Use one of: name, allowed_files, limits."],
  [{ name: "a", allowed_files: "sk-secret" }, "allowed_files must be a list."],
  [{ name: "a", allowed_files: ["a", 1] }, "allowed_files[1] must be a string."],
  [{ name: "a", limits: { depth: 1.5 } }, "limits.depth must be an integer."],
  [3, "the value must be a mapping of keys to values."]
])("explains %j", (input, message) => {
  expect(decode(Shape, input)).toEqual(Either.left(message))
})
