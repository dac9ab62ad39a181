/** The task and the test files that commands take. */
import { plainLines } from "@coder/host/Text"
import { usage } from "@coder/jobs/Errors"
import { LIMITS, readText } from "@coder/jobs/Files"
import type { JobError } from "@coder/jobs/JobError"
import * as Support from "@coder/jobs/Support"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Path from "node:path"

export interface TestsInput {
  readonly tests: string
  readonly testsFile: string | undefined
}

/** Line ends are made uniform, so that prompts are the same however the file was saved. */
export const readLines = (what: string, path: string, limit: number): Effect.Effect<string, JobError> =>
  Effect.map(readText(what, path, limit), plainLines)

/** The task as an argument or in a file, if there is one. */
export const readTask = (
  text: string | undefined,
  file: string | undefined
): Effect.Effect<string | undefined, JobError> =>
  Effect.gen(function* () {
    if (file === undefined) return text
    if (text !== undefined) return yield* usage("give the task or --task-file, not both.")
    const task = (yield* readLines("task file", file, LIMITS.task)).trim()
    return task === "" ? yield* usage(`the task file ${file} is empty. Say in it what to write.`) : task
  })

export const readTests = (what: string, path: string): Effect.Effect<TestsInput, JobError> =>
  Effect.map(readLines(what, path, LIMITS.tests), (tests) => ({
    tests,
    // A pipe has no name worth putting in test ids.
    testsFile: path === "-" || path.startsWith("/dev/") ? undefined : Path.resolve(path)
  }))

/** Standard input can be read once, so a second file named `-` would be empty. */
export const oneStdin = (paths: ReadonlyArray<string | undefined>): Effect.Effect<void, JobError> =>
  paths.filter((path) => path === "-").length > 1
    ? usage("only one file can be - (standard input). Give the others by name.")
    : Effect.void

/** The `--with` paths, which must exist, must be of a size to copy, and must not give away the holdout tests. */
export const supportPaths = (
  paths: ReadonlyArray<string> = [],
  holdout?: string
): Effect.Effect<ReadonlyArray<string>, JobError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const hidden = holdout === undefined ? "" : yield* Effect.orElseSucceed(fs.realPath(holdout), () => "")
    for (const path of paths) {
      const real = yield* Effect.mapError(fs.realPath(path), () =>
        usage(`--with ${path} does not exist. Check the path.`)
      )
      if (hidden === real || hidden.startsWith(Path.join(real, Path.sep))) {
        return yield* usage(
          `--with ${path} holds the holdout tests, which candidates must not see. Move them out of it.`
        )
      }
    }
    yield* Effect.mapError(Support.checkSize(paths), (why) => usage(`--with ${why}. Name only what the tests need.`))
    return paths.map((path) => Path.resolve(path))
  })

/** `--verify` takes every word up to the next flag, so a task that follows it is taken for one more command. */
export const mayEndInTask = (
  task: string | undefined,
  {
    taskFile,
    verify = []
  }: { readonly taskFile?: string | undefined; readonly verify?: ReadonlyArray<string> | undefined }
): boolean => (task ?? taskFile) === undefined && verify.length > 1

export const TASK_FIRST = "If the last of the commands is the task, it goes before --verify."
