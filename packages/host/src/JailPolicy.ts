/** What the jail lets one child do. assets/python/jail/policy.py reads it. */
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import * as Environment from "./Environment.js"
import { absolute, lent } from "./internal/sandbox/home.js"
import * as Ports from "./internal/sandbox/ports.js"
import {
  type Command,
  type Isolation,
  type Limits,
  limitsOf,
  type Options,
  type Served,
  type Service,
  type Serving
} from "./internal/sandbox/terms.js"
import * as Toolchains from "./internal/sandbox/toolchains.js"
import { digest } from "./Text.js"
import type { VerifierError } from "./VerifierError.js"

export interface Policy {
  readonly level: Isolation
  readonly cwd: string
  readonly toolchains: ReadonlyArray<string>
  readonly readable: ReadonlyArray<string>
  readonly writable: ReadonlyArray<string>
  readonly mounts: ReadonlyArray<{
    readonly source: string
    readonly target: string
    readonly writable: boolean
    readonly scratch: string | null
  }>
  readonly network: boolean
  readonly ports: ReadonlyArray<number>
  readonly services: ReadonlyArray<Served>
  readonly serves: Served | null
  readonly home: string
  readonly lent: ReadonlyArray<string>
  readonly observe: { readonly readOnly: ReadonlyArray<string>; readonly files: boolean } | null
  readonly limits: Limits
  readonly env: Readonly<Record<string, string>>
  readonly temp: string
}

/** What one child gets beyond the sandbox's options. The installation of an absolute `argv[0]` is readable too. */
export type Grants = Pick<Command, "cwd" | "writable" | "readable" | "mounts" | "env"> &
  Partial<Pick<Serving, "argv" | "services" | "serves">>

/** A port where nothing listens is left closed, so that a command is refused there as it would be outside. */
const openPorts = ({ network, ports = [] }: Options, services: ReadonlyArray<Served>): ReadonlyArray<number> =>
  network || ports.length === 0
    ? []
    : [...Ports.listening()].filter((port) => ports.includes(port) && !services.some((each) => each.port === port))

export const at = (level: Isolation, options: Options, grants: Grants): Policy => {
  const readable = [...(options.readable ?? []), ...(grants.readable ?? [])].map(absolute)
  const writable = [...(options.writable ?? []), ...grants.writable].map(absolute)
  const mounts = (grants.mounts ?? []).map((mount) => ({
    source: Path.resolve(mount.source),
    target: Path.resolve(mount.target),
    writable: mount.scratch === undefined && (mount.writable ?? false),
    scratch: mount.scratch === undefined ? null : Path.resolve(mount.scratch, digest(Path.resolve(mount.source), 16))
  }))
  const services = grants.services ?? []
  const sources = (writable: boolean) =>
    mounts.filter((mount) => mount.writable === writable).map(({ source }) => source)
  const request = {
    env: { ...Environment.scrubbed(options), ...grants.env },
    program: grants.argv?.[0],
    shown: [...readable, ...sources(false)],
    writable: [...grants.writable.map(absolute), ...sources(true)]
  }
  return {
    level,
    cwd: Path.resolve(grants.cwd),
    toolchains: level === "process" ? [] : Toolchains.paths(request),
    readable,
    writable,
    mounts,
    network: options.network ?? false,
    ports: openPorts(options, grants.serves === undefined ? services : [...services, grants.serves]),
    services,
    serves: grants.serves ?? null,
    home: absolute("~"),
    lent: lent(options),
    observe: null,
    limits: limitsOf(options),
    env: { ...Environment.ours(options.env ?? []), ...grants.env },
    temp: Path.resolve(Os.tmpdir())
  }
}

/** The policy for a child of this sandbox, at the level in use. */
export const make = (sandbox: Service, grants: Grants): Effect.Effect<Policy, VerifierError> =>
  Effect.map(sandbox.isolation, (level) => at(level, sandbox.options, grants))
