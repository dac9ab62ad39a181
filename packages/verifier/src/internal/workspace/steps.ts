/** Changes the user's files one at a time, each by a single rename, and takes such changes back. */
import { lstat, orUndefined, parents } from "@coder/host/Disk"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"

const Version = Schema.Struct({
  /** For a link, its target. */
  base64: Schema.String,
  isLink: Schema.Boolean,
  mode: Schema.Int,
  /** Absent for a new file, whose mode the umask narrows. */
  owner: Schema.optional(Schema.Struct({ uid: Schema.Int, gid: Schema.Int }))
})
export type Version = typeof Version.Type

const Step = Schema.Struct({ path: Schema.String, before: Schema.NullOr(Version), after: Schema.NullOr(Version) })
export type Step = typeof Step.Type

/** All that it takes to write a patch, or to take it back from any point. */
export const Plan = Schema.Struct({
  version: Schema.Literal(1),
  root: Schema.String,
  /** The name that each file has, in its own folder, until it is whole. */
  draft: Schema.String,
  /** The folders above the changed paths that existed beforehand, with their modes. */
  folders: Schema.Array(Schema.Tuple(Schema.String, Schema.Int)),
  steps: Schema.Array(Step)
})
export type Plan = typeof Plan.Type

/** False where a link would lead a write out of the project. */
const isReachable = (root: string, path: string): boolean =>
  parents(path).every((parent) => lstat(Path.join(root, parent))?.isDirectory())

/** Whether the file at `path` is this version. Null stands for no file, though there may be a folder. */
export const holds = (root: string, path: string, version: Version | null): boolean => {
  const file = Path.join(root, path)
  const now = isReachable(root, path) ? lstat(file) : undefined
  if (version === null) return now === undefined || now.isDirectory()
  return version.isLink
    ? now?.isSymbolicLink() === true && Fs.readlinkSync(file, "base64") === version.base64
    : now?.isFile() === true && orUndefined(() => Fs.readFileSync(file, "base64")) === version.base64
}

const draftOf = ({ root, draft }: Plan, path: string): string => Path.join(root, Path.dirname(path), draft)

const write = (plan: Plan, path: string, { base64, isLink, mode, owner }: Version): void => {
  for (const parent of parents(path)) {
    const folder = Path.join(plan.root, parent)
    if (lstat(folder)?.isDirectory()) continue
    Fs.mkdirSync(folder, { mode: plan.folders.find(([known]) => known === parent)?.[1] })
  }
  const [draft, file] = [draftOf(plan, path), Path.join(plan.root, path)]
  const bytes = Buffer.from(base64, "base64")
  if (isLink) Fs.symlinkSync(bytes, draft)
  else Fs.writeFileSync(draft, bytes, { mode, flag: "wx", flush: true })
  if (!isLink && owner !== undefined) {
    orUndefined(() => Fs.chownSync(draft, owner.uid, owner.gid))
    Fs.chmodSync(draft, mode)
  }
  if (lstat(file)?.isDirectory()) Fs.rmdirSync(file)
  Fs.renameSync(draft, file)
}

/** Does nothing to a file that is not `from`, so it is safe to repeat. Folders that it empties go, unless `kept`. */
const turn = (plan: Plan, path: string, from: Version | null, to: Version | null, kept: ReadonlySet<string>): void => {
  if (holds(plan.root, path, from)) {
    if (to === null) Fs.unlinkSync(Path.join(plan.root, path))
    else write(plan, path, to)
  }
  if (to !== null) return
  for (const parent of parents(path).reverse()) {
    if (kept.has(parent) || !isReachable(plan.root, `${parent}/`)) continue
    orUndefined(() => Fs.rmdirSync(Path.join(plan.root, parent)))
  }
}

/** Removes the file that was being written when work stopped. */
export const dropDrafts = (plan: Plan): void => {
  for (const { path } of plan.steps) {
    if (isReachable(plan.root, path) && lstat(draftOf(plan, path))) Fs.unlinkSync(draftOf(plan, path))
  }
}

export const forward = (plan: Plan): void => {
  for (const { path, before, after } of plan.steps) turn(plan, path, before, after, new Set())
}

export const back = (plan: Plan): void => {
  dropDrafts(plan)
  const kept = new Set(plan.folders.map(([path]) => path))
  for (const { path, before, after } of plan.steps.toReversed()) turn(plan, path, after, before, kept)
}
