/** Tool calls that a model wrote into its text, as happens when the server has no parser for its format. */
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { ToolCall, ToolSpec } from "../../Model.js"

interface Written {
  readonly at: number
  readonly name: string
  readonly input: unknown
}

const json = Schema.decodeOption(Schema.parseJson())
const named = Schema.decodeOption(
  Schema.parseJson(
    Schema.Struct({
      name: Schema.String,
      arguments: Schema.optional(Schema.Unknown),
      parameters: Schema.optional(Schema.Unknown)
    })
  )
)

/** Where the JSON object that opens at `start` ends. */
const endOfObject = (text: string, start: number): number => {
  let depth = 0
  for (let at = start, quoted = false; at < text.length; at++) {
    const char = text[at]
    if (char === "\\") at++
    else if (char === '"') quoted = !quoted
    else if (!quoted && char === "{") depth++
    else if (!quoted && char === "}" && --depth === 0) return at + 1
  }
  return text.length
}

/** `{"name": "read", "arguments": {...}}`, whatever tag, fence or list is round it. */
const inJson = (text: string): ReadonlyArray<Written> => {
  const found: Array<Written> = []
  const opening = /\{\s*"(?:name|arguments|parameters|type"\s*:\s*"function",\s*"name)"\s*:/g
  for (let match = opening.exec(text); match !== null; match = opening.exec(text)) {
    opening.lastIndex = endOfObject(text, match.index)
    const call = Option.getOrUndefined(named(text.slice(match.index, opening.lastIndex)))
    if (call !== undefined) found.push({ at: match.index, name: call.name, input: call.arguments ?? call.parameters })
  }
  return found
}

/** Each closed `<tag=name>` or `<tag name="name">`, with what it holds. */
const elements = (text: string, tags: string) => {
  const found: Array<{ readonly at: number; readonly name: string; readonly body: string }> = []
  const opening = new RegExp(`<(${tags})(?:=| name=)"?([\\w.-]+)"?>`, "g")
  for (let match = opening.exec(text); match !== null; match = opening.exec(text)) {
    const end = text.indexOf(`</${match[1]}>`, opening.lastIndex)
    if (end === -1) break
    found.push({ at: match.index, name: match[2] ?? "", body: text.slice(opening.lastIndex, end) })
    opening.lastIndex = end
  }
  return found
}

const takesText = (tool: ToolSpec | undefined, parameter: string): boolean =>
  ["properties", parameter, "type"].reduce<unknown>(
    (value, key) => (Predicate.hasProperty(value, key) ? value[key] : undefined),
    tool?.parameters
  ) === "string"

/** `<function=read><parameter=path>a.py</parameter></function>`, or the same with JSON inside. */
const inXml = (text: string, tools: ReadonlyArray<ToolSpec>): ReadonlyArray<Written> =>
  elements(text, "function|invoke").map(({ at, name, body }) => {
    if (body.trimStart().startsWith("{")) return { at, name, input: body }
    const tool = tools.find((one) => one.name === name)
    const entries = elements(body, "parameter").map((parameter) => {
      const value = parameter.body.replace(/^\n|\n$/g, "")
      return [parameter.name, takesText(tool, parameter.name) ? value : Option.getOrElse(json(value), () => value)]
    })
    return { at, name, input: Object.fromEntries(entries) }
  })

/** The calls in `text` to tools that exist, and the words before them. */
export const writtenCalls = (
  text: string,
  tools: ReadonlyArray<ToolSpec>,
  turn: number
): { readonly content: string; readonly toolCalls: ReadonlyArray<ToolCall> } => {
  // One form may quote the other in an argument, so the one that starts first is meant.
  const [calls = []] = [inXml(text, tools), inJson(text)]
    .map((found) => found.filter(({ name }) => tools.some((tool) => tool.name === name)))
    .filter((found) => found.length > 0)
    .sort((a, b) => (a[0]?.at ?? 0) - (b[0]?.at ?? 0))
  if (calls[0] === undefined) return { content: text, toolCalls: [] }
  return {
    content: text
      .slice(0, text.lastIndexOf("\n", calls[0].at) + 1)
      .trim()
      .replace(/(<\w+>|```\w*)$/, "")
      .trim(),
    toolCalls: calls.map(({ name, input = {} }, index) => ({
      // Mistral's template takes only ids of nine letters and digits.
      id: `t${String(turn * 10_000 + index).padStart(8, "0")}`,
      name,
      arguments: Predicate.isString(input) ? input : JSON.stringify(input)
    }))
  }
}
