/** Runs one command to its end: Node's layers, signals, what goes to stdout, and the exit code. */
import { spellAs } from "@coder/host/Spelling"
import * as Errors from "@coder/jobs/Errors"
import { failureReport } from "@coder/jobs/Reports"
import { variable } from "@coder/jobs/Values"
import * as Journal from "@coder/verifier/Journal"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { getOrElse } from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import { type CommandError, Exit, exitCode, explain } from "./exit.js"
import * as Screen from "./render/screen.js"
import { type Counts, Spent } from "./render/spent.js"
import { errorLine, jsonText } from "./render/style.js"
import { FLAGS } from "./spelling.js"

/** What a command hands back to be printed. */
export interface Outcome {
  /** Stdout under `--json`. */
  readonly json: unknown
  /** Stdout otherwise, written as it is. */
  readonly text: string
  /** Lines for stderr, after the result. */
  readonly summary?: ReadonlyArray<string>
  readonly exitCode: number
}

export type Handler = Effect.Effect<Outcome, CommandError, FileSystem | Scope.Scope>

interface Mode {
  readonly json: boolean
}

const failure = (cause: Cause.Cause<CommandError>, spent: Counts): Outcome => {
  const report = failureReport(explain(cause), spent)
  // A job that is refused leaves no record.
  const id = report.error.kind === "interrupted" ? spent.runId : undefined
  return {
    json: { ...report, run_id: id },
    text: "",
    summary: [errorLine(report.error.message), ...(id === undefined ? [] : [`To go on from here, add --resume ${id}`])],
    exitCode: exitCode(report)
  }
}

export const launch = (handler: Handler, mode: Mode): void => {
  spellAs(FLAGS)
  const screen = Screen.make(process.stderr, Effect.runSync(variable("TERM")))
  const spent = { generations: 0, candidates: 0 }
  // A reader such as `head` may close its pipe early.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {})

  const fiber = Effect.runFork(
    Effect.zipRight(Journal.recover("."), handler).pipe(
      Effect.scoped,
      Effect.provideService(Spent, spent),
      Effect.provide([NodeFileSystem.layer, Screen.layer(screen)])
    )
  )
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => Effect.runFork(Fiber.interrupt(fiber)))
  // A fiber that only waits does not keep Node alive.
  setInterval(() => {}, 2 ** 30)

  fiber.addObserver((exit) => {
    const outcome = getOrElse(exit, (cause) => failure(cause, spent))
    screen.close()
    process.stdout.write(mode.json ? jsonText(outcome.json) : outcome.text, (error) => {
      const lost = error instanceof Error && !("code" in error && error.code === "EPIPE")
      for (const line of outcome.summary ?? []) screen.say(line)
      if (lost) screen.say(errorLine(`could not write the result to stdout: ${error.message}`))
      process.stderr.write("", () => process.exit(lost ? Exit.unusable : outcome.exitCode))
    })
  })
}

/** Ends with a usage error that was found before any command ran. */
export const refuse = (message: string, mode: Mode & { readonly hook: boolean }): void => {
  // Claude Code takes exit 2 from a Stop hook as "keep working", which a mistyped flag would repeat for ever.
  const inHook = Effect.succeed({ json: {}, text: "", summary: [errorLine(message)], exitCode: Exit.failed })
  launch(mode.hook ? inHook : Errors.usage(message), mode)
}
