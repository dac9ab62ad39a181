import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { TESTS } from "./add.js"
import { jsonl } from "./batches.js"
import { project } from "./harness.js"

// With no prompt affordable, rows are scored and nothing is downloaded.
const EVAL = ["eval", "tasks.jsonl", "--out", "out.jsonl", "--delegate", "local", "--max-tokens", "1"]

const batch = async () => {
  const hub = { givesGguf: false }
  const server = createServer(({ url }, response) => {
    response.writeHead(url?.endsWith(".gguf") && !hub.givesGguf ? 403 : 200).end()
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close())
  const home = project({})
  const env = {
    HF_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    CODER_CACHE_DIR: join(home.dir, "cache")
  }
  const write = (name: string, lines: ReadonlyArray<object>) => home.write(name, jsonl(...lines))
  const run = (ids: ReadonlyArray<string>, ...flags: ReadonlyArray<string>) => {
    write(
      "tasks.jsonl",
      ids.map((id) => ({ id, task: "add", tests: TESTS }))
    )
    return home.coder([...EVAL, ...flags], { env })
  }
  const rows = () =>
    home
      .read("out.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
  return { hub, run, write, rows, models: () => rows().map((row) => row.setup.source.model) }
}

it("names the default model in each row, and resumes only with that one", async () => {
  const { hub, run, models } = await batch()
  await run(["a"])
  expect((await run(["a", "b"])).code).toBe(0)
  const [converted] = models()
  expect(converted).toMatch(/^hf:.*:Q4_0$/)
  expect(models()).toEqual([converted, converted])

  hub.givesGguf = true
  expect((await run(["a", "b", "c"])).code).toBe(2)
  expect((await run(["a", "b"], "--model", converted)).code).toBe(0)
  const other = await run(["a", "b", "c"], "--model", "hf:o/r")
  expect([other.code, other.stderr]).toEqual([2, expect.stringContaining("other settings")])
})

it("adds nothing to rows that name no model", async () => {
  const { run, write, rows, models } = await batch()
  await run(["a"])
  write(
    "out.jsonl",
    rows().map((row) => ({ ...row, setup: { ...row.setup, source: { type: "local" } } }))
  )
  expect((await run(["a", "b"], "--model", "hf:o/r")).code).toBe(2)
  const resumed = await run(["a", "b"])
  expect([resumed.code, resumed.stderr]).toEqual([2, expect.stringContaining("other settings")])
  expect(models()).toEqual([undefined])
})
