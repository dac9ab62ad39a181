/** Markdown in which whatever came from a user, a model or a test stays text. */
import { abridged, fenced } from "./Text.js"

const oneLine = (value: string): string =>
  value.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu, " ").trim()

const ENTITIES: Readonly<Record<string, string>> = { "<": "&lt;", ">": "&gt;", "&": "&amp;" }

export const text = (value: string): string =>
  oneLine(value)
    .replace(/[\\`*[\]|~#$@]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, "\\$&")
    .replace(/[<>&]/g, (character) => ENTITIES[character] ?? "")

export const block = (value: string, tag: string): string => fenced(value.replace(/[^\P{Cc}\n\t]/gu, "").trimEnd(), tag)

export const list = (title: string, items: ReadonlyArray<string>, limit = Infinity): ReadonlyArray<string> =>
  items.length === 0
    ? []
    : [
        `${title}:`,
        abridged(items, limit)
          .map((item) => `- ${text(item)}`)
          .join("\n")
      ]
