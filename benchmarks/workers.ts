/**
 * `coder eval --temporal` as a whole command, on a development server that this starts. It needs `temporal` on PATH.
 * TASKS one-test tasks go to each number of WORKERS, whose scripted model takes SECONDS over each reply.
 *
 * npm run bench -- benchmarks/workers.ts TASKS SECONDS WORKERS...
 */
import * as Host from "@coder/host/Host"
import * as Arr from "effect/Array"
import * as Console from "effect/Console"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { sumAll } from "effect/Number"
import * as Schedule from "effect/Schedule"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import * as Path from "node:path"
import { argument, BIN, main, scratch, writeLines } from "./evaluation.js"

const PROBE = `data:text/javascript,process.on("exit", () => console.log(process.resourceUsage().maxRSS))`
const TESTS = "from solution import f\n\ndef test_f():\n    assert f(1) == 2\n"
const REPLY = { choices: [{ index: 0, delta: { content: "def f(x):\n    return x + 1\n" }, finish_reason: "stop" }] }

/** An OpenAI endpoint. Gives its port. */
const model = (seconds: number, onCall: () => void) =>
  Effect.acquireRelease(
    Effect.sync(() =>
      createServer((request, response) => {
        if (request.resume().method !== "POST") return void response.writeHead(404).end()
        onCall()
        response.writeHead(200, { "content-type": "text/event-stream" })
        setTimeout(() => response.end(`data: ${JSON.stringify(REPLY)}\n\ndata: [DONE]\n\n`), seconds * 1000)
      })
    ),
    (server) => Effect.sync(() => server.close().closeAllConnections())
  ).pipe(
    Effect.tap((server) =>
      Effect.async<void>((resume) => void server.listen(0, "127.0.0.1", () => resume(Effect.void)))
    ),
    Effect.map((server) => (server.address() as AddressInfo).port)
  )

const temporal = Effect.gen(function* () {
  const port = String(yield* Effect.scoped(model(0, () => {})))
  const flags = ["--headless", "--ip", "127.0.0.1", "--port", port, "--log-level", "never"]
  yield* Host.spawn({ argv: ["temporal", "server", "start-dev", ...flags] })
  const address = `127.0.0.1:${port}`
  const ask = Host.run({ argv: ["temporal", "task-queue", "describe", "--task-queue", "any", "--address", address] })
  yield* Effect.repeat(ask, { until: ({ exitCode }) => exitCode === 0, schedule: Schedule.spaced("1 second") })
  return address
})

const worker = (cwd: string, flags: ReadonlyArray<string>) =>
  Effect.flatMap(Host.spawn({ argv: [process.execPath, BIN, "worker", ...flags], cwd }), ({ stderr }) =>
    Effect.async<void>((resume) => {
      stderr.on("data", (said) => String(said).includes("Waiting for tasks") && resume(Effect.void))
    })
  )

const measure = (address: string, tasks: number, seconds: number, workers: number) =>
  Effect.gen(function* () {
    const calls: Array<number> = []
    const url = `http://127.0.0.1:${yield* model(seconds, () => calls.push(performance.now()))}/v1`
    const cwd = yield* scratch
    const where = ["--temporal", address, "--queue", `of-${workers}`]
    const start = worker(cwd, [...where, "--url", url, "--model", "scripted"])
    yield* Effect.replicateEffect(start, workers, { concurrency: "unbounded" })
    const lines = Arr.makeBy(tasks, (id) => ({ id, task: "Add one.", tests: TESTS }))
    yield* writeLines(Path.join(cwd, "tasks.jsonl"), lines)
    const argv = [process.execPath, "--import", PROBE, BIN, "eval", "tasks.jsonl", "--out", "out.jsonl", ...where]
    const [elapsed, run] = yield* Effect.timed(Host.run({ argv, cwd }))
    if (!run.stdout.includes(`${tasks}/${tasks}`)) return yield* Effect.dieMessage(run.stderr.slice(-2000))
    const peakMb = Number(run.stdout.toString().trim().split("\n").at(-1)) / 1024
    // From each worker's first call to its last, which leaves out start-up.
    const span = sumAll(calls.slice(-workers)) / workers - sumAll(calls.slice(0, workers)) / workers
    const perMinute = ((calls.length - workers) / span) * 60_000
    return { seconds: Duration.toSeconds(elapsed), calls: calls.length, perMinute, peakMb }
  }).pipe(Effect.scoped)

main(
  Effect.gen(function* () {
    const tasks = Number(yield* argument(0, "a number of tasks"))
    const delay = Number(yield* argument(1, "the seconds that a reply takes"))
    const address = yield* temporal
    let first: { readonly seconds: number; readonly perMinute: number } | undefined
    for (const workers of process.argv.slice(4).map(Number)) {
      const { seconds, calls, perMinute, peakMb } = yield* measure(address, tasks, delay, workers)
      first ??= { seconds, perMinute }
      const whole = `${seconds.toFixed(1)} s, ${(first.seconds / seconds).toFixed(2)}x`
      const steady = `${perMinute.toFixed(1)} a minute once started, ${(perMinute / first.perMinute).toFixed(2)}x`
      yield* Console.log(`${workers} workers, ${calls} calls: ${whole}; ${steady}; client ${peakMb.toFixed(0)} MB`)
    }
  })
)
