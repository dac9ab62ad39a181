/** What the jail lets one child do. assets/python/jail/policy.py reads it. */
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import * as Environment from "./Environment.js"
import {
  type Command,
  type Isolation,
  type Limits,
  limitsOf,
  type Options,
  type Service
} from "./internal/sandbox/terms.js"
import * as Toolchains from "./internal/sandbox/toolchains.js"
import type { VerifierError } from "./VerifierError.js"

export interface Policy {
  readonly level: Isolation
  readonly cwd: string
  readonly toolchains: ReadonlyArray<string>
  readonly readable: ReadonlyArray<string>
  readonly writable: ReadonlyArray<string>
  readonly mounts: ReadonlyArray<{ readonly source: string; readonly target: string; readonly writable: boolean }>
  readonly network: boolean
  readonly limits: Limits
  readonly env: Readonly<Record<string, string>>
  readonly temp: string
}

/** What one child gets beyond the sandbox's options. The installation of an absolute `argv[0]` is readable too. */
export type Grants = Pick<Command, "cwd" | "writable" | "readable" | "mounts" | "env"> & Partial<Pick<Command, "argv">>

/** Paths in settings are often written with `~`, and no shell has seen them. */
const absolute = (path: string): string => Path.resolve(path.replace(/^~(?=\/|$)/, () => Os.homedir()))

export const at = (level: Isolation, options: Options, grants: Grants): Policy => {
  const readable = [...(options.readable ?? []), ...(grants.readable ?? [])].map(absolute)
  const writable = [...(options.writable ?? []), ...grants.writable].map(absolute)
  const mounts = (grants.mounts ?? []).map((mount) => ({
    source: Path.resolve(mount.source),
    target: Path.resolve(mount.target),
    writable: mount.writable ?? false
  }))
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
    limits: limitsOf(options),
    env: { ...Environment.ours(options.env ?? []), ...grants.env },
    temp: Path.resolve(Os.tmpdir())
  }
}

/** The policy for a child of this sandbox, at the level in use. */
export const make = (sandbox: Service, grants: Grants): Effect.Effect<Policy, VerifierError> =>
  Effect.map(sandbox.isolation, (level) => at(level, sandbox.options, grants))
