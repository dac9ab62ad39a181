/** What the hook remembers. Each event is a new process, so it is kept in files, outside the project. */
import { fromJson } from "@coder/host/Decode"
import { ancestors, entriesIfAny, lstat, orUndefined, remove, textIfAny } from "@coder/host/Disk"
import { stateDirectory } from "@coder/host/Setting"
import { digest } from "@coder/host/Text"
import { ReviewItems } from "@coder/jobs/Reports"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"

const Strings = Schema.Array(Schema.String)

/** Where a conversation began. It is written once. */
const Start = Schema.Struct({ commit: Schema.String, directory: Schema.String })

/** One hook's progress in one conversation. */
const Progress = Schema.Struct({
  /** By agent, since the user last spoke: the blocks for a failure, and whether there was one for review. */
  turns: Schema.Record({
    key: Schema.String,
    value: Schema.Struct({ blocks: Schema.Number, hasReviewed: Schema.Boolean })
  }),
  /** The ids of the items that the agent has been sent back for. */
  told: Strings,
  /** The items that wait for the user. */
  waiting: ReviewItems,
  /** The checks as they were first seen, where the base names none. */
  commands: Schema.optional(Schema.Array(Strings))
})
export type Progress = typeof Progress.Type

export const NO_PROGRESS: Progress = { turns: {}, told: [], waiting: [] }

export interface Stored<A> {
  readonly read: Effect.Effect<A | undefined>
  /** Gives whether it could be written. */
  readonly write: (value: A) => Effect.Effect<boolean>
}

const stored = <A, I>(schema: Schema.Schema<A, I>, file: string): Stored<A> => ({
  read: Effect.sync(() => fromJson(schema)(textIfAny(file))),
  write: (value) =>
    Effect.isSuccess(
      Effect.try(() => {
        const draft = `${file}.${process.pid}`
        Fs.mkdirSync(Path.dirname(file), { recursive: true, mode: 0o700 })
        Fs.writeFileSync(draft, JSON.stringify(value))
        Fs.renameSync(draft, file)
      })
    )
})

/** The top of the checkout around a folder, if there is one. */
export const checkoutOf = (folder: string): string | undefined =>
  ancestors(orUndefined(() => Fs.realpathSync(folder)) ?? folder).find((each) => lstat(Path.join(each, ".git")))

const folderOf = (project: string): Effect.Effect<string> =>
  Effect.map(stateDirectory, (state) => Path.join(state, "hooks", digest(project, 16)))

const inside = (folder: string): ReadonlyArray<string> =>
  entriesIfAny(folder).map(({ name }) => Path.join(folder, name))

const PROGRESS = ".progress.json"

const filesOf = (folder: string, stem: string) => ({
  start: stored(Start, Path.join(folder, "start.json")),
  accepted: stored(Strings, Path.join(folder, "accepted.json")),
  progress: stored(Progress, Path.join(folder, stem + PROGRESS)),
  /** Where the last change that passed is kept. */
  checkpoint: Path.join(folder, `${stem}.passed`)
})
export type Memory = ReturnType<typeof filesOf>

/** `hook` tells two hooks of one conversation apart, since what passed one has not passed the other. */
export const memoryOf = (project: string, conversation: string, hook: unknown): Effect.Effect<Memory> =>
  Effect.map(folderOf(project), (folder) =>
    filesOf(Path.join(folder, digest(conversation, 16)), digest(JSON.stringify(hook), 16))
  )

const changedAt = (path: string): number => lstat(path)?.mtimeMs ?? 0

/** Those of all of a project's conversations, the latest first. */
export const memoriesOf = (project: string): Effect.Effect<ReadonlyArray<Memory>> =>
  Effect.map(folderOf(project), (folder) =>
    inside(folder)
      .flatMap(inside)
      .filter((file) => file.endsWith(PROGRESS))
      .sort((a, b) => changedAt(b) - changedAt(a))
      .map((file) => filesOf(Path.dirname(file), Path.basename(file, PROGRESS)))
  )

const KEPT_MS = 30 * 24 * 3600 * 1000

/** Forgets the conversations, of any project, that have been silent for 30 days. */
export const forgetOld: Effect.Effect<void> = Effect.flatMap(stateDirectory, (state) =>
  Effect.ignore(
    Effect.try(() => {
      const conversations = inside(Path.join(state, "hooks")).flatMap(inside)
      for (const folder of conversations) if (changedAt(folder) < Date.now() - KEPT_MS) remove(folder)
    })
  )
)
