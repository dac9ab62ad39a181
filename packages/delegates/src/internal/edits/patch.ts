/** Turns a reply into a patch against the base, whichever content it was written for. */
import type { ProposerError } from "@coder/ladder/Proposer"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Reply } from "../../Model.js"
import { saysDone } from "../alreadyDone.js"
import { unchanged, unusable } from "../errors.js"
import { isAnswer, tooLong, whyNothing } from "../extract/reasoning.js"
import { editsAnswer } from "./answer.js"
import { apply, type Files } from "./apply.js"
import type { Edit } from "./edit.js"
import { parse } from "./parse.js"
import { confined } from "./paths.js"

interface Options extends Pick<Files, "candidates" | "excerpted" | "task" | "isWritable"> {
  readonly base: Snapshot
  /** The result of the attempt under repair. */
  readonly parent: Snapshot | undefined
}

const withConfinedPaths = (
  edit: Edit,
  confine: (path: string) => Either.Either<string, string>
): Either.Either<Edit, string> =>
  Either.gen(function* () {
    if (edit.target === undefined || (edit.kind === "whole" && edit.target.doubtful === true)) return edit
    const target = { ...edit.target, path: yield* confine(edit.target.path) }
    return edit.kind === "rename" ? { ...edit, target, to: yield* confine(edit.to) } : { ...edit, target }
  })

export const patchFrom = (
  reply: Reply,
  { base, parent, ...files }: Options
): Effect.Effect<Patch, ProposerError | VerifierError> =>
  Effect.gen(function* () {
    const origins = parent === undefined ? [base] : [parent, base]
    const entries = yield* Effect.forEach(origins, (origin) => origin.files)
    const modes = new Map(entries.flat().map(({ path, mode }) => [path, mode]))
    const excess = tooLong(reply)
    if (excess !== undefined) return yield* unusable(excess)
    const answer = editsAnswer(reply)
    const edits = yield* parse(answer, reply.truncated === true, (path) => modes.has(path)).pipe(
      Either.flatMap((found) =>
        Either.all(found.map((edit) => withConfinedPaths(edit, (path) => confined(path, base.directory, modes))))
      ),
      Either.mapLeft(unusable)
    )
    const named = edits.flatMap((edit) => [edit.target?.path ?? [], edit.kind === "rename" ? edit.to : []].flat())
    const paths = [...new Set([...named, ...files.candidates])]
    const versions = yield* Effect.forEach(origins, (origin) =>
      Effect.map(origin.read(paths), (contents) => ({ origin, contents }))
    )

    // Whole lines of the base are better evidence of what the model meant than part of a line of the parent's.
    const tries = [false, true].flatMap((partLines) => versions.map((version) => ({ ...version, partLines })))
    let problem: string | undefined
    for (const { origin, contents, partLines } of tries) {
      const original = origin === base ? undefined : versions.at(-1)?.contents
      // A function fits the base as well as the parent, whose other changes would then be lost.
      const wholeFilesOnly = origin !== origins[0]
      const outcome = apply(edits, { ...files, contents, original, partLines, wholeFilesOnly })
      if (Either.isLeft(outcome)) {
        if (origin === origins[0]) problem = outcome.left
        continue
      }
      if (outcome.right.size === 0) {
        if (edits.length > 0)
          return yield* unusable("No code block is an edit. Put the file's path alone on the line above each block.")
        return yield* (isAnswer(reply, answer) && saysDone(answer) ? unchanged : unusable)(
          whyNothing(reply, answer, "edit")
        )
      }
      const patch = yield* base.diff(yield* origin.edited(outcome.right))
      return patch.changes.length > 0 ? patch : yield* unchanged("The edits leave every file as it was at first.")
    }
    return yield* unusable(`Nothing was applied. ${problem}`)
  })
