/** An agent's process, as a stream of protocol messages and a log of all else that it prints. */
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk"
import * as Host from "@coder/host/Host"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Path from "node:path"
import { createInterface } from "node:readline"
import { stripVTControlCharacters } from "node:util"
import { rejected } from "../errors.js"
import type { Agent } from "./agent.js"
import { environmentOf } from "./environment.js"

export interface Process {
  readonly stream: Stream
  readonly exit: Effect.Effect<number>
  /** The end of its standard error and of its stray standard output. */
  readonly log: () => string
}

const LOG_CHARS = 1500
const LINE_MIB = 32

const decodeMessage = Schema.decodeOption(
  Schema.parseJson(
    Schema.declare((value): value is AnyMessage => Schema.is(Schema.Struct({ jsonrpc: Schema.Literal("2.0") }))(value))
  )
)

export const start = (program: Agent, directory: string): Effect.Effect<Process, ProposerError, Scope.Scope> =>
  Effect.gen(function* () {
    const { name, command, args = [] } = program
    // A relative command means what it meant where the user wrote it, not in the agent's folder.
    const executable = Path.basename(command) === command ? command : Path.resolve(command)
    const child = yield* Host.spawn({
      argv: [executable, ...args],
      cwd: directory,
      env: { ...Record.map({ ...process.env }, () => undefined), ...environmentOf(program), PWD: directory }
    }).pipe(Effect.mapError((error) => rejected(`${name} could not be started: ${error.message}`, error)))

    let log = ""
    const keep = (text: string) => {
      log = (log + text).slice(-LOG_CHARS)
    }
    child.stderr.setEncoding("utf8").on("data", keep)

    // The SDK's own reader answers each log line with a protocol error and drops it.
    const lines = createInterface({ input: child.stdout, crlfDelay: Infinity })
    const readable = new ReadableStream<AnyMessage>({
      start: (controller) => {
        lines.on("line", (line) =>
          Option.match(decodeMessage(line), {
            onNone: () => keep(`${line}\n`),
            onSome: (message) => controller.enqueue(message)
          })
        )
        lines.on("close", () => controller.close())
        let unended = 0
        child.stdout.on("data", (chunk: Buffer) => {
          const end = chunk.lastIndexOf("\n")
          unended = end === -1 ? unended + chunk.length : chunk.length - end - 1
          if (unended <= LINE_MIB * 2 ** 20) return
          lines.removeAllListeners().close()
          controller.error(new Error(`it printed a line over the limit of ${LINE_MIB} MiB`))
        })
      },
      cancel: () => void lines.removeAllListeners()
    })
    // Writing to an agent that has died fails too, but its exit code is the better error to report.
    child.stdin.on("error", () => {})
    const writable = new WritableStream<AnyMessage>({
      write: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`)
    })
    return { stream: { readable, writable }, exit: child.exit, log: () => stripVTControlCharacters(log).trim() }
  })
