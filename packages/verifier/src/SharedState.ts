/** With `ports` or `network`, runs share what lies outside the sandbox. So they take turns, and it is reset between them. */
import { type Outcome, Sandbox } from "@coder/host/Sandbox"
import { configError, type VerifierError } from "@coder/host/VerifierError"
import { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Check from "./Check.js"
import type { Snapshot } from "./internal/workspace/handles.js"
import type { Origin } from "./internal/workspace/origin.js"
import { backingOf } from "./internal/workspace/snapshot.js"
import { World } from "./World.js"

/** What is known of the runs on one folder's snapshots. */
interface Use {
  /** The form in which `reset` runs. */
  own: Snapshot
  isSearch: boolean
  lastReset: Effect.Effect<void>
}

const uses = new WeakMap<Origin, Use>()

const useOf = (snapshot: Snapshot): Effect.Effect<Use> =>
  Effect.flatMap(backingOf(snapshot), ({ origin }) => Effect.orDie(Effect.fromNullable(uses.get(origin))))

/** Takes a folder's first snapshot as the user's own form, and resets once more when the scope closes. */
export const track = (own: Snapshot): Effect.Effect<void, never, Scope.Scope> =>
  Effect.gen(function* () {
    const use: Use = { own, isSearch: false, lastReset: Effect.void }
    uses.set((yield* backingOf(own)).origin, use)
    yield* Effect.addFinalizer(() => use.lastReset)
  })

/** Has `reset` run as this snapshot has it, where the folder itself holds the change that is judged. */
export const resetFrom = (own: Snapshot): Effect.Effect<void> => Effect.map(useOf(own), (use) => void (use.own = own))

const needsReset = (why: string): VerifierError =>
  configError(
    `${why}, so one candidate could pass on what another left there. In coder.yaml, start a fresh server for each run with ` +
      "`verify.services`, or give `verify.reset` the commands that put it back, or say `reset: []` if nothing needs that."
  )

/** Says that candidates will be tried on this folder, which must not meet each other's leavings. */
export const beginSearch = (snapshot: Snapshot): Effect.Effect<void, VerifierError> =>
  Effect.gen(function* () {
    const use = yield* useOf(snapshot)
    const { ports = [] } = (yield* Sandbox).options
    use.isSearch = true
    if (ports.length > 0 && (yield* World).reset === undefined) {
      return yield* needsReset(`\`sandbox.ports\` lets every run use this machine's port ${ports.join(", ")}`)
    }
  })

const reset = (own: Snapshot, timeout: Duration.DurationInput): Effect.Effect<void, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { reset: commands = [] } = yield* World
    if (commands.length === 0) return
    const copy = yield* own.copy()
    for (const argv of commands) {
      const result = yield* Check.run(copy, argv, { timeout })
      if (result.exitCode !== 0) return yield* configError(`\`verify.reset\` failed: ${Check.ending(result)}`)
    }
  }).pipe(Effect.scoped)

/** The machine has one loopback, so the turns are those of all the jobs in this process. */
const oneAtATime = Effect.unsafeMakeSemaphore(1).withPermits(1)

const NAME_SERVER_PORT = 53

/** Runs commands of a snapshot. If they can reach outside the sandbox, that is alone and after a reset. */
export const inTurn = <A, E, R>(
  snapshot: Snapshot,
  timeout: Duration.DurationInput,
  commands: Effect.Effect<A, E, R>,
  outcomesOf: (ran: A) => ReadonlyArray<Outcome>
): Effect.Effect<A, E | VerifierError, R | FileSystem> =>
  Effect.gen(function* () {
    const [sandbox, world] = [yield* Sandbox, yield* World]
    const { network = false, ports = [] } = sandbox.options
    if (!network && ports.length === 0) return yield* commands
    const use = yield* useOf(snapshot)
    const lastReset = oneAtATime(reset(use.own, timeout)).pipe(
      Effect.catchAll(({ message }) => Effect.logWarning(message)),
      Effect.provideService(Sandbox, sandbox),
      Effect.provideService(World, world),
      Effect.provideService(FileSystem, yield* FileSystem)
    )
    const ran = yield* reset(use.own, timeout).pipe(
      Effect.tap(() => void (use.lastReset = lastReset)),
      Effect.zipRight(commands),
      oneAtATime
    )
    const used = outcomesOf(ran)
      .flatMap(({ connections = [] }) => connections)
      .find(({ local, refused, port }) => local && !refused && port !== NAME_SERVER_PORT)
    if (used === undefined || !use.isSearch || world.reset !== undefined) return ran
    const where = used.port === 0 ? used.address : `port ${used.port}`
    return yield* needsReset(`The checks use a service of this machine, at ${where}`)
  })
