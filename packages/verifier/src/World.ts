/** What a project's checks need around them: a build, a database, a way to put a shared one back. */
import * as Context from "effect/Context"
import * as Layer from "effect/Layer"

type Argv = ReadonlyArray<string>

/** A server that is started afresh, in the sandbox, for every run of the checks. */
export interface Service {
  readonly command: Argv
  /** It is ready when this port of the run's own loopback accepts a connection. */
  readonly port: number
}

/** Options of {@link layer}. Each command is an argv. */
export interface Options {
  /** Runs before the checks of every run, once the services are ready. A build that the tests load goes first unasked, unless this is empty. */
  readonly setup?: ReadonlyArray<Argv> | undefined
  readonly services?: ReadonlyArray<Service> | undefined
  /** Runs, as the user has it, before every run that can reach outside the sandbox, and once more at the end. */
  readonly reset?: ReadonlyArray<Argv> | undefined
}

/** The world of the checks. Without {@link layer}, they need nothing. */
export class World extends Context.Reference<World>()("@coder/verifier/World", { defaultValue: (): Options => ({}) }) {}

/**
 * Sets the world for everything beneath it.
 *
 * @example World.layer({ services: [{ command: ["redis-server", "--port", "6379"], port: 6379 }] })
 */
export const layer = (options: Options): Layer.Layer<World> => Layer.succeed(World, options)
