/** Top-level keys that were meant for coder. Any other is another program's, such as protoAgent's. */
import { near } from "@coder/host/Decode"
import * as Predicate from "effect/Predicate"
import * as SchemaAST from "effect/SchemaAST"
import { Config } from "./schema.js"

const keysOf = (ast: SchemaAST.AST): ReadonlyArray<SchemaAST.PropertySignature> =>
  SchemaAST.isUnion(ast) ? ast.types.flatMap(keysOf) : SchemaAST.isTypeLiteral(ast) ? ast.propertySignatures : []

export const SECTIONS: ReadonlyArray<string> = keysOf(Config.ast).map(({ name }) => String(name))

/** Where each of our settings belongs. */
const HOMES = new Map([
  ...["url", "model", "api_key", "api_key_env"].map((key) => [key, "an entry of delegates"] as const),
  ...keysOf(Config.ast).flatMap((section) =>
    keysOf(section.type).map(({ name }) => [String(name), String(section.name)] as const)
  )
])

/** protoAgent has sections with the names of these settings. */
const SHARED_NAMES = ["model", "network"]

/** A slip keeps the first letter or all the rest: `codr` and `oder` are slips for `coder`, and `model` is not. */
const slipFor = (key: string, known: ReadonlyArray<string>): string | undefined => {
  const meant = near(key, known)
  const word = key.toLowerCase()
  return meant !== undefined && (meant[0] === word[0] || (meant.length > 3 && word.endsWith(meant.slice(1))))
    ? meant
    : undefined
}

/** A sentence for each key that would otherwise be ignored against its author's wish. */
export const strayKeys = (document: Readonly<Record<string, unknown>>): ReadonlyArray<string> =>
  Object.entries(document).flatMap(([key, value]) => {
    const isSection = value === null || Predicate.isRecord(value)
    if (SECTIONS.includes(key) || (isSection && SHARED_NAMES.includes(key))) return []
    const section = slipFor(key, SECTIONS)
    // `delegate: cheap` is a setting out of place, and `delegate:` above a list is a misspelt section.
    if (HOMES.has(key) && (section === undefined || typeof value !== "object")) {
      return [`${key} does not belong at the top level. Indent it under ${HOMES.get(key)}.`]
    }
    if (section !== undefined) return [`unknown section ${key}. Did you mean ${section}?`]
    const setting = isSection ? undefined : slipFor(key, [...HOMES.keys()])
    return setting === undefined ? [] : [`unknown key ${key}. Did you mean ${setting}, under ${HOMES.get(setting)}?`]
  })
