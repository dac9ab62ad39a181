/** Small files in the cache, of which the oldest go. The sandbox shows that folder to no command. */
import { fromJson } from "@coder/host/Decode"
import { entriesIfAny, lstat, orUndefined, textIfAny } from "@coder/host/Disk"
import { cacheDirectory } from "@coder/host/Host"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"

const Entry = Schema.Struct({
  sources: Schema.Array(Schema.Tuple(Schema.String, Schema.NullOr(Schema.Number))),
  stamp: Schema.String,
  /** Set on a result that may be flaky: what it must come to once more before it is believed. */
  unconfirmed: Schema.optional(Schema.String),
  value: Schema.Unknown
})
export type Entry = typeof Entry.Type

/** Tests can depend on the date, and a day bounds what no stamp sees. */
const LIMIT = { entries: 1000, bytes: 128 * 2 ** 20, millis: 24 * 3600 * 1000 }

const folder = Effect.map(cacheDirectory, (cache) => Path.join(cache, "memory"))

const isCurrent = (info: Fs.Stats | undefined): boolean => Math.abs(Date.now() - (info?.mtimeMs ?? 0)) < LIMIT.millis

export const read = (name: string): Effect.Effect<Entry | undefined> =>
  Effect.map(folder, (path) =>
    isCurrent(lstat(Path.join(path, name))) ? fromJson(Entry)(textIfAny(path, name)) : undefined
  )

const prune = (path: string): void => {
  const files = entriesIfAny(path).map(({ name }) => ({ name, info: lstat(Path.join(path, name)) }))
  let bytes = 0
  for (const [index, { name, info }] of files
    .sort((a, b) => (b.info?.mtimeMs ?? 0) - (a.info?.mtimeMs ?? 0))
    .entries()) {
    bytes += info?.size ?? 0
    if (index >= LIMIT.entries || bytes > LIMIT.bytes || !isCurrent(info))
      Fs.rmSync(Path.join(path, name), { force: true })
  }
}

/** What cannot be kept is only run again. */
export const write = (name: string, entry: Entry): Effect.Effect<void> =>
  Effect.map(folder, (path) =>
    orUndefined(() => {
      const draft = Path.join(path, randomUUID())
      Fs.mkdirSync(path, { recursive: true, mode: 0o700 })
      Fs.writeFileSync(draft, JSON.stringify(entry), { mode: 0o600 })
      Fs.renameSync(draft, Path.join(path, name))
      prune(path)
    })
  )

export const remove = (name: string): Effect.Effect<void> =>
  Effect.map(folder, (path) => orUndefined(() => Fs.unlinkSync(Path.join(path, name))))
