/** The wire: tools and the prompt over stdio, with progress and cancellation. */
import * as Errors from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import * as Progress from "@coder/ladder/Progress"
import type { FileSystem } from "@effect/platform/FileSystem"
import { Server } from "@modelcontextprotocol/sdk/server/index.js"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js"
import * as Mcp from "@modelcontextprotocol/sdk/types.js"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as FiberSet from "effect/FiberSet"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import * as Struct from "effect/Struct"
import { Writable } from "node:stream"
import subagent from "../../../../agents/coder.md"
import manifest from "../../../../package.json" with { type: "json" }
import { attemptLine } from "../render/progress.js"
import { plainJson } from "../render/style.js"
import { type Answer, refusal, type Tool } from "./tool.js"

const MESSAGE_MIB = 10

const PROMPT = {
  name: "coder",
  description: "Have coder write a module that passes the given tests, and relay its verdict",
  arguments: [
    { name: "task", description: "What to implement" },
    { name: "tests", description: "The tests that it must pass" }
  ]
}

const promptText = ({ task, tests }: Readonly<Record<string, string>> = {}): string =>
  [subagent.replace(/^---[^]*?---\s*/, ""), task && `Task:\n${task}`, tests && `Tests:\n${tests}`]
    .filter(Boolean)
    .join("\n\n")

const toWire = ({ value, structured, isError }: Answer): Mcp.CallToolResult => ({
  content: [{ type: "text", text: plainJson(JSON.stringify(value)) }],
  ...(structured ? { structuredContent: { ...value } } : {}),
  isError
})

/** Reports each attempt, and a sign of life in between, since clients reset their timeout on progress. */
const withProgress = <A, R>(
  work: Effect.Effect<A, never, R>,
  send: (progress: number, message: string) => Promise<void>
) =>
  Effect.suspend(() => {
    let sent = 0
    const tell = (message: string) => Effect.ignore(Effect.tryPromise(() => send(++sent, message)))
    const attempts = Progress.layer(({ kind, attempt }) =>
      kind === "finished" ? tell(attemptLine(attempt)) : Effect.void
    )
    const heartbeat = Effect.zipRight(Effect.repeat(tell("working"), Schedule.spaced("5 seconds")), Effect.never)
    return Effect.raceFirst(Effect.provide(work, attempts), heartbeat)
  })

/** Serves until the client goes away. Calls still under way then end with the scope. */
export const serve = (tools: ReadonlyArray<Tool>): Effect.Effect<void, JobError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const run = yield* FiberSet.makeRuntimePromise<FileSystem>()
    const server = new Server(
      { name: "coder", version: manifest.version },
      { capabilities: { tools: {}, prompts: {} } }
    )
    const unknown = (kind: string, name: string) =>
      new Mcp.McpError(Mcp.ErrorCode.InvalidParams, `there is no ${kind} ${name}`)

    server.setRequestHandler(Mcp.ListToolsRequestSchema, () => ({
      tools: tools.map(Struct.omit("prepare"))
    }))
    server.setRequestHandler(Mcp.CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
      const tool = tools.find(({ name }) => name === params.name)
      if (tool === undefined) throw unknown("tool", params.name)
      const work = Either.getOrElse(tool.prepare(params.arguments), (fault) =>
        Effect.succeed(refusal(Errors.describe(fault)))
      )
      const progressToken = params._meta?.progressToken
      const reported =
        progressToken === undefined
          ? work
          : withProgress(work, (progress, message) =>
              sendNotification({ method: "notifications/progress", params: { progressToken, progress, message } })
            )
      const cancelled = Effect.async<never>((resume) => {
        if (signal.aborted) resume(Effect.interrupt)
        signal.addEventListener("abort", () => resume(Effect.interrupt))
      })
      return run(Effect.map(Effect.raceFirst(cancelled, reported), toWire))
    })

    server.setRequestHandler(Mcp.ListPromptsRequestSchema, () => ({ prompts: [PROMPT] }))
    server.setRequestHandler(Mcp.GetPromptRequestSchema, ({ params }) => {
      if (params.name !== PROMPT.name) throw unknown("prompt", params.name)
      return { messages: [{ role: "user", content: { type: "text", text: promptText(params.arguments) } }] }
    })

    yield* Effect.async<void, JobError>((resume) => {
      const gone = () => resume(Effect.void)
      // The transport closes by itself only at its limit.
      server.onclose = () => resume(Errors.usage(`a message from the client is over the limit of ${MESSAGE_MIB} MiB.`))
      process.stdin.once("end", gone).once("close", gone)
      process.stdout.once("error", gone)
      // Clients log the wire as it is. Each write is one whole message.
      const wire = new Writable({
        write: (message: Buffer, _, done) => void process.stdout.write(plainJson(message.toString()), () => done())
      })
      const transport = new StdioServerTransport(process.stdin, wire, {
        maxBufferSize: MESSAGE_MIB * 2 ** 20
      })
      server.connect(transport).catch((error: unknown) => resume(Effect.die(error)))
    })
  })
