/** Rows of SWE-bench Lite, and their repositories as they were. */
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"

const Row = Schema.Struct({
  repo: Schema.String,
  instance_id: Schema.String,
  base_commit: Schema.String,
  created_at: Schema.String,
  problem_statement: Schema.String,
  patch: Schema.String,
  test_patch: Schema.String,
  FAIL_TO_PASS: Schema.parseJson(Schema.Array(Schema.String))
})

/** An issue and its real fix. */
export interface Task extends Pick<typeof Row.Type, "instance_id" | "base_commit" | "problem_statement" | "patch"> {
  readonly language: string
  readonly project: string
  readonly clone: string
  /** A diff that turns the base commit into the code to be fixed. */
  readonly setUp?: string
  /** Whether it was left out when the ranking was tuned. */
  readonly isHeldOut: boolean
}

export type Instance = typeof Row.Type & Task

/** The rows whose repository has a clone in `clones`, by project and date. Every second one is held out. */
export const instances = (file: string, clones: string): ReadonlyArray<Instance> =>
  Schema.decodeUnknownSync(Schema.parseJson(Schema.Array(Row)))(Fs.readFileSync(file, "utf8"))
    .map((row) => ({ ...row, project: Path.basename(row.repo), clone: Path.resolve(clones, Path.basename(row.repo)) }))
    .filter(({ clone }) => Fs.existsSync(clone))
    .toSorted((a, b) => `${a.project} ${a.created_at}`.localeCompare(`${b.project} ${b.created_at}`))
    .map((row, index) => ({ ...row, language: "Python", isHeldOut: index % 2 === 1 }))

export const scratch = Fs.mkdtempSync(Path.join(Os.tmpdir(), "coder-benchmark-"))
process.on("exit", () => Fs.rmSync(scratch, { recursive: true }))

/** Runs with an index of its own, so the clone's is left alone. */
export const git = (clone: string, args: ReadonlyArray<string>, input = ""): Buffer =>
  execFileSync("git", ["-C", clone, ...args], {
    input,
    stdio: "pipe",
    maxBuffer: 2 ** 30,
    env: { ...process.env, GIT_INDEX_FILE: Path.join(scratch, "index") }
  })

const stage = ({ clone, base_commit, setUp = "" }: Task, diff: string): void => {
  git(clone, ["read-tree", base_commit])
  for (const each of [setUp, diff]) if (each !== "") git(clone, ["apply", "--cached", "--whitespace=nowarn"], each)
}

/** Whether the clone has the task's commit, and the fix applies there. */
export const applies = (task: Task): boolean => Either.isRight(Either.try(() => stage(task, task.patch)))

/** Writes the base commit, with a diff applied, to a folder that lasts until the next call. */
export const checkOut = (instance: Task, diff = ""): string => {
  const folder = Path.join(scratch, instance.project)
  Fs.rmSync(folder, { recursive: true, force: true })
  Fs.mkdirSync(folder)
  stage(instance, diff)
  git(instance.clone, [`--work-tree=${folder}`, "checkout-index", "--all"])
  git(folder, ["init", "--quiet"])
  return folder
}

const blobs = new Map<string, Buffer>()

const load = (clone: string, ids: ReadonlyArray<string>): void => {
  const missing = [...new Set(ids)].filter((id) => !blobs.has(id))
  const output = git(clone, ["cat-file", "--batch=%(objectsize)"], missing.map((id) => `${id}\n`).join(""))
  let offset = 0
  for (const id of missing) {
    const start = output.indexOf("\n", offset) + 1
    offset = start + Number(output.toString("latin1", offset, start)) + 1
    blobs.set(id, output.subarray(start, offset - 1))
  }
}

const unused = () => Effect.dieMessage("A pack only reads.")

/** The same content, read from the clone's objects. Recording 130 real snapshots would take most of the run. */
export const stored = (instance: Task, diff = ""): Snapshot => {
  stage(instance, diff)
  const entries = git(instance.clone, ["ls-files", "--stage", "-z"])
    .toString()
    .split("\0")
    .filter((entry) => entry.startsWith("100"))
    .map((entry) => ({ mode: entry.slice(0, 6), id: entry.slice(7, 47), path: entry.slice(50) }))
  load(
    instance.clone,
    entries.map(({ id }) => id)
  )
  const contents = new Map(entries.map(({ path, id }) => [path, blobs.get(id) ?? Buffer.alloc(0)]))
  return {
    directory: instance.clone,
    tree: instance.base_commit,
    files: Effect.succeed(entries.map(({ path, mode }) => ({ path, mode, bytes: contents.get(path)?.length ?? 0 }))),
    read: (paths) => Effect.succeed(new Map(paths.map((path) => [path, contents.get(path) ?? Buffer.alloc(0)]))),
    patched: unused,
    edited: unused,
    diff: unused,
    copy: unused,
    writeBack: unused
  }
}
