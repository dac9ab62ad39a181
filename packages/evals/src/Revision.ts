/** What a task's repository holds, so that a score does not outlive the code that it was given for. */
import { withoutFiles } from "@coder/jobs/Folders"
import * as Outputs from "@coder/jobs/Outputs"
import * as Commits from "@coder/verifier/Commits"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Workspace from "@coder/verifier/Workspace"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import * as Path from "node:path"
import * as Page from "./Page.js"
import * as Recording from "./Recording.js"
import { tipOf } from "./Repositories.js"
import { isUrl, type Repository } from "./Task.js"

export type Place = Pick<Repository, "repo" | "commit">

const OF_ANY_RUN: Outputs.Kind = {
  name: "a file of a batch",
  matches: (start) =>
    /^\{"id":".*"gens_spent":/.test(start) || Recording.KIND.matches(start) || Page.KIND.matches(start),
  bytes: 2 ** 20
}

/** The results, recordings and pages in a folder, which other runs may add to while this one is stopped. */
export const outputsIn = (folder: string): Effect.Effect<ReadonlyArray<string>, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => Effect.orElseSucceed(fs.readDirectory(folder), () => [])).pipe(
    Effect.map((names) => names.filter((name) => /\.(jsonl|html)$/.test(name)).map((name) => Path.join(folder, name))),
    Effect.flatMap(Effect.filter((path) => Outputs.holds(path, OF_ANY_RUN)))
  )

/** The hash of a commit, or of the folder's tree without the `ignored` files. Empty if a URL's commit cannot move. */
export const revision = (
  { repo, commit }: Place,
  ignored: Effect.Effect<ReadonlyArray<string>, never, FileSystem>
): Effect.Effect<string, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    if (isUrl(repo)) return yield* tipOf(repo, commit)
    if (commit !== undefined) return (yield* Commits.resolve(repo, commit)).id
    return (yield* withoutFiles(yield* Workspace.snapshot(repo), yield* ignored)).tree
  }).pipe(
    Effect.scoped,
    // The task's own snapshot gives the same warnings.
    Logger.withMinimumLogLevel(LogLevel.Error)
  )
