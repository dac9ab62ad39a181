/** A task on its way to a worker, which shares no disk with the client and does not trust it. */
import { isUrl, type Task } from "@coder/evals/Task"
import { temporaryFolder } from "@coder/host/Disk"
import { escapeRegExp } from "@coder/host/Text"
import { usage } from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import * as Support from "@coder/jobs/Support"
import type { VerifierError } from "@coder/verifier/Verifier"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { sumAll } from "effect/Number"
import type * as Scope from "effect/Scope"
import * as Path from "node:path"
import { MAX_BYTES, type SupportFile } from "./messages.js"

export interface Parcel {
  readonly task: Task
  readonly support: ReadonlyArray<SupportFile>
}

export const TOO_LARGE = usage(`with its files it is over the ${MAX_BYTES / 1e6} MB that Temporal carries`)

export const pack = (task: Task): Effect.Effect<Parcel, JobError, FileSystem> =>
  Effect.gen(function* () {
    if ("repo" in task) {
      if (!isUrl(task.repo)) return yield* usage("a worker cannot reach a folder, so its repo must be a git URL")
      if (!/^(https?:\/\/[^/]*@|\w+:\/\/[^/]*:[^/]*@)/.test(task.repo)) return { task, support: [] }
      return yield* usage("its repo holds credentials, which the server would keep. Give them to the workers' git")
    }
    const fs = yield* FileSystem
    const unreadable = () => usage("its with files cannot be read")
    const entries = yield* Effect.try({ try: () => Support.entries(task.support), catch: unreadable })
    if (sumAll(entries.map(({ stats }) => (stats.isFile() ? stats.size : 0))) > MAX_BYTES) return yield* TOO_LARGE
    const support = yield* Effect.forEach(entries, ({ name, path, stats }) =>
      Effect.mapBoth(stats.isFile() ? fs.readFile(path) : Effect.succeed(undefined), {
        onFailure: unreadable,
        onSuccess: (bytes) => ({
          name,
          base64: bytes && Buffer.from(bytes).toString("base64"),
          executable: (stats.mode & 0o100) !== 0
        })
      })
    )
    return { task: { ...task, support: [] }, support }
  })

/** A star at the end of a glob stands for the rest of a URL. Any other stays within one name. */
export const admits = (globs: ReadonlyArray<string>, url: string): boolean => {
  // A server or git would resolve these to a place that the glob does not name.
  if (!isUrl(url) || /\.\.|\\|%(2e|2f|5c)/i.test(url)) return false
  return globs.some((glob) => {
    const pattern = escapeRegExp(glob)
      .replace(/(\\\*)+$/, ".*")
      .replace(/(\\\*)+/g, "[\\w.-]*")
    return new RegExp(`^${pattern}$`).test(url)
  })
}

/** The task as this machine can run it, for the scope. */
export const unpack = (
  { task, support }: Parcel,
  allowedRepos: ReadonlyArray<string>
): Effect.Effect<Task, JobError | VerifierError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    if ("repo" in task) {
      return admits(allowedRepos, task.repo) ? task : yield* usage(`its worker has no --allow-repo for ${task.repo}`)
    }
    if (support.length === 0) return { ...task, support: [] }
    const fs = yield* FileSystem
    const folder = yield* temporaryFolder("support")
    yield* Effect.forEach(support, ({ name, base64, executable }) =>
      base64 === undefined
        ? fs.makeDirectory(Path.join(folder, name), { recursive: true })
        : fs.writeFile(Path.join(folder, name), Buffer.from(base64, "base64"), { mode: executable ? 0o755 : 0o644 })
    ).pipe(Effect.mapError(({ message }) => usage(`its with files cannot be written: ${message}`)))
    const tops = Arr.dedupe(support.map(({ name }) => name).filter((name) => !name.includes("/")))
    return { ...task, support: tops.map((name) => Path.join(folder, name)) }
  })
