/** Runs the built command as a user would, in a throwaway project, against a scripted loopback endpoint. */
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { json, text } from "node:stream/consumers"
import { fileURLToPath } from "node:url"
import { expect, onTestFinished } from "vitest"

export const BIN = fileURLToPath(new URL("../../../bin/coder.js", import.meta.url))

export const PATIENCE = { timeout: 120_000 }

export const fenced = (code: string, tag = "python") => `Here it is:\n\`\`\`${tag}\n${code}\`\`\`\n`

export interface ChatRequest {
  readonly model: string
  readonly temperature?: number
  readonly authorization: string | undefined
  /** All the messages, joined. */
  readonly prompt: string
}

/** Text to stream, an HTTP error, a delta of one's own (tool calls, say), or silence. */
export type Answer = string | { status: number; message: string } | { delta: object } | { hang: true }

export const endpoint = async (
  answers: ReadonlyArray<Answer> | ((request: ChatRequest) => Answer | Promise<Answer>)
) => {
  const requests: Array<ChatRequest> = []
  const server = createServer((incoming, response) => {
    const fail = (status: number, message: string) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }))
    if (incoming.method === "GET") {
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ data: [{ id: "m" }] }))
      return
    }
    void json(incoming).then(async (parsed) => {
      const body = parsed as { model: string; messages: Array<{ content: string | null }> }
      const prompt = body.messages.map((message) => message.content).join("\n")
      const request = { ...body, prompt, authorization: incoming.headers.authorization }
      const index = requests.push(request) - 1
      const answer = typeof answers === "function" ? await answers(request) : answers[index]
      if (answer === undefined) return fail(401, "the script has run out")
      if (typeof answer === "object" && "hang" in answer) return
      if (typeof answer === "object" && "status" in answer) return fail(answer.status, answer.message)
      const delta = typeof answer === "string" ? { content: answer } : answer.delta
      const events = [
        { choices: [{ index: 0, delta, finish_reason: "stop" }] },
        { choices: [], usage: { prompt_tokens: 1000, completion_tokens: 20 } }
      ]
      response.writeHead(200, { "content-type": "text/event-stream" })
      response.end(`${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")}data: [DONE]\n\n`)
    })
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  return { url, requests, flags: ["--url", url, "--model", "m"] }
}

export const finish = async (child: ChildProcess) => {
  const read = (stream: NodeJS.ReadableStream | null) => (stream === null ? "" : text(stream))
  const [stdout, stderr] = await Promise.all([read(child.stdout), read(child.stderr), once(child, "close")])
  return {
    code: child.exitCode,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout)
    }
  }
}

export const project = (files: Readonly<Record<string, string | Uint8Array>> = {}) => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "coder-test-")))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  const dir = join(root, "my projéct")
  const write = (path: string, content: string | Uint8Array) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true })
    writeFileSync(join(dir, path), content)
  }
  mkdirSync(dir)
  for (const [path, content] of Object.entries(files)) write(path, content)

  const inherited = Object.entries(process.env).filter(([name]) => !/^(OPENAI_|FORCE_COLOR|NO_COLOR)/.test(name))
  const env = {
    ...Object.fromEntries(inherited),
    XDG_CONFIG_HOME: join(root, "config"),
    XDG_STATE_HOME: join(root, "state")
  }
  const start = (args: ReadonlyArray<string>, options: { env?: object; cwd?: string; stdin?: string } = {}) => {
    const cwd = join(dir, options.cwd ?? ".")
    const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...env, ...options.env } })
    onTestFinished(() => void child.kill())
    child.stdin.on("error", () => {}).end(options.stdin)
    return child
  }
  return {
    dir,
    env,
    write,
    read: (path: string) => readFileSync(join(dir, path), "utf8"),
    start,
    coder: (...args: Parameters<typeof start>) => finish(start(...args))
  }
}

/** Starts `coder mcp` under the official client. */
export const connect = async (flags: ReadonlyArray<string>, home = project()) => {
  const client = new Client({ name: "test", version: "1" })
  const args = [BIN, "mcp", "--concurrency", "1", ...flags]
  const env = home.env as Record<string, string>
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: home.dir, env, stderr: "ignore" })
  )
  onTestFinished(() => client.close())
  // Listing makes the client check each result against its tool's output schema.
  const { tools } = await client.listTools()
  const call = async (name: string, input: Record<string, unknown> = {}, options: RequestOptions = {}) => {
    const result = await client.callTool({ name, arguments: input }, undefined, { ...PATIENCE, ...options })
    const value = JSON.parse((result.content as Array<{ text: string }>)[0]?.text ?? "")
    if (result.structuredContent !== undefined) expect(result.structuredContent).toEqual(value)
    return { ...value, isError: result.isError }
  }
  return { client, tools, call }
}

/** Runs a line of shell, in which `coder` is the command, on a real terminal. Each answer is typed after its prompt. */
export const onTerminal = (
  home: ReturnType<typeof project>,
  line: string,
  dialogue: ReadonlyArray<readonly [prompt: string, answer: string]>,
  env: object = {}
) => {
  const driver = fileURLToPath(new URL("terminal.py", import.meta.url))
  const command = `coder() { "$NODE" "$BIN" "$@"; }; ${line}`
  const options = { cwd: home.dir, env: { ...home.env, ...env, NODE: process.execPath, BIN } }
  const child = spawn("python3", [driver, command, ...dialogue.flat()], options)
  onTestFinished(() => void child.kill())
  return finish(child)
}
