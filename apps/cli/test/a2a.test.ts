import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk"
import * as Server from "@a2a-js/sdk/server"
import { once } from "node:events"
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, it, onTestFinished, vi } from "vitest"
import { FILES, RIGHT, SOLVE } from "./addModule.js"
import { fenced, finish, PATIENCE, project } from "./harness.js"

const TOKEN = "s3cret-token"
const CARD = AgentCard.fromJSON({
  name: "peer",
  capabilities: {},
  supportedInterfaces: [{ protocolBinding: "JSONRPC", protocolVersion: "1.0" }]
})

/** A message with no task, or a task that streams these parts and then takes that state. */
type Work = { message: string } | { state: string; parts?: ReadonlyArray<object>; says?: string }

const agentMessage = (text: string) => ({ messageId: "reply", role: "ROLE_AGENT", parts: [{ text }] })
const done = (...parts: Array<object>): Work => ({ state: "COMPLETED", parts })

const executor = (
  works: ReadonlyArray<Work>,
  prompts: Array<string>,
  cancelled: Array<string>
): Server.AgentExecutor => {
  const { AgentEvent } = Server
  const moved = (taskId: string, state: string, says?: string) =>
    AgentEvent.statusUpdate(
      TaskStatusUpdateEvent.fromJSON({
        taskId,
        status: { state: `TASK_STATE_${state}`, message: says && agentMessage(says) }
      })
    )
  return {
    execute: async ({ taskId, contextId, userMessage }, bus) => {
      const work = works[prompts.push(String(userMessage.parts[0]?.content?.value)) - 1] ?? { state: "FAILED" }
      if ("message" in work) return bus.publish(AgentEvent.message(Message.fromJSON(agentMessage(work.message))))
      bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } })))
      await (work.state === "WORKING" ? new Promise(() => {}) : sleep(100))
      for (const [index, part] of (work.parts ?? []).entries()) {
        const update = { taskId, contextId, append: index > 0, artifact: { artifactId: "answer", parts: [part] } }
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)))
      }
      bus.publish(moved(taskId, work.state, work.says))
    },
    cancelTask: async (taskId, bus) => {
      cancelled.push(taskId)
      bus.publish(moved(taskId, "CANCELED"))
    }
  }
}

/** The official server on loopback, and a project that names it. `intercept` may answer or delay a call first. */
const peer = async (
  works: ReadonlyArray<Work>,
  keys: object = {},
  intercept: (response: ServerResponse, methods: ReadonlyArray<string>) => unknown = () => {}
) => {
  const seen = {
    prompts: [] as Array<string>,
    cancelled: [] as Array<string>,
    methods: [] as Array<string>,
    headers: [] as Array<IncomingHttpHeaders>
  }
  const transport = new Server.JsonRpcTransportHandler(
    new Server.DefaultRequestHandler(
      CARD,
      new Server.InMemoryTaskStore(),
      executor(works, seen.prompts, seen.cancelled)
    )
  )
  const server = createServer((incoming, response) => {
    void json(incoming).then(async (body) => {
      const call = body as { method: string }
      seen.methods.push(call.method)
      seen.headers.push(incoming.headers)
      await intercept(response, seen.methods)
      if (response.writableEnded) return
      const requestedVersion = String(incoming.headers["a2a-version"])
      Server.validateVersion(requestedVersion, CARD, "JSONRPC")
      response.end(JSON.stringify(await transport.handle(call, new Server.ServerCallContext({ requestedVersion }))))
    })
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/a2a`
  const delegate = { name: "peer", type: "a2a", url, auth: { scheme: "bearer", credentialsEnv: "PEER_TOKEN" }, ...keys }
  const config = {
    delegates: [delegate],
    coder: { delegate: "peer", concurrency: 1, budget: Math.max(1, works.length) }
  }
  const home = project({ ...FILES, "coder.yaml": JSON.stringify(config) })
  const start = (...args: Array<string>) =>
    home.start([...args, "--json", "--config", "coder.yaml"], { env: { PEER_TOKEN: TOKEN } })
  const run = async (...args: Array<string>) => {
    const result = await finish(start(...args))
    expect(result.stdout + result.stderr).not.toContain(TOKEN)
    return result
  }
  return { ...seen, url, home, start, run }
}

it("solves by polling, through a failed poll, from an artifact in chunks", async () => {
  const reply = fenced(RIGHT, "js")
  const { run, prompts, methods, headers } = await peer(
    [done({ text: reply.slice(0, 30) }, { text: reply.slice(30) })],
    {},
    (response, calls) => calls.length === 2 && response.writeHead(503).end()
  )
  expect((await run(...SOLVE)).json).toMatchObject({ passed: true, solution: RIGHT, usage: { input_tokens: null } })
  expect(prompts).toEqual([expect.stringContaining("add(1, 2)")])
  expect([...new Set(methods)]).toEqual(["SendMessage", "GetTask"])
  expect(headers[0]?.authorization).toBe(`Bearer ${TOKEN}`)
})

it("fixes with a bare message and an inline file, under an API key", async () => {
  const file = { filename: "solution.mjs", raw: Buffer.from(RIGHT).toString("base64") }
  const { run, home, headers } = await peer([{ message: "No idea." }, done(file)], {
    auth: { scheme: "apiKey", token: TOKEN }
  })
  const { json: result } = await run("fix", "--verify", "node --test", "--apply")
  expect(result, result.note).toMatchObject({ passed: true, gens_spent: 2 })
  expect(home.read("solution.mjs")).toBe(RIGHT)
  expect(headers[0]?.["x-api-key"]).toBe(TOKEN)
})

it("reads code from a data part", async () => {
  const { run } = await peer([done({ data: { files: [{ path: "solution.mjs", content: `// Adds.\n${RIGHT}` }] } })])
  expect((await run(...SOLVE)).json).toMatchObject({ passed: true, solution: expect.stringContaining(RIGHT) })
})

it.each([
  ["--max-cost-usd", "0.01"],
  ["--max-tokens", "100000"]
])("stops after one task under %s, which cannot count it", async (...cap) => {
  const { run, prompts } = await peer([{ message: "No idea." }, { message: "No idea." }])
  const { stderr } = await run(...SOLVE, ...cap)
  expect(stderr).toContain("cannot count what peer spent")
  expect(prompts).toHaveLength(1)
})

it("goes on after a task that fails, asks, runs late or says too much, and cancels those left open", async () => {
  const { run, methods } = await peer(
    [
      { state: "FAILED", says: `no luck with ${TOKEN}`, parts: [{ text: fenced(RIGHT, "js") }] },
      { state: "INPUT_REQUIRED", says: "Which numbers?" },
      { state: "WORKING" },
      { message: "x".repeat(9 * 2 ** 20) }
    ],
    { poll_timeout_s: 4 }
  )
  const { json: result } = await run(...SOLVE, "-k", "4")
  expect(result.attempts.map(({ error }: { error: string }) => error)).toEqual([
    expect.stringContaining("FAILED. no luck with ***"),
    expect.stringContaining("Which numbers?"),
    expect.stringContaining("did not finish in 4 s"),
    expect.stringContaining("over the limit of 8 MiB")
  ])
  expect(methods.filter((method) => method === "CancelTask")).toHaveLength(2)
})

it.each(["SendMessage", "GetTask"])("cancels its task when interrupted during %s", async (method) => {
  const { start, cancelled, methods } = await peer([{ state: "WORKING" }], {}, async (_, calls) => {
    if (calls.indexOf(method) !== calls.length - 1) return
    child.kill("SIGINT")
    await sleep(300)
  })
  const child = start(...SOLVE)
  expect((await finish(child)).code).toBe(130)
  await vi.waitFor(() => expect(cancelled, methods.join()).toHaveLength(1), PATIENCE)
})

it.each([
  [401, `bad ${TOKEN}`, "Check its auth"],
  [307, "", "HTTP 307"],
  [200, `<html>${TOKEN}</html>`, "must be an A2A 1.0"],
  [200, '{"error":{"code":-32009,"message":"only 0.3"}}', "only 0.3"]
])("retires a peer that answers %i %s", async (status, body, message) => {
  const { run, methods } = await peer([], {}, (response) =>
    response.writeHead(status, { location: "/other" }).end(body)
  )
  const { code, json: result } = await run(...SOLVE, "--budget", "3")
  expect([code, result.error.message, methods]).toEqual([3, expect.stringContaining(message), ["SendMessage"]])
})

it("needs trust and its variable, and the doctor starts no work", async () => {
  const { home, run, url, methods } = await peer([])
  expect((await home.coder(SOLVE)).stderr).toContain(`send your code and the value of "PEER_TOKEN" to "${url}"`)
  expect((await home.coder([...SOLVE, "--config", "coder.yaml"])).stderr).toContain("PEER_TOKEN is not set")
  expect((await run("doctor")).json.checks).toContainEqual({
    name: "delegate",
    level: "ok",
    message: expect.stringContaining("A2A 1.0")
  })
  expect(methods).toEqual(["GetTask"])
})

it.each([
  { auth: TOKEN },
  { auth: { scheme: TOKEN } },
  { auth: { token: `${TOKEN}\nmore` } },
  { url: `http://me:${TOKEN}@127.0.0.1:1` }
])("refuses %j without showing it", async (keys) => {
  const { run, methods } = await peer([], keys)
  expect([(await run(...SOLVE)).code, methods]).toEqual([2, []])
})
