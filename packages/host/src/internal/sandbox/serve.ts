/** Starts a command that serves a port, and waits until it does. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Net from "node:net"
import * as Path from "node:path"
import { attempt, temporaryFolder } from "../../Disk.js"
import { configError, type VerifierError } from "../../VerifierError.js"
import { withLastLine } from "./outcome.js"
import type { Command, Outcome, Served, Serving } from "./terms.js"

type Run = (command: Serving) => Effect.Effect<Outcome, VerifierError>
type Started = Effect.Effect<Served | Outcome, VerifierError, Scope.Scope>

const accepts = (address: Net.NetConnectOpts): Effect.Effect<boolean> =>
  Effect.async<boolean>((resume) => {
    const socket = Net.connect(address)
    const answer = (accepted: boolean) => (): void => {
      socket.destroy()
      resume(Effect.succeed(accepted))
    }
    socket.on("connect", answer(true)).on("error", answer(false))
    return Effect.sync(() => socket.destroy())
  })

const taken = (port: number): Effect.Effect<boolean> =>
  Effect.exists(["127.0.0.1", "::1"], (host) => accepts({ host, port }))

const untilReady = (run: Run, command: Serving, served: Served, ready: Effect.Effect<boolean>): Started =>
  Effect.gen(function* () {
    const late = yield* Effect.makeLatch()
    const service = yield* run({ ...command, timeout: Duration.infinity, expired: late.await }).pipe(
      Effect.interruptible,
      Effect.forkScoped
    )
    const waiting = Effect.repeat(Effect.delay(ready, "10 millis"), { until: (isReady) => isReady })
    const first = yield* Effect.raceFirst(Effect.as(waiting, true), Effect.as(Fiber.await(service), false)).pipe(
      Effect.timeoutOption(command.timeout),
      Effect.interruptible
    )
    if (Option.contains(first, true)) return served
    yield* late.open
    const outcome = yield* Fiber.join(service)
    if (outcome.exitCode !== 0) return outcome
    return withLastLine(outcome, `it ended before port ${served.port} was open. Run the server in the foreground.`)
  })

/** With no loopback of its own, a service is on the machine's, where it must not be mistaken for another. */
export const ensureFree = (port: number): Effect.Effect<void, VerifierError> =>
  Effect.flatMap(taken(port), (isTaken) =>
    isTaken
      ? configError(
          `Port ${port} is taken, and at this level of isolation a service shares the machine's ports. ` +
            "Stop what listens there, or give the service another port."
        )
      : Effect.void
  )

/** Serves on the machine's own loopback. */
export const plainly = (run: Run, command: Command, port: number): Started =>
  Effect.zipRight(ensureFree(port), untilReady(run, command, { port, socket: "" }, taken(port)))

/** Serves through a Unix socket, on which the jail starts to listen once the service is ready. */
export const jailed = (run: Run, command: Command, port: number): Started =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder("service")
    // The whole path may be too long for a socket's address.
    const descriptor = yield* Effect.acquireRelease(
      attempt(`open ${folder}`, () => Fs.openSync(folder, "r")),
      (opened) => Effect.sync(() => Fs.closeSync(opened))
    )
    const served = { port, socket: Path.join(folder, "socket") }
    const ready = accepts({ path: `/proc/self/fd/${descriptor}/socket` })
    return yield* untilReady(run, { ...command, serves: served }, served, ready)
  })
