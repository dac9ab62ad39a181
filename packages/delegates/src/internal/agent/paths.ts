/** Keeps a path that a model wrote inside its folder. */
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Path from "node:path"
import { ToolError } from "./context.js"

export interface Location {
  /** With every link resolved. */
  readonly absolute: string
  /** The same place from the folder, with forward slashes. Empty for the folder itself. */
  readonly relative: string
}

export const isInside = (folder: string, path: string): boolean => {
  const relative = Path.relative(folder, path)
  return relative !== ".." && !relative.startsWith(`..${Path.sep}`) && !Path.isAbsolute(relative)
}

/** Where a path leads, even if its end does not exist yet. None at a link that dangles or loops. */
const destination = (path: string): Effect.Effect<Option.Option<string>, never, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const real = yield* Effect.option(fs.realPath(path))
    const parent = Path.dirname(path)
    if (Option.isSome(real) || parent === path || (yield* Effect.isSuccess(fs.readLink(path)))) return real
    return Option.map(yield* destination(parent), (folder) => Path.join(folder, Path.basename(path)))
  })

/** Sound only while no untrusted process is alive to swap a link, as between two tool calls. */
export const locate = (folder: string, path: string): Effect.Effect<Location, ToolError, FileSystem> =>
  Effect.gen(function* () {
    if (path.length > 1024 || path.includes("\0")) return yield* new ToolError({ message: "that is not a usable path" })
    const ends = Option.all([yield* destination(folder), yield* destination(Path.resolve(folder, path))])
    if (Option.isNone(ends) || !isInside(...ends.value)) {
      return yield* new ToolError({ message: `${path} leads outside the project, or through a broken link` })
    }
    const [root, absolute] = ends.value
    return { absolute, relative: Path.relative(root, absolute).split(Path.sep).join("/") }
  })
