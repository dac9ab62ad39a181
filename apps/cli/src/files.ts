/** Refuses a folder or an output path that cannot work, before anything is spent. */
import { usage } from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import * as Outputs from "@coder/jobs/Outputs"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Path from "node:path"

/** Refuses a `--dir` that is not a folder, before a config is looked for above it. */
export const checkFolder = (folder: string): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    const info = yield* Effect.option((yield* FileSystem).stat(folder))
    if (Option.exists(info, ({ type }) => type === "Directory")) return
    const problem = Option.isSome(info) ? "is not a folder" : "does not exist"
    return yield* usage(`--dir ${folder} ${problem}. Name the project's folder.`)
  })

/** Refuses, before anything is spent, an output path that cannot be written, is one of the `inputs`, or holds another kind of file than `own`. */
export const checkOutput = (
  flag: string,
  path: string,
  inputs: ReadonlyArray<string | undefined>,
  own?: Outputs.Kind
): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const folder = Path.dirname(path)
    const kind = (of: string) => Effect.option(Effect.map(fs.stat(of), (info) => info.type))
    if (/[\\/]$/.test(path) || Option.contains(yield* kind(path), "Directory")) {
      return yield* usage(`${flag} ${path} is a folder. Name a file.`)
    }
    if (!Option.contains(yield* kind(folder), "Directory")) {
      return yield* usage(`${flag} ${path}: the folder ${folder} does not exist. Create it first.`)
    }
    const real = (of: string) => Effect.orElseSucceed(fs.realPath(of), () => Path.resolve(of))
    const taken = yield* Effect.forEach(
      inputs.filter((input) => input !== undefined),
      real
    )
    if (taken.includes(yield* real(path))) {
      return yield* usage(`${flag} ${path} would overwrite an input. Name another file.`)
    }
    if (Option.isSome(yield* kind(path))) {
      yield* Effect.mapError(fs.access(path, { writable: true }), () =>
        usage(`${flag} ${path} is read-only. Make it writable, or name another file.`)
      )
    } else {
      yield* Effect.mapError(fs.access(folder, { writable: true }), () =>
        usage(`${flag} ${path}: the folder ${folder} is not yours to write. Name another.`)
      )
    }
    if (own !== undefined) yield* Outputs.check(path, own)
  })
