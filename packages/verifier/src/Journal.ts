/** The record of a patch that is being written, from which a later process mends the folder if this one is killed. */
import { ancestors, attempt, entriesIfAny, lstat, orUndefined } from "@coder/host/Disk"
import * as Owner from "@coder/host/Owner"
import { stateDirectory } from "@coder/host/Setting"
import { digest } from "@coder/host/Text"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import * as Steps from "./internal/workspace/steps.js"

/** Writing takes seconds, so after this long the owner is gone, even if its id is in use or belongs to another machine. */
const ABANDONED_MS = 10 * 60_000

export const folder: Effect.Effect<string> = Effect.map(stateDirectory, (state) => Path.join(state, "apply"))

const key = (root: string): string => digest(root, 16)

const ownName = (rootKey: string): string => `${rootKey}-${Owner.mark}-${randomUUID()}.json`

/** Gives the journal's path, once it is on disk. */
export const save = (journals: string, plan: Steps.Plan): string => {
  const file = Path.join(journals, ownName(key(plan.root)))
  Fs.mkdirSync(journals, { recursive: true, mode: 0o700 })
  try {
    Fs.writeFileSync(file, JSON.stringify(plan), { mode: 0o600, flush: true })
  } catch (error) {
    Fs.rmSync(file, { force: true })
    throw error
  }
  return file
}

/** Whether the files are just as the kill left them: the first steps done, and the rest not begun. */
const isUntouched = ({ root, steps }: Steps.Plan): boolean => {
  const next = steps.findIndex(({ path, after }) => !Steps.holds(root, path, after))
  return next === -1 || (next > 0 && steps.slice(next).every(({ path, before }) => Steps.holds(root, path, before)))
}

const finish = (plan: Steps.Plan): boolean => {
  try {
    Steps.forward(plan)
    return true
  } catch {
    return false
  }
}

/** Finishes or undoes the patch, and says which. */
const mend = (plan: Steps.Plan): string => {
  const what = `Applying a patch in ${plan.root} was interrupted`
  Steps.dropDrafts(plan)
  if (isUntouched(plan) && finish(plan)) return `${what}. It is now finished: the whole patch is written.`
  Steps.back(plan)
  const left = plan.steps.filter(({ path, before }) => !Steps.holds(plan.root, path, before)).map(({ path }) => path)
  return left.length === 0
    ? `${what}. It is now undone: none of the patch is written.`
    : `${what}. It is now undone, except in these files, which changed since and may hold part of it: ${left.join(", ")}.`
}

const recoverFrom = (found: string, rootKey: string): string | undefined => {
  const age = Date.now() - (lstat(found)?.mtimeMs ?? Date.now())
  // Writing is synchronous, so a journal of our own is not in use either.
  if (!Owner.isOrphan(Path.basename(found)) && !found.includes(`-${Owner.mark}-`) && age < ABANDONED_MS) {
    return `Another process may be applying a patch here. If it was killed, a command mends that in ${Math.ceil((ABANDONED_MS - age) / 60_000)} minutes.`
  }
  // Of two commands that start together, only one can rename it.
  const file = Path.join(Path.dirname(found), ownName(rootKey))
  orUndefined(() => Fs.renameSync(found, file))
  if (!lstat(file)) return undefined
  const text = Fs.readFileSync(file, "utf8")
  // A journal that is cut short was still being saved, and so no file had changed.
  const saved = orUndefined((): unknown => JSON.parse(text))
  if (saved !== undefined && !Schema.is(Steps.Plan)(saved)) throw new Error("another version of coder began it")
  const said = saved === undefined ? "Applying a patch here was interrupted before it wrote anything." : mend(saved)
  Fs.rmSync(file)
  return said
}

/** Finishes or undoes any interrupted patch of the project that holds `directory`, and says so in a warning. */
export const recover = (directory: string): Effect.Effect<void> =>
  Effect.gen(function* () {
    const journals = yield* folder
    const keys = ancestors(orUndefined(() => Fs.realpathSync(directory)) ?? directory).map(key)
    for (const { name } of entriesIfAny(journals)) {
      const rootKey = keys.find((each) => name.startsWith(each))
      if (rootKey === undefined) continue
      const said = yield* attempt(`mend an interrupted patch, whose journal stays in ${journals}`, () =>
        recoverFrom(Path.join(journals, name), rootKey)
      ).pipe(Effect.catchAll(({ message }) => Effect.succeed(message)))
      if (said !== undefined) yield* Effect.logWarning(said)
    }
  })
