/**
 * `coder verify --hook`: a hook for a coding agent. The event comes as JSON on stdin, and the answer goes as JSON on
 * stdout with exit code 0. Exit code 2 would also block, so no error may end with it.
 */
import * as Errors from "@coder/jobs/Errors"
import type * as Verify from "@coder/jobs/Verify"
import type { Commit } from "@coder/verifier/Commits"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { askAbout } from "../acceptance.js"
import * as Settings from "../config/settings.js"
import { Exit } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import { answer } from "../hook/answers.js"
import { type Answer, type Event, readEvent, reply } from "../hook/event.js"
import { checkoutOf, memoriesOf, memoryOf, NO_PROGRESS } from "../hook/memory.js"
import { projectAround, startOf } from "../hook/start.js"
import type { Handler } from "../launch.js"
import { plain, plainJson, plural } from "../render/style.js"
import type * as usage from "../usage.js"

type Flags = FlagsOf<typeof usage.verify>

/** One run of `verify`, with all that its flags leave open settled. */
export interface Run {
  readonly directory: string
  readonly commit: Commit | undefined
  readonly settings: Settings.Settings
  readonly commands: Verify.Input["commands"]
  readonly accept: ReadonlyArray<string>
  readonly checkpoint?: string | undefined
}

type Check = (run: Run) => Effect.Effect<Verify.Result, Errors.AnyError, FileSystem>

/** What the hook's memory is filed under. */
const projectOf = (folder: string) =>
  Effect.suspend(() => {
    const top = checkoutOf(Path.resolve(folder))
    return top === undefined ? projectAround(Path.resolve(folder)) : Effect.succeed(top)
  })

const respond = (event: Event, given: ReadonlyArray<string>, flags: Flags, check: Check) =>
  Effect.gen(function* () {
    const project = yield* projectOf(flags.dir ?? event.cwd)
    const hook = [given, flags.dir, flags.config, flags.strict, flags.allow]
    const named = flags.base === "HEAD" ? undefined : flags.base
    const { commit, directory } = yield* startOf(event, yield* memoryOf(project, event.conversation, hook), flags)
    // A change that passed is kept as its difference from one commit, and a named base may move.
    const memory = yield* memoryOf(project, event.conversation, [hook, named && commit?.id])
    if (event.kind === "idle") return {}
    if (event.kind === "busy") {
      return { toUser: "coder verify: background tasks may still be editing, so nothing is verified yet." }
    }

    const configured = (at: Commit | undefined) =>
      Effect.gen(function* () {
        const settings = yield* Settings.load({ ...flags, dir: directory }, at)
        return { settings, commands: yield* Settings.commands(settings, given) }
      })
    const known = (yield* memory.progress.read) ?? NO_PROGRESS
    const atBase = yield* configured(commit)
    // Until a config is committed, its checks count as they were first seen.
    const isUncommitted = commit !== undefined && atBase.commands.length === 0
    const { settings, commands: present } = isUncommitted ? yield* configured(undefined) : atBase
    const commands = (isUncommitted ? known.commands : undefined) ?? present
    // A hook fires in every project, so it runs only what somebody chose.
    if (commands.length === 0) return yield* Errors.nothingToVerify()
    const before = isUncommitted ? { ...known, commands } : known
    if (event.kind === "start") return yield* Effect.as(memory.progress.write(before), {})

    const accept = [...(flags.accept ?? []), ...((yield* memory.accepted.read) ?? [])]
    const checkpoint = commit && memory.checkpoint
    const report = yield* check({ directory, commit, settings, commands, accept, checkpoint })
    if (report.error === undefined) {
      return yield* answer(event, report, { rounds: flags.rounds ?? 3, before, store: memory.progress })
    }
    // Checks that cannot work are not held on to, so that the user can mend them.
    yield* memory.progress.write({ ...known, commands: undefined })
    return yield* Errors.config(report.error.message)
  })

/** On a terminal there is no event, but a user: asks about the items that wait, and remembers those accepted. */
const review = (flags: Flags): Handler =>
  Effect.gen(function* () {
    const accepted = new Set(flags.accept)
    const refused = new Set<string>()
    let count = 0
    for (const memory of yield* memoriesOf(yield* projectOf(flags.dir ?? "."))) {
      const earlier = (yield* memory.accepted.read) ?? []
      const open = ((yield* memory.progress.read)?.waiting ?? []).filter(({ id }) => !earlier.includes(id))
      const unasked = open.filter(({ id }) => !accepted.has(id) && !refused.has(id))
      for (const id of flags.accept === undefined ? yield* askAbout(unasked) : []) accepted.add(id)
      const [no, yes] = Arr.partition(
        open.map(({ id }) => id),
        (id) => accepted.has(id)
      )
      for (const id of no) refused.add(id)
      count += yes.length
      if (yes.length > 0 && !(yield* memory.accepted.write([...earlier, ...yes]))) {
        return yield* Errors.config("The acceptance could not be kept. Set XDG_STATE_HOME to a writable folder.")
      }
    }
    const summary =
      count + refused.size === 0
        ? "No item of an agent's hook waits for review in this project."
        : `Accepted ${plural(count, "item")}, with ${refused.size} left. The hook counts them from the agent's next stop.`
    return {
      json: { accepted: count, waiting: refused.size },
      text: "",
      summary: [summary],
      exitCode: refused.size === 0 ? Exit.verified : Exit.unverified
    }
  })

/** The agent cannot mend the set-up, so the user is told instead. */
const excuse = ({ message }: { readonly message: string }): Answer => ({
  toUser: `coder verify could not run, so nothing was verified: ${plain(message)}`
})

export const stopHook = (given: ReadonlyArray<string>, flags: Flags, check: Check): Handler =>
  process.stdin.isTTY
    ? review(flags)
    : readEvent.pipe(
        Effect.flatMap((event) =>
          respond(event, given, flags, check).pipe(
            // What is wrong is said at the stop, and not twice.
            Effect.catchAll((error) => Effect.succeed(event.kind === "start" ? {} : excuse(error))),
            Effect.map((said) => reply(event.isCursor, said))
          )
        ),
        Effect.catchAll((error) => Effect.succeed(reply(false, excuse(error)))),
        Effect.map((json) => ({ json, text: `${plainJson(JSON.stringify(json))}\n`, exitCode: 0 }))
      )
