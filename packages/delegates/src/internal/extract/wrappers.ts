/** Code that a model has put inside JSON or XML, as it would for a tool call. */
import { mask } from "@coder/syntax/Fragments"
import type { Language } from "@coder/syntax/Languages"
import * as Option from "effect/Option"

const parseJson = Option.liftThrowable((text: string): unknown => JSON.parse(text))

const NOT_CODE = /explan|reason|thought|think|note|descr|test|usage|example|name|path|lang|summary/i

const stringsIn = (value: unknown): ReadonlyArray<string> => {
  if (typeof value === "string") return value.startsWith("{") ? fromJson(value) : [value]
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return [value.join("\n")]
  if (typeof value !== "object" || value === null) return []
  return Object.entries(value).flatMap(([key, inner]) => (NOT_CODE.test(key) ? [] : stringsIn(inner)))
}

const fromJson = (text: string): ReadonlyArray<string> => {
  // Models put real line breaks inside JSON strings.
  const escaped = text.replace(/"(?:\\.|[^"\\])*"/gs, (string) =>
    string.replaceAll("\n", "\\n").replaceAll("\t", "\\t")
  )
  return Option.match(parseJson(escaped), { onNone: () => [], onSome: stringsIn })
}

const JSON_VALUE = /^(?:[^\n=({[]*\n){0,5}?(?:<\w+>)?[ \t]*((?:\[\s*)?\{\s*"[\s\S]*\}(?:\s*\])?)/
const NAMES = "code|answer|solution|file|content|source|output|response|result|final|final_answer|python|pre|program"
const ELEMENT = new RegExp(
  `<(${NAMES})(?:\\s[^<>]*)?>([\\s\\S]*?)</\\1>|\\[(PYTHON|CODE)\\]([\\s\\S]*?)\\[/\\3\\]`,
  "gi"
)
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", "#39": "'", "#x27": "'" }

const content = (inner: string): string => {
  const raw = /^\s*<!\[CDATA\[([\s\S]*)\]\]>\s*$/.exec(inner)?.[1]
  if (raw !== undefined) return raw
  // Code with a bare `<` was not escaped, so any entity in it is its own.
  if (inner.includes("<")) return inner
  return inner.replace(/&(#?\w+);/g, (entity, name: string) => ENTITIES[name] ?? entity)
}

/** The texts inside the wrapper, or none if `text` is not wrapped. */
export const unwrapped = (text: string, language: Language): ReadonlyArray<string> => {
  const json = JSON_VALUE.exec(text)?.[1] ?? /^\s*(".*\\n.*")\s*$/.exec(text)?.[1]
  const strings = json === undefined ? [] : fromJson(json)
  if (strings.length > 0) return strings
  const elements = [...text.matchAll(ELEMENT)]
  if (elements.length === 0) return []
  const masked = mask(text, language)
  return elements
    .filter(({ index }) => masked[index] === text[index] && /(?:^|\n|>|:)[ \t]*$/.test(text.slice(0, index).slice(-80)))
    .map((match) => content(match[2] ?? match[4] ?? "").replace(/^\n/, ""))
}
