/** The ways to call coder, and a scripted model for it to call. Each call gives what coder said, unless that was a pass. */
import * as OpenAi from "@coder/delegates/OpenAi"
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import { delta, serve, stream, usage } from "../../packages/delegates/test/loopback.js"
import { BIN, run } from "../history/trial.js"
import { type Place, SECONDS } from "./rounds.js"

type Said = Promise<string | undefined>

const KEPT_CHARACTERS = 1000

const unlessPassed = (result: unknown): string | undefined =>
  Predicate.hasProperty(result, "passed") && result.passed === true
    ? undefined
    : JSON.stringify(result).slice(0, KEPT_CHARACTERS)

export const command = async (args: ReadonlyArray<string>, place: Place, right: ReadonlyArray<number> = [0]): Said => {
  const [{ exit, output }] = await run(process.execPath, [BIN, ...args], { ...place, seconds: SECONDS })
  return exit !== null && right.includes(exit) ? undefined : `exit ${exit}: ${output.slice(-KEPT_CHARACTERS)}`
}

export const library = <E>(job: Effect.Effect<unknown, E, FileSystem>, { signal }: Place): Said =>
  Effect.runPromise(
    job.pipe(
      Effect.match({ onFailure: String, onSuccess: unlessPassed }),
      Effect.provide(NodeFileSystem.layer),
      Logger.withMinimumLogLevel(LogLevel.Error)
    ),
    { signal }
  )

/** One server for a whole scope, which `open` starts if it has not yet. */
export const mcp = (flags: ReadonlyArray<string>, { cwd, signal }: Place) =>
  Effect.map(
    Effect.acquireRelease(
      Effect.sync(() => new Client({ name: "speed", version: "1" })),
      (client) => Effect.promise(() => client.close())
    ),
    (client) => ({
      open: async (): Promise<void> => {
        if (client.transport !== undefined) return
        const env = Record.filter(process.env, Predicate.isString)
        const args = [BIN, "mcp", ...flags]
        await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "ignore" }))
      },
      call: async (name: string, input: Record<string, unknown> = {}): Said => {
        const options = { timeout: SECONDS * 1000, signal: AbortSignal.any([signal]) }
        const result = await client.callTool({ name, arguments: input }, undefined, options)
        return unlessPassed(result.structuredContent ?? result.content)
      }
    })
  )

/** An OpenAI endpoint on loopback, for the length of a scope. */
export const scripted = (reply: () => string) =>
  Effect.map(
    serve((response, request) =>
      request.method === "POST"
        ? stream(delta({ content: reply() }, "stop"), usage(1), "[DONE]")(response, request)
        : response.writeHead(404).end()
    ),
    ({ origin }) => ({
      flags: ["--url", `${origin}/v1`, "--model", "scripted"],
      model: OpenAi.model({ url: `${origin}/v1`, model: "scripted" })
    })
  )

export const replacing = (path: string, before: string, after: string): string =>
  [path, "```", "<<<<<<< SEARCH", before, "=======", after, ">>>>>>> REPLACE", "```"].join("\n")
