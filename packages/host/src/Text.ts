/** Small readers and writers of text and names. */
import { isUtf8 } from "node:buffer"
import { createHash } from "node:crypto"
import * as path from "node:path"

export { escape as escapeRegExp } from "effect/RegExp"

/** Whether a string can hold these bytes with no loss: they are UTF-8, with no NUL. */
export const isText = (bytes: Uint8Array): boolean => isUtf8(bytes) && !bytes.includes(0)

/** Git's rule. What is neither this nor {@link isText} is in another encoding, and can be read but not written back. */
export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, 8000).includes(0)

/** Drops a byte order mark, and puts U+FFFD for what is not UTF-8. */
export const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes)

/** With LF line ends and no byte order mark. */
export const plainLines = (text: string): string => text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n")

/** Without any white space, to compare texts that may be laid out differently. */
export const squeezed = (text: string): string => text.replace(/\s+/g, "")

export const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? ""

/** A Markdown code block, whose fence is longer than any run of backticks in `text` and so cannot be closed by it. */
export const fenced = (text: string, tag = ""): string => {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = "`".repeat(longest + 1)
  return `${fence}${tag}\n${text.replaceAll("\r\n", "\n").replace(/\n$/, "")}\n${fence}`
}

/** The first group of every match. */
export const captures = (text: string, pattern: RegExp): ReadonlyArray<string> =>
  [...text.matchAll(pattern)].flatMap((match) => match[1] ?? [])

/** A file's name without its folder and its extensions. */
export const stem = (file: string): string => path.basename(file).replace(/(?<=.)\..*$/, "")

export const withoutBom = (text: string): string => text.replace(/^\uFEFF/, "")

/** The first `most` items, and one more that counts the rest: `["a", "b", "and 3 more"]`. */
export const abridged = (items: ReadonlyArray<string>, most: number): ReadonlyArray<string> =>
  items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items

/** `a, b and 3 more`. */
export const listed = (items: ReadonlyArray<string>, most: number): string =>
  [items.slice(0, most).join(", "), ...abridged(items, most).slice(most)].join(" ")

/** The start of a text's SHA-256, in hexadecimal, to name a cache or a file by. */
export const digest = (text: string, length: number): string =>
  createHash("sha256").update(text).digest("hex").slice(0, length)
