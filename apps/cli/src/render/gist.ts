/** A failure in a few words. */
import type { Failure } from "@coder/verifier/Verdict"
import { plain } from "./style.js"

const clipped = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most - 1)}…` : text)

/** Runners print the test's source before what went wrong. The first line that says so is the one to show. */
const TELLING = /^E\s|^compared: |^[\w.$]*(Error|Exception)\b|^assertion\b/

const reason = (message: string): string => {
  const lines = message
    .split("\n", 200)
    .map((line) => line.trim())
    .filter((line) => line !== "")
  const at = Math.max(
    0,
    lines.findIndex((line) => TELLING.test(line))
  )
  const line = lines[at] ?? ""
  // "Expected values to be strictly equal:" only introduces the values.
  return line.endsWith(":") ? (lines[at + 1] ?? line) : line.replace(/^E\s+|^compared: /, "")
}

/** The test's own name, without its file or suite, and why it failed. */
export const gist = ({ id, message }: Pick<Failure, "id" | "message">): string => {
  const name = id.split(/::| > /).at(-1) ?? id
  const parts = [clipped(name, 50), clipped(reason(message), 70)]
  return plain(parts.filter((part) => part !== "").join(": ")).replaceAll(/\s+/g, " ")
}
