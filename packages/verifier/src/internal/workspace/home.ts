/** The folder that holds a snapshot's repository and copies. One that is kept lies in the cache, and serves one job at a time. */
import { entriesIfAny, lstat, orUndefined, remove, temporaryFolder, textIfAny, within } from "@coder/host/Disk"
import { cacheDirectory } from "@coder/host/Host"
import * as Owner from "@coder/host/Owner"
import { digest } from "@coder/host/Text"
import type { VerifierError } from "@coder/host/VerifierError"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { deserialize, serialize } from "node:v8"

export interface Home {
  readonly path: string
  readonly isKept: boolean
}

/** Raise it when what a home holds changes its form. */
const FORMAT = 1

const DAY = 24 * 3600 * 1000

/** Git's objects only pile up, so a home is started afresh after `millis`. `each` jobs on one project can have one at once. */
const LIMIT = { homes: 12, bytes: 10 * 2 ** 30, millis: 7 * DAY, each: 2 }

/** What outlasts a job. All else in a home is that job's own. */
const LASTING = /^(git|copy-[123]|built-.*|captured.*|searched-.|about|made)$/

/** A link is made with its content in one step. The lock of a process that was killed is taken over, and its home distrusted. */
const lock = (home: string): boolean => {
  const file = `${home}.lock`
  const holder = orUndefined(() => Fs.readlinkSync(file))
  if (holder !== undefined) {
    if (!Owner.isOrphan(`-${holder}-`) && Date.now() - (lstat(file)?.mtimeMs ?? 0) < DAY) return false
    const taken = `${home}.${Owner.mark}`
    Fs.renameSync(file, taken)
    const wasTheirs = Fs.readlinkSync(taken) === holder
    if (!wasTheirs) return Fs.renameSync(taken, file) !== undefined
    Fs.unlinkSync(taken)
  }
  Fs.symlinkSync(Owner.mark, file)
  if (holder !== undefined) remove(home)
  return true
}

const unlock = (home: string): void => Fs.unlinkSync(`${home}.lock`)

const tidy = (home: string): void => {
  for (const { name } of entriesIfAny(home)) if (!LASTING.test(name)) remove(Path.join(home, name))
}

/** Removes the homes of folders that are gone, and those least lately used beyond the limits. */
const prune = (parent: string): void => {
  const homes = entriesIfAny(parent)
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => Path.join(parent, name))
    .map((path) => ({ path, used: lstat(Path.join(path, "about"))?.mtimeMs ?? 0 }))
    .sort((a, b) => b.used - a.used)
  let [count, bytes] = [0, 0]
  for (const { path } of homes) {
    const [size = "0", root = ""] = textIfAny(path, "about").split("\0")
    const exists = lstat(root) !== undefined
    if (exists && (++count === 1 || (count <= LIMIT.homes && bytes + Number(size) <= LIMIT.bytes)))
      bytes += Number(size)
    else if (orUndefined(() => lock(path))) {
      remove(path)
      unlock(path)
    }
  }
}

const claim = (parent: string, root: string): string | undefined => {
  Fs.mkdirSync(parent, { recursive: true, mode: 0o700 })
  const real = Fs.realpathSync(parent)
  // A home inside the project would be copied into itself.
  if (within(root, real)) return undefined
  const home = Array.from({ length: LIMIT.each }, (_, index) =>
    Path.join(real, digest(`${FORMAT} ${index} ${root}`, 12))
  ).find((path) => orUndefined(() => lock(path)))
  if (home === undefined) return undefined
  if (Date.now() - (lstat(Path.join(home, "made"))?.mtimeMs ?? 0) > LIMIT.millis) {
    remove(home)
    Fs.mkdirSync(home, { mode: 0o700 })
    Fs.writeFileSync(Path.join(home, "made"), "")
  }
  return home
}

/** After a failure of git or the disk, the home itself may be the cause. */
const mayBeDamaged = (exit: Exit.Exit<unknown, unknown>): boolean =>
  Exit.isFailure(exit) &&
  (Cause.isDie(exit.cause) ||
    [...Cause.failures(exit.cause)].some(
      (error) => Predicate.hasProperty(error, "reason") && error.reason === "runner"
    ))

const sizes = new WeakMap<Home, number>()

/** Counts towards the home's size, by which the least used are removed. */
export const weigh = (home: Home, bytes: number): void => void sizes.set(home, (sizes.get(home) ?? 0) + bytes)

/** The kept home of `root` if that is wanted and to be had, and otherwise a temporary one. */
export const open = (root: string, kept: boolean): Effect.Effect<Home, VerifierError, Scope.Scope> =>
  Effect.gen(function* () {
    const parent = Path.join(yield* cacheDirectory, "projects")
    const path = kept ? orUndefined(() => claim(parent, root)) : undefined
    if (path === undefined) return { path: yield* temporaryFolder("workspace"), isKept: false }
    const home = { path, isKept: true }
    yield* Effect.addFinalizer((exit) =>
      Effect.ignore(
        Effect.try(() => {
          const known = Number(textIfAny(path, "about").split("\0")[0])
          Fs.writeFileSync(Path.join(path, "about"), `${sizes.get(home) ?? known}\0${root}`)
          if (mayBeDamaged(exit)) remove(path)
          else tidy(path)
          unlock(path)
          prune(parent)
        })
      )
    )
    return home
  }).pipe(Effect.uninterruptible)

/** What {@link save} left in a file of a kept home, which no command can write. The file goes, so a job that is cut short leaves none. */
export const take = <A>(file: string): A | undefined =>
  orUndefined((): A => {
    const value: A = deserialize(Fs.readFileSync(file))
    Fs.unlinkSync(file)
    return value
  })

export const save = (file: string, value: unknown): void => Fs.writeFileSync(file, serialize(value))
