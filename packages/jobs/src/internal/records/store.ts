/** The folder of records: one file of JSON Lines a run, which is only ever added to. */
import { isAlive } from "@coder/host/Owner"
import { stateDirectory } from "@coder/host/Setting"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Os from "node:os"
import * as Path from "node:path"
import { usage } from "../../Errors.js"
import type { JobError } from "../../JobError.js"
import { Header, Line, type Stored, VERSION } from "./format.js"

const MIB = 2 ** 20

/** Prompts stop being kept first, since a run can go on without them. */
export const BOUNDS = { records: 200, bytes: 512 * MIB, record: 64 * MIB, prompts: 16 * MIB }

const NAME = /^([\da-f]{8})\.jsonl$/

export const folder: Effect.Effect<string> = Effect.map(stateDirectory, (state) => Path.join(state, "runs"))

export const pathOf = (id: string): Effect.Effect<string> =>
  Effect.map(folder, (runs) => Path.join(runs, `${id}.jsonl`))

export interface Entry {
  readonly id: string
  readonly bytes: number
  readonly written: number
}

/** The last to be written comes first. */
export const entries: Effect.Effect<ReadonlyArray<Entry>, JobError, FileSystem> = Effect.gen(function* () {
  const [fs, runs] = [yield* FileSystem, yield* folder]
  const names = yield* Effect.catchAll(fs.readDirectory(runs), (error) =>
    error._tag === "SystemError" && error.reason === "NotFound"
      ? Effect.succeed([])
      : usage(`cannot read the records in ${runs}. Check the folder, or XDG_STATE_HOME.`)
  )
  const found = yield* Effect.forEach(
    names.flatMap((name) => NAME.exec(name)?.[1] ?? []),
    (id) =>
      Effect.flatMap(pathOf(id), fs.stat).pipe(
        Effect.filterOrFail(({ type }) => type === "File"),
        Effect.map(({ size, mtime }) => ({
          id,
          bytes: Number(size),
          written: Option.getOrNull(mtime)?.getTime() ?? 0
        })),
        Effect.option
      ),
    { concurrency: 16 }
  )
  return Arr.getSomes(found).sort((a, b) => b.written - a.written)
})

const decodeLine = Schema.decodeOption(Schema.parseJson(Line))
const versionOf = Schema.decodeOption(Schema.parseJson(Header.pick("kind", "version")))

/** A line that does not parse was cut by a kill, and is skipped. */
export const load = (
  { id, bytes, written }: Entry,
  { prompts }: { readonly prompts: boolean }
): Effect.Effect<Stored, JobError, FileSystem> =>
  Effect.gen(function* () {
    const path = yield* pathOf(id)
    if (bytes > 2 * BOUNDS.record) return yield* usage(`${path} is too large to be a record. Delete it.`)
    const text = yield* Effect.mapError((yield* FileSystem).readFileString(path), () => usage(`cannot read ${path}.`))
    const raw = text.split("\n")
    if (Option.exists(versionOf(raw[0] ?? ""), ({ version }) => version > VERSION)) {
      return yield* usage(`the record of run ${id} was written by a later coder. Upgrade to read it.`)
    }
    const wanted = prompts ? raw : raw.filter((line) => !line.startsWith('{"kind":"said"'))
    const [header, ...lines] = Arr.filterMap(wanted, (line) => decodeLine(line))
    if (header?.kind !== "run") return yield* usage(`${path} is damaged: it does not start as a record does.`)
    return { id, header, lines, written }
  })

/** The record with that id, or else the last. */
export const find = (id: string | undefined): Effect.Effect<Entry, JobError, FileSystem> =>
  Effect.gen(function* () {
    const entry = (yield* entries).find((one) => id === undefined || one.id === id)
    if (entry !== undefined) return entry
    return yield* usage(
      id === undefined
        ? `there is no record in ${yield* folder}. Each \`coder solve\` and \`coder fix\` keeps one.`
        : `there is no run ${id}. \`coder runs\` lists them.`
    )
  })

export const ofAnotherCommand = (id: string, { command }: Header): JobError =>
  usage(`run ${id} was made by \`coder ${command}\`. Resume it with that.`)

/** Whether a process is still at work on it. After a restart, another may have the same process id. */
export const isRunning = ({ lines, written }: Stored): boolean => {
  const last = lines.findLast(({ kind }) => kind === "start" || kind === "stop")
  return last?.kind === "start" && isAlive(last.owner) && written > Date.now() - Os.uptime() * 1000
}

/** Removes the oldest records until the rest are within bounds, but none that is being written. */
export const prune: Effect.Effect<void, never, FileSystem> = Effect.gen(function* () {
  const fs = yield* FileSystem
  let bytes = 0
  for (const [index, entry] of (yield* entries).entries()) {
    bytes += entry.bytes
    if (index < BOUNDS.records && bytes <= BOUNDS.bytes) continue
    const stored = yield* Effect.option(load(entry, { prompts: false }))
    if (!Option.exists(stored, isRunning)) yield* Effect.ignore(fs.remove(yield* pathOf(entry.id)))
  }
}).pipe(Effect.ignore)
