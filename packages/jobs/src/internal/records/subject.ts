/** What a run is about: the part of its header that says whether another may go on from it. */
import type { Snapshot } from "@coder/verifier/Workspace"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Struct from "effect/Struct"
import { createHash } from "node:crypto"
import { createReadStream } from "node:fs"
import * as Path from "node:path"
import { argvs } from "../../Inputs.js"
import type * as Fix from "../fixInput.js"
import type * as Solve from "../solveInput.js"
import type { Header } from "./format.js"

export type Subject = Pick<Header, "command" | "directory" | "task" | "hashes" | "job">

export const hash = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32)

/** Running the tests by hand writes to these. */
const CACHE = /(^|[\\/])(__pycache__|\.\w+_cache|\.git|node_modules)([\\/]|$)/

const content = (path: string): Effect.Effect<string | null, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => fs.stat(path)).pipe(
    Effect.filterOrFail(({ type }) => type === "File"),
    Effect.tryMapPromise({
      try: async () => {
        const sum = createHash("sha256")
        for await (const chunk of createReadStream(path)) sum.update(chunk)
        return sum.digest("hex")
      },
      catch: (error) => error
    }),
    Effect.orElseSucceed(() => null)
  )

const contents = (root: string): Effect.Effect<unknown, never, FileSystem> =>
  Effect.gen(function* () {
    const names = yield* Effect.orElseSucceed((yield* FileSystem).readDirectory(root, { recursive: true }), () => [""])
    return yield* Effect.forEach(names.filter((name) => !CACHE.test(name)).sort(), (name) =>
      Effect.map(content(Path.join(root, name)), (sum) => [Path.basename(root), name, sum])
    )
  })

/** A path must mean the same in whatever folder the run is resumed from. A bare name is for `PATH` to find. */
const located = (program: string | undefined): string | undefined =>
  program === undefined || Path.basename(program) === program ? program : Path.resolve(program)

export const ofSolve = (job: typeof Solve.Input.Type): Effect.Effect<Subject, never, FileSystem> =>
  Effect.map(Effect.forEach((job.support ?? []).toSorted(), contents), (support) => ({
    command: "solve",
    directory: Path.resolve(),
    task: job.task,
    hashes: { task: hash(job.task.trim()), tests: hash([job.tests, job.holdout, job.draftTests === true, support]) },
    job: {
      ...Struct.omit(job, "holdout"),
      tests: job.testsFile === undefined ? job.tests : undefined,
      python: located(job.python)
    }
  }))

export const ofFix = (job: typeof Fix.Input.Type, { directory, tree }: Snapshot): Subject => {
  const units = job.plan?.units ?? []
  const task = job.task?.trim() ?? ""
  const commands = [Either.getOrNull(argvs(job.commands)), units.map((unit) => unit.verification_commands)]
  return {
    command: "fix",
    directory,
    task: task || units.map(({ goal }) => goal).join("\n") || "Make the checks pass.",
    hashes: {
      task: hash([task, units.map(({ goal }) => goal), job.agent?.goal]),
      tests: hash([commands, job.draftTests === true]),
      tree
    },
    job: { ...job, directory, python: located(job.python) }
  }
}
