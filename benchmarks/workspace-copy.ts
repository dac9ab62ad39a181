/**
 * What a candidate's copy costs, as a share of `git worktree add` on the same repository in the same run.
 *
 *   npm run bench -- benchmarks/workspace-copy.ts [FILES...]
 */
import * as Sandbox from "@coder/host/Sandbox"
import * as Workspace from "@coder/verifier/Workspace"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { median } from "./median.js"

const ROUNDS = 5
const PACKAGES = 1000
const FILES_A_PACKAGE = 30
const FILES_A_FOLDER = 20

const git = (cwd: string, ...args: Array<string>) =>
  execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.com", "-c", "gc.auto=0", ...args], { cwd })

const fill = (folder: string, count: number): void => {
  Fs.mkdirSync(folder, { recursive: true })
  for (let file = 0; file < count; file++) {
    const lines = Array.from({ length: 30 }, (_, line) => `export const v${line} = "${folder} ${file}"\n`)
    Fs.writeFileSync(Path.join(folder, `f${file}.js`), lines.join(""))
  }
}

const makeRepository = (directory: string, files: number): void => {
  for (let index = 0; index < files / FILES_A_FOLDER; index++) {
    fill(Path.join(directory, "src", `m${index % 25}`, `d${index}`), FILES_A_FOLDER)
  }
  for (let index = 0; index < PACKAGES; index++)
    fill(Path.join(directory, "node_modules", `p${index}`), FILES_A_PACKAGE)
  Fs.writeFileSync(Path.join(directory, ".gitignore"), "node_modules\n")
  git(directory, "init", "-q")
  // Packed, as a clone is.
  git(directory, "-c", "core.bigFileThreshold=1", "add", "-A")
  git(directory, "commit", "-qm", "Start")
}

const milliseconds = <A, E, R>(work: Effect.Effect<A, E, R>) =>
  Effect.map(Effect.timed(work), ([duration]) => Duration.toMillis(duration))

const measure = (files: number) =>
  Effect.gen(function* () {
    const parent = yield* Effect.acquireRelease(
      Effect.sync(() => Fs.mkdtempSync(Path.join(Os.tmpdir(), "coder-benchmark-"))),
      (folder) => Effect.sync(() => Fs.rmSync(folder, { recursive: true }))
    )
    const directory = Path.join(parent, "project")
    makeRepository(directory, files)
    const isolation = yield* (yield* Sandbox.Sandbox).isolation
    const [snapshotTime, base] = yield* Effect.timed(Workspace.snapshot(directory))
    const first = yield* milliseconds(Effect.scoped(base.copy()))

    const rounds = { worktree: [] as Array<number>, edit: [] as Array<number>, copy: [] as Array<number> }
    for (let round = 0; round < ROUNDS; round++) {
      const add = () => git(directory, "worktree", "add", "-q", "--detach", Path.join(parent, `worktree-${round}`))
      rounds.worktree.push(yield* milliseconds(Effect.sync(add)))
      const change = new Map([[`src/m${round}/d${round}/f0.js`, Buffer.from(`// ${round}\n`)]])
      // A candidate is diffed, to judge what it changed, before it is given a copy.
      const [editTime, candidate] = yield* Effect.timed(Effect.tap(base.edited(change), base.diff))
      rounds.edit.push(Duration.toMillis(editTime))
      const use = Effect.gen(function* () {
        const [copyTime, copy] = yield* Effect.timed(candidate.copy())
        rounds.copy.push(Duration.toMillis(copyTime))
        // What a test run leaves for the next reset to clear.
        fill(Path.join(copy.directory, "coverage"), FILES_A_FOLDER)
      })
      yield* Effect.scoped(use)
    }

    const baseline = median(rounds.worktree)
    const row = (name: string, time: number) =>
      `  ${name.padEnd(34)}${time.toFixed(0).padStart(7)} ms ${(time / baseline).toFixed(3).padStart(7)}`
    console.log(
      [
        `${files} files and ${PACKAGES * FILES_A_PACKAGE} in node_modules, ${isolation}, median of ${ROUNDS}`,
        row("git worktree add", baseline),
        row("a further candidate's copy", median(rounds.copy)),
        row("recording and diffing its edit", median(rounds.edit)),
        row("the snapshot (once)", Duration.toMillis(snapshotTime)),
        row("the first copy (once)", first)
      ].join("\n")
    )
  }).pipe(Effect.scoped)

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [5000, 50_000]
await Effect.runPromise(Effect.forEach(sizes, measure).pipe(Effect.provide(NodeContext.layer)))
