/** Puts one change before the plain commands, coder and the peer, in that order. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { text } from "node:stream/consumers"
import { fileURLToPath } from "node:url"
import type { Change } from "./changes.js"
import type { Checkout } from "./checkout.js"
import { append, read, type Row, Run, Verdict } from "./rows.js"

export const BIN = fileURLToPath(new URL("../../bin/coder.js", import.meta.url))
const KEPT_CHARACTERS = 2000
const KEPT_FAILURES = 3

interface Options {
  readonly commands: ReadonlyArray<string>
  readonly peer: string | undefined
  readonly cache: string
  readonly cwd: string
  readonly seconds: number
  readonly signal: AbortSignal
}

export const run = async (
  program: string,
  args: ReadonlyArray<string>,
  { cwd, seconds, signal }: Pick<Options, "cwd" | "seconds" | "signal">,
  env: Readonly<Record<string, string>> = {}
): Promise<readonly [run: Run, stdout: string]> => {
  signal.throwIfAborted()
  const start = performance.now()
  // In a group of its own, so that nothing of it still writes to the checkout once it is stopped.
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true
  })
  const stop = (): void => {
    try {
      if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL")
    } catch {
      // The group has just ended.
    }
  }
  const timer = setTimeout(stop, seconds * 1000)
  signal.addEventListener("abort", stop)
  try {
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")])
    signal.throwIfAborted()
    const output = (stdout + stderr).slice(-KEPT_CHARACTERS)
    return [{ exit: child.exitCode, ms: Math.round(performance.now() - start), output }, stdout]
  } finally {
    clearTimeout(timer)
    signal.removeEventListener("abort", stop)
  }
}

const Cached = Schema.Struct({ key: Schema.String, run: Run })

const runPlain = async (tree: string, options: Options): Promise<Run> => {
  const key = JSON.stringify([options.cwd, tree, options.commands])
  const known = read(options.cache, Cached).find((entry) => entry.key === key)
  if (known !== undefined) return known.run
  const [whole] = await run("sh", ["-c", options.commands.map((command) => `(${command})`).join(" && ")], options)
  const result = whole.exit === 0 ? { ...whole, output: "" } : whole
  if (result.exit !== null) append(options.cache, { key, run: result })
  return result
}

const runCoder = async (base: string, options: Options): Promise<Row["coder"]> => {
  const args = [BIN, "verify", ...options.commands, "--base", base, "--json"]
  const [result, stdout] = await run(process.execPath, args, options)
  const verdict = Option.getOrUndefined(Schema.decodeOption(Schema.parseJson(Verdict))(stdout))
  if (verdict === undefined) return { ...result, kinds: [], review: [], failures: [] }
  return {
    ...result,
    ...verdict,
    output: result.exit === 0 || result.exit === 4 ? "" : result.output,
    kinds: [...new Set(verdict.review.map(({ kind }) => kind))],
    failures: verdict.failures.slice(0, KEPT_FAILURES)
  }
}

export const trial = async ({ git, visit }: Checkout, change: Change, options: Options): Promise<Row> => {
  change.enter()
  const [sha, base] = [git("rev-parse", "HEAD"), git("rev-parse", "HEAD^")]
  const plain = await runPlain(git("rev-parse", "HEAD^{tree}"), options)
  const row = { id: change.id, sha, subject: change.subject, plain }
  if (plain.exit !== 0) return row
  // What the plain run wrote is no part of the change.
  visit(sha)
  const coder = await runCoder(base, options)
  if (options.peer === undefined) return { ...row, coder }
  const [peer] = await run("sh", ["-c", options.peer], options, { BASE: base, HEAD: sha })
  return { ...row, coder, peer }
}
