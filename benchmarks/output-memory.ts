/** How much a command's 200 MB of output adds to our own peak memory, beside the same command printing nothing. */
import * as Sandbox from "@coder/host/Sandbox"
import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"

const BYTES = 200_000_000
const LIMIT_MB = 50

const cases = {
  silent: { script: ":", lines: false },
  "one line": { script: `head -c ${BYTES} /dev/zero`, lines: false },
  "one line, with onLine": { script: `head -c ${BYTES} /dev/zero`, lines: true },
  "80-byte lines, with onLine": { script: `yes ${"x".repeat(79)} | head -c ${BYTES}`, lines: true }
}

const measure = ({ lines, script }: (typeof cases)["silent"]) =>
  Effect.gen(function* () {
    const sandbox = yield* Sandbox.Sandbox
    const onLine = lines ? () => {} : undefined
    const outcome = yield* sandbox.run({
      argv: ["sh", "-c", script],
      cwd: "/",
      writable: [],
      timeout: "5 minutes",
      onLine
    })
    if (outcome.outputBytes !== (script === ":" ? 0 : BYTES))
      return yield* Effect.dieMessage(outcome.output.slice(-500))
    return process.resourceUsage().maxRSS / 1024
  })

const chosen = Object.entries(cases).find(([name]) => name === process.argv[2])
if (chosen !== undefined) {
  console.log(await Effect.runPromise(measure(chosen[1])))
} else {
  // A peak never falls, so each case gets a process of its own.
  const peak = (name: string): number =>
    Number(execFileSync(process.execPath, [...process.execArgv, import.meta.filename, name], { encoding: "utf8" }))
  const [baseline = 0, ...peaks] = Object.keys(cases).map(peak)
  console.log(`silent: peak ${baseline.toFixed(0)} MB`)
  for (const [index, megabytes] of peaks.entries()) {
    const added = megabytes - baseline
    console.log(`${Object.keys(cases)[index + 1]}: ${added.toFixed(0)} MB more (${(megabytes / baseline).toFixed(2)}x)`)
    if (added >= LIMIT_MB) process.exitCode = 1
  }
}
