/**
 * The peak memory of `coder eval --replay --html` on 10,000 tasks, beside that on 1,000.
 *
 * npm run bench -- benchmarks/eval-memory.ts
 */
import * as Host from "@coder/host/Host"
import * as Arr from "effect/Array"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { BIN, main, scratch, writeLines } from "./evaluation.js"

const PROBE = `data:text/javascript,process.on("exit", () => console.log(process.resourceUsage().maxRSS))`

const peakMb = (count: number) =>
  Effect.gen(function* () {
    const cwd = yield* scratch
    const ids = Arr.range(1, count)
    const tests = (id: number) => `from solution import f\n\ndef test_f():\n    assert f(1) == ${id + 1}\n`
    yield* writeLines(
      Path.join(cwd, "tasks.jsonl"),
      ids.map((id) => ({ id, task: `Add ${id}. `.repeat(200), tests: tests(id) }))
    )
    yield* writeLines(
      Path.join(cwd, "replies.jsonl"),
      ids.map((id) => ({ id, reply: `def f(x):\n    return x + ${id}\n` }))
    )
    const flags = ["--out", "out.jsonl", "--replay", "replies.jsonl", "--jobs", "2", "--html", "page.html"]
    const run = yield* Host.run({
      argv: [process.execPath, "--import", PROBE, BIN, "eval", "tasks.jsonl", ...flags],
      cwd
    })
    if (!run.stdout.includes(`${count}/${count}`)) return yield* Effect.dieMessage(run.stderr.slice(-2000))
    return Number(run.stdout.toString().trim().split("\n").at(-1)) / 1024
  })

main(
  Effect.gen(function* () {
    const [small, large] = yield* Effect.all([peakMb(1000), peakMb(10_000)])
    yield* Console.log(
      `1,000 tasks: ${small.toFixed(0)} MB; 10,000 tasks: ${large.toFixed(0)} MB; ${(large / small).toFixed(2)}x`
    )
  })
)
