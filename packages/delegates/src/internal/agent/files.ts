/** Reading and writing text in an agent's copy, within the copy and within its unit. */
import { decode, isText, plainLines } from "@coder/host/Text"
import { mayExtend, onlyAdds } from "@coder/patch-units/AddedTests"
import * as Policy from "@coder/patch-units/Policy"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { isHidden, MAX_FILE_BYTES } from "../lookup/texts.js"
import { type Context, ToolError } from "./context.js"
import { isInside, locate, type Location } from "./paths.js"

const refuse = (message: string) => new ToolError({ message })

export const resolve = ({ copy }: Context, path: string): Effect.Effect<Location, ToolError, FileSystem> => {
  // Tracebacks name files by their place in the user's folder.
  const { directory } = copy.origin
  const local = Path.isAbsolute(path) && isInside(directory, path) && !isInside(copy.directory, path)
  return Effect.filterOrFail(
    locate(copy.directory, local ? Path.relative(directory, path) : path),
    ({ relative }) => !isHidden(relative),
    () => refuse(`${path} is off limits: it may hold secrets`)
  )
}

/** Gives the text exactly, byte order mark included. */
export const read = ({ absolute, relative }: Location): Effect.Effect<string, ToolError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const info = yield* fs.stat(absolute)
    // Opening a pipe would never return.
    if (info.type !== "File") return yield* refuse(`${relative || "."} is not a regular file`)
    if (info.size > MAX_FILE_BYTES) return yield* refuse(`${relative} is too large (${info.size} bytes)`)
    const bytes = Buffer.from(yield* fs.readFile(absolute))
    if (!isText(bytes)) return yield* refuse(`${relative} is not UTF-8 text`)
    return bytes.toString()
  }).pipe(
    Effect.catchTags({
      SystemError: ({ reason }) =>
        refuse(reason === "NotFound" ? `${relative} does not exist` : `${relative} cannot be read (${reason})`),
      BadArgument: () => refuse("that is not a usable path")
    })
  )

/** The text that a test file began with, if tests may be added to it. */
const extendable = ({ copy, unit, mayAddTests }: Context, path: string): Effect.Effect<string | undefined> =>
  copy.origin.read(mayAddTests === true ? [path] : []).pipe(
    Effect.map((files) =>
      [...files.values()].map((bytes) => decode(bytes)).find((text) => mayExtend(unit, path, text))
    ),
    Effect.orElseSucceed(() => undefined)
  )

/** Replaces a file's text with `change` of it. Models see and write plain LF text; the file keeps its own form. */
export const rewrite = (
  context: Context,
  path: string,
  change: (text: string | undefined) => Effect.Effect<string, ToolError>
): Effect.Effect<string, ToolError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const location = yield* resolve(context, path)
    const { absolute, relative } = location
    const refusal = Policy.refusal(context.unit, relative, { exists: context.existing.has(relative) })
    const original = refusal === undefined ? undefined : yield* extendable(context, relative)
    if (refusal !== undefined && original === undefined) return yield* refuse(refusal)

    const before = (yield* fs.exists(absolute)) ? yield* read(location) : undefined
    const bom = before?.startsWith("\ufeff") ? "\ufeff" : ""
    const crlf = before !== undefined && before.includes("\r\n") && !/(?<!\r)\n/.test(before)
    const plain = before?.slice(bom.length)
    const after = yield* change(crlf ? plain?.replaceAll("\r\n", "\n") : plain)
    if (original !== undefined && plainLines(original) !== after && !onlyAdds(relative, original, after)) {
      return yield* refuse(`${refusal}. New tests may be added to it, if what it holds stays as it is`)
    }
    yield* fs.makeDirectory(Path.dirname(absolute), { recursive: true })
    yield* fs.writeFileString(absolute, bom + (crlf ? after.replace(/\r?\n/g, "\r\n") : after))
    return relative
  }).pipe(
    Effect.catchTags({
      SystemError: ({ reason }) => refuse(`${path} cannot be written (${reason})`),
      BadArgument: () => refuse("that is not a usable path")
    })
  )

/** `text` with its one occurrence of `old` replaced, or all of them. */
export const replace = (text: string, old: string, next: string, all: boolean): Effect.Effect<string, ToolError> => {
  // In a file of mixed line endings, the passage may have either kind.
  const ending = ["\n", "\r\n"].find((end) => text.includes(old.replace(/\r?\n/g, end)))
  if (ending === undefined) return refuse("old_text is not in the file. Read the file and copy the text exactly.")
  const parts = text.split(old.replace(/\r?\n/g, ending))
  if (parts.length > 2 && !all) {
    return refuse(`old_text occurs ${parts.length - 1} times. Add lines around it, or set replace_all.`)
  }
  return Effect.succeed(parts.join(next.replace(/\r?\n/g, ending)))
}
