/** Colour, and the taming of text from models and tests before it reaches a terminal. */
import { styleText } from "node:util"

export type Colour = "red" | "green" | "yellow" | "cyan" | "dim" | "bold"

/** Colours `text` if `stream` is a terminal that wants it. `NO_COLOR` turns it off. */
export const paint = (colour: Colour, text: string, stream: NodeJS.WriteStream = process.stderr): string =>
  stream.isTTY && stream.hasColors() ? styleText(colour, text, { validateStream: false }) : text

/** Shows as escapes the control characters, other than tabs and line ends, and those that reorder what is shown. */
export const plain = (text: string): string =>
  text.replaceAll(/(?![\t\n]|\r\n)\p{Cc}|[\u202a-\u202e\u2066-\u2069]/gu, (char) => {
    const code = char.charCodeAt(0).toString(16)
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`
  })

/** The first line of `text`, made plain. */
export const headline = (text: string): string => plain(text.trim().split(/\r?\n/, 1)[0] ?? "")

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

export const errorLine = (message: string): string => `${paint("red", "error:")} ${plain(message)}`

export const bar = (fraction: number, width = 24): string => {
  const filled = Math.round(Math.min(1, Math.max(0, fraction)) * width)
  return "█".repeat(filled) + "░".repeat(width - filled)
}

/** Exact in a pipe, and plain on a terminal. */
export const forStdout = (text: string): string => (process.stdout.isTTY ? plain(text) : text)

/** JSON may hold as they are the upper control characters, which some terminals obey, and those that reorder text. */
export const plainJson = (json: string): string =>
  json.replaceAll(
    /[\x7f-\x9f\u2028\u2029\p{Bidi_Control}]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`
  )

export const jsonText = (value: unknown): string => `${plainJson(JSON.stringify(value, null, 2))}\n`
