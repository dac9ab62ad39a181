/** Splits a command as a shell would, and refuses what only a shell could do. */
import { configError, type VerifierError } from "@coder/host/VerifierError"
import * as Either from "effect/Either"
import { split } from "shlex"

/** Escaped characters and quoted strings, which hold no operators. */
const QUOTED = /\\[^]|'[^']*'|"(?:\\[^]|[^"\\])*"/g

const OPERATOR = /&&|\|\||\$\(|\$\{?[A-Za-z_]\w*\}?|[|&;<>`\n]/

/** On Windows a backslash parts folders, and escapes only a double quote. */
const withLiteralBackslashes = (text: string): string =>
  text.replace(/'[^']*'|"(?:\\"|[^"])*"|\\"?/g, (part) =>
    part.startsWith("'") ? part : part.replace(/\\(?!")/g, "\\\\")
  )

export const words = (command: string): Either.Either<ReadonlyArray<string>, VerifierError> => {
  const refuse = (why: string) => Either.left(configError(why))
  const text = command.trim()
  const escaped = process.platform === "win32" ? withLiteralBackslashes(text) : text
  const bare = escaped.replace(QUOTED, "_")
  if (text === "") return refuse("The command is empty. Give one such as: pytest -q")
  if (/['"\\]/.test(bare)) return refuse(`The command has an unclosed quote or ends in a backslash: ${text}`)
  const operator = OPERATOR.exec(bare)?.[0]
  if (operator !== undefined) {
    const what = operator === "\n" ? "a line break" : `"${operator}"`
    return refuse(
      `The command has ${what}, which needs a shell, and none is involved: ${text}\nUse two commands, or sh -c '...'.`
    )
  }
  if (/^[A-Za-z_]\w*=/.test(bare)) {
    return refuse(`The command starts by setting a variable, which needs a shell. Write: env ${text}`)
  }
  return Either.right(split(escaped))
}
