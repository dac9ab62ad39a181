/** What an earlier run was asked to do, for a command that gives only `--resume`. */
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Store from "../internal/records/store.js"
import type { JobError } from "../JobError.js"
import { usage } from "./Errors.js"

export const inputOf = <A, I>(
  id: string,
  command: string,
  input: Schema.Schema<A, I>
): Effect.Effect<A, JobError, FileSystem> =>
  Effect.gen(function* () {
    const { header } = yield* Store.load(yield* Store.find(id), { prompts: false })
    if (header.command !== command) return yield* Store.ofAnotherCommand(id, header)
    const lacking = (what: string) => usage(`the record of run ${id} ${what}. Give the whole command again.`)
    if (header.masked === true) return yield* lacking("leaves out a secret that its input held")
    return yield* Effect.mapError(Schema.decodeUnknown(input)(header.job), () => lacking("does not say what to do"))
  })
