/** Follows a started command to its end. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { free, Lines, Tail } from "../../Output.js"
import type { Tree } from "../../ProcessTree.js"
import type { Limits, Outcome, Serving } from "./terms.js"

export type Running = Pick<Tree, "stdout" | "stderr" | "exit" | "kill" | "drained">

/** Collects the output of a tree, and ends the tree at the command's time limit. Call it straight after the start. */
export const follow = (tree: Running, command: Serving, limits: Limits): Effect.Effect<Outcome> =>
  Effect.gen(function* () {
    const tail = new Tail(limits.outputBytes)
    const { onLine } = command
    const splitters = (["stdout", "stderr"] as const).map((stream) => {
      const lines = onLine && new Lines((line) => onLine(line, stream))
      tree[stream].on("data", (chunk: Buffer) => {
        tail.add(chunk)
        lines?.add(chunk)
        free(chunk)
      })
      return lines
    })

    const exit = Effect.interruptible(Effect.timeoutOption(tree.exit, command.timeout))
    const exitCode = yield* command.expired === undefined
      ? exit
      : Effect.raceFirst(exit, Effect.interruptible(Effect.as(command.expired, Option.none<number>())))
    yield* tree.kill
    yield* tree.drained
    for (const lines of splitters) lines?.end()
    return {
      exitCode: Option.getOrElse(exitCode, () => -1),
      timedOut: Option.isNone(exitCode),
      output: tail.text(),
      outputBytes: tail.total
    }
  })

/** The outcome with a word of ours at the end of its output. */
export const withLastLine = (outcome: Outcome, text: string): Outcome => {
  const line = `\ncoder: ${text}\n`
  return { ...outcome, output: outcome.output + line, outputBytes: outcome.outputBytes + Buffer.byteLength(line) }
}

/** The outcome with a last line that says why the command was stopped. */
export const stopped = (outcome: Outcome, why: string): Outcome => ({
  ...withLastLine(outcome, `stopped: ${why}`),
  exitCode: -1,
  stopped: why
})
