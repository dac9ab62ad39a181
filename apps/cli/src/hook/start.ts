/** Where a conversation began: the commit, and the folder whose checks count. */
import { ancestors, lstat, orUndefined, within } from "@coder/host/Disk"
import { variable } from "@coder/jobs/Values"
import * as Commits from "@coder/verifier/Commits"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Event } from "./event.js"
import { checkoutOf, forgetOld, type Memory } from "./memory.js"

const headOf = (file: string): string => {
  const [descriptor, bytes] = [Fs.openSync(file, "r"), Buffer.alloc(2 ** 16)]
  try {
    return bytes.toString("utf8", 0, Fs.readSync(descriptor, bytes))
  } finally {
    Fs.closeSync(descriptor)
  }
}

/** When a transcript was created, or its first entry was written if that is earlier: not every disk knows the first. */
const beganAt = (transcript: string | undefined): Date | undefined => {
  const info = transcript === undefined ? undefined : orUndefined(() => Fs.statSync(transcript))
  if (transcript === undefined || info?.isFile() !== true) return undefined
  const [, first = ""] = /"(?:timestamp|startTime)": ?"([^"]+)"/.exec(orUndefined(() => headOf(transcript)) ?? "") ?? []
  const times = [info.birthtimeMs, Date.parse(first)].filter((time) => time > 0)
  return times.length === 0 ? undefined : new Date(Math.min(...times))
}

/** Undefined outside a repository, and before its first commit. */
const firstCommit = ({ isNew, transcript }: Event, directory: string): Effect.Effect<Commits.Commit | undefined> =>
  Effect.suspend(() => {
    const time = isNew ? undefined : beganAt(transcript)
    const commit = time === undefined ? Commits.resolve(directory, "HEAD") : Commits.checkedOutBefore(directory, time)
    return Effect.orElseSucceed(commit, () => undefined)
  })

/**
 * The event's `cwd` follows the agent's `cd`, and CLAUDE_PROJECT_DIR does not follow it into a worktree. A `coder.yaml`
 * that the commit lacks may be the agent's, and must not move the checks to its folder.
 */
export const projectAround = (cwd: string, commit?: Commits.Commit): Effect.Effect<string, VerifierError> =>
  Effect.gen(function* () {
    const real = (path: string) => orUndefined(() => Fs.realpathSync(path)) ?? path
    const given = yield* variable("CLAUDE_PROJECT_DIR")
    const [named, top] = [given && real(given), checkoutOf(cwd)]
    const hasConfig = (folder: string) => {
      const file = Path.join(folder, "coder.yaml")
      return commit === undefined
        ? Effect.succeed(lstat(file) !== undefined)
        : Effect.map(Commits.read(commit, file), (bytes) => bytes !== undefined)
    }
    if (named && within(named, real(cwd)) && (top === undefined || within(top, named)) && (yield* hasConfig(named)))
      return named
    const found = yield* Effect.findFirst(ancestors(real(cwd)), (folder) =>
      folder === named || folder === top ? Effect.succeed(true) : hasConfig(folder)
    )
    return Option.getOrElse(found, () => named || cwd)
  })

/** The base and the folder. They are settled at the first event of a conversation, whatever is committed later. */
export const startOf = (
  event: Event,
  memory: Memory,
  { dir, base = "HEAD" }: { readonly dir?: string | undefined; readonly base?: string | undefined }
): Effect.Effect<{ readonly commit: Commits.Commit | undefined; readonly directory: string }, VerifierError> =>
  Effect.gen(function* () {
    const here = dir ?? event.cwd
    const known = yield* memory.start.read
    const began = yield* known === undefined ? firstCommit(event, here) : Commits.resolve(here, known.commit)
    const directory = known?.directory ?? (yield* projectAround(event.cwd, began))
    if (known === undefined && began !== undefined) {
      yield* forgetOld
      yield* memory.start.write({ commit: began.id, directory })
    }
    return { commit: base === "HEAD" ? began : yield* Commits.resolve(here, base), directory: dir ?? directory }
  })
