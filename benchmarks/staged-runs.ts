/**
 * What judging five candidates costs on a real suite, beside another built checkout of coder.
 *
 *   npm run bench -- benchmarks/staged-runs.ts REPOSITORY "COMMAND" OTHER_CHECKOUT
 *
 * The repository's last commit must be a fix with its tests. The base is that commit with its other files put back.
 * Four candidates only add blank lines to those files, and the fifth is the fix.
 */
import type * as Sandbox from "@coder/host/Sandbox"
import type * as Executor from "@coder/patch-units/Executor"
import * as Check from "@coder/verifier/Check"
import type * as Workspace from "@coder/verifier/Workspace"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { belongsToTests, isSource } from "../packages/syntax/src/FileKinds.js"

const [repository, command, other] = process.argv.slice(2)
if (repository === undefined || command === undefined || other === undefined) {
  throw new Error('Usage: staged-runs.ts REPOSITORY "COMMAND" OTHER_CHECKOUT')
}
const words = Either.getOrThrow(Check.words(command))
const home = Fs.mkdtempSync(Path.join(Os.tmpdir(), "coder-bench-"))
const base = Path.join(home, "base")
const git = (...args: Array<string>): string => execFileSync("git", ["-C", base, ...args], { encoding: "utf8" })

execFileSync("git", ["clone", "-q", repository, base])
const sources = git("diff", "--name-only", "--diff-filter=M", "HEAD~", "HEAD")
  .split("\n")
  .filter((path) => isSource(path) && !belongsToTests(path))
git("checkout", "HEAD~", "--", ...sources)
const candidate = (text: (path: string) => string) => new Map(sources.map((path) => [path, Buffer.from(text(path))]))
const candidates = [
  ...[1, 2, 3, 4].map((lines) => candidate((path) => git("show", `HEAD~:${path}`) + "\n".repeat(lines))),
  candidate((path) => git("show", `HEAD:${path}`))
]

const measure = async (name: string, load: (library: string, module: string) => string) => {
  const executor: typeof Executor = await import(load("patch-units", "Executor"))
  const workspace: typeof Workspace = await import(load("verifier", "Workspace"))
  const sandbox: typeof Sandbox = await import(load("verifier", "Sandbox"))
  const logs = Fs.mkdtempSync(Path.join(home, "logs-"))
  // Each run notes whether it was narrowed, and the CPU time of its processes.
  const script = 'log=$0; "$@"; code=$?; { echo "${CODER_ONLY:+narrowed}."; times; } >> "$log"; exit $code'
  const unit = {
    patch_id: "fix",
    goal: "Make the checks pass",
    allowed_files: ["**"],
    forbidden_files: [],
    acceptance_criteria: [],
    verification_commands: [["sh", "-c", script, Path.join(logs, "runs"), ...words]]
  }
  const fix = Effect.gen(function* () {
    const snapshot = yield* workspace.snapshot(base)
    const patches = yield* Effect.forEach(candidates, (files) => Effect.flatMap(snapshot.edited(files), snapshot.diff))
    return yield* executor.run({
      snapshot,
      units: [unit],
      timeout: "30 minutes",
      apply: ({ verifier }) => Effect.as(Effect.forEach(patches, verifier.verify), { patch: patches.at(-1) })
    })
  })
  const [wall, { status }] = await Effect.runPromise(
    fix.pipe(Effect.scoped, Effect.timed, Effect.provide([NodeContext.layer, sandbox.layer({ writable: [logs] })]))
  )
  const log = Fs.readFileSync(Path.join(logs, "runs"), "utf8")
  const cpu = [...log.matchAll(/(\d+)m([\d.]+)s/g)].reduce((sum, [, m, s]) => sum + Number(m) * 60 + Number(s), 0)
  const [whole, narrowed] = [/^\.$/gm, /^narrowed\.$/gm].map((mark) => log.match(mark)?.length ?? 0)
  const seconds = Duration.toSeconds(wall)
  console.log(
    `${name}: ${status}, ${whole} whole runs, ${narrowed} narrowed, ${cpu.toFixed(1)} s CPU, ${seconds.toFixed(1)} s`
  )
  return { cpu, seconds }
}

try {
  const ours = await measure("this", (library, module) => `@coder/${library}/${module}`)
  const theirs = await measure("other", (library, module) =>
    Path.resolve(other, "packages", library, "dist", `${module}.js`)
  )
  console.log(
    `${(theirs.cpu / ours.cpu).toFixed(1)} times less CPU, ${(theirs.seconds / ours.seconds).toFixed(1)} times faster`
  )
} finally {
  Fs.rmSync(home, { recursive: true, force: true })
}
