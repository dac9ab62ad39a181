/** Adds to `coder.yaml`, keeping its other keys and its comments. */
import { decode } from "@coder/host/Decode"
import { indentOf, plainLines } from "@coder/host/Text"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import Yaml from "yaml"
import * as Errors from "../../Errors.js"
import * as Inputs from "../../Inputs.js"
import type { JobError } from "../../JobError.js"
import { Words } from "../../Values.js"
import type { Edit } from "./edits.js"

/** A member to add to the list at a key, or `true` for a key that is a flag. */
export interface Addition {
  readonly key: `${"verify" | "sandbox"}.${string}`
  readonly value: string | number | true | object
}

const member = (value: unknown, key: string): unknown => (Predicate.isRecord(value) ? value[key] : undefined)

const parse = (path: string, text: string): Effect.Effect<Yaml.Document, JobError> => {
  const document = Yaml.parseDocument(plainLines(text), { merge: true })
  const [error] = document.errors
  if (error) return Errors.config(`${path}: not valid YAML, at line ${error.linePos?.[0].line}.`)
  return document.toJS() === null || Yaml.isMap(document.contents)
    ? Effect.succeed(document)
    : Errors.config(`${path}: expected sections such as verify and sandbox.`)
}

const add = (document: Yaml.Document, { key, value }: Addition): void => {
  const [section = "", name = ""] = key.split(".")
  const held = member(document.toJS(), section)
  const replace = (path: ReadonlyArray<string>, by: unknown) => {
    const old = document.getIn(path, true)
    const comments = Yaml.isNode(old) ? [old.commentBefore, old.comment].filter(Boolean) : []
    const node = Object.assign(document.createNode(by), { commentBefore: comments.join("\n") || undefined })
    if (path.length === 0) document.contents = node
    else document.setIn(path, node)
  }
  // What is blank, or comes from an alias, has no node of its own to add to.
  if (!Yaml.isMap(document.contents)) replace([], {})
  if (!Yaml.isMap(document.get(section))) replace([section], held ?? {})
  if (value === true) return document.setIn([section, name], true)
  if (!Yaml.isSeq(document.getIn([section, name]))) replace([section, name], member(held, name) ?? [])
  document.addIn([section, name], document.createNode(value))
}

/** The file's own `verify.commands`. */
export const commandsIn = (path: string, text: string): Effect.Effect<ReadonlyArray<Inputs.Argv>, JobError> =>
  Effect.gen(function* () {
    const document = yield* parse(path, text)
    const commands = member(member(document.toJS(), "verify"), "commands") ?? []
    const Listed = Schema.Array(Schema.Union(Schema.String, Words))
    return yield* Effect.mapError(
      Either.flatMap(Either.mapLeft(decode(Listed, commands), Errors.config), Inputs.argvs),
      ({ message }) => Errors.config(`${path}: verify.commands: ${message}`)
    )
  })

export const configEdit = (
  path: string,
  before: string,
  additions: ReadonlyArray<Addition>
): Effect.Effect<Edit, JobError> =>
  Effect.gen(function* () {
    if (additions.length === 0) return { path, before, after: before }
    const document = yield* parse(path, before)
    for (const addition of additions) add(document, addition)
    const indent = indentOf(/^ +\w+:/m.exec(before)?.[0] ?? "  ").length
    const text = document.toString({ indent, lineWidth: 0, flowCollectionPadding: /[[{] /.test(before) })
    return { path, before, after: before.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text }
  })
