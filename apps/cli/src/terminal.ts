/** Questions for the person at the terminal. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { openSync } from "node:fs"
import { createInterface } from "node:readline"
import { isatty, ReadStream } from "node:tty"

export interface Terminal {
  /** The file descriptor that the keys come from. */
  readonly keyboard: number
  /** Gives the next line that is typed, or undefined at the end of input. */
  readonly ask: (prompt: string) => Effect.Effect<string | undefined>
}

/** There is one reader, opened by the first question, as two would take each other's lines. */
let lines: AsyncIterator<string> | undefined

const on = (keyboard: number): Terminal => ({
  keyboard,
  ask: (prompt) =>
    Effect.tryPromise(() => {
      process.stderr.write(prompt)
      // The terminal keeps its own line editing, and Ctrl-C stays a signal.
      lines ??= createInterface({ input: new ReadStream(keyboard), terminal: false })[Symbol.asyncIterator]()
      return lines.next()
    }).pipe(
      Effect.match({
        onFailure: () => undefined,
        onSuccess: (line) => (line.done === true ? undefined : line.value.trim())
      })
    )
})

/** The terminal, if somebody is at one. If the task came on stdin, the answers come from the terminal itself. */
export const terminal = (taskFile?: string): Option.Option<Terminal> => {
  if (!process.stderr.isTTY) return Option.none()
  const keyboard = taskFile === "-" ? Option.liftThrowable(openSync)("/dev/tty", "r") : Option.liftPredicate(0, isatty)
  return Option.map(keyboard, on)
}

export const confirm = ({ ask }: Terminal, question: string): Effect.Effect<boolean> =>
  Effect.map(ask(`${question} [y/N] `), (answer) => /^y(es)?$/i.test(answer ?? ""))
