/** The servers and hosts that tests try to reach, and that the sandbox refuses them. */
import { type Connection, Sandbox } from "@coder/host/Sandbox"
import type * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"
import { canSelect } from "@coder/verifier/Selection"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { casesOf, isDoubtful } from "./hearing.js"
import { trialOf } from "./lending.js"

type Results = ReadonlyArray<Check.Result>

export interface Outside {
  readonly kind: "port" | "socket" | "network"
  readonly name: string
}

const wantOf = ({ address, port, local }: Connection): Outside => {
  if (port === 0) return { kind: "socket", name: address }
  return local && port !== 53 ? { kind: "port", name: String(port) } : { kind: "network", name: "network" }
}

export const refusedIn = (results: Results): ReadonlyArray<Outside> =>
  results.flatMap(({ connections = [] }) => connections.filter(({ refused }) => refused).map(wantOf))

const isSame = (a: Outside, b: typeof a): boolean => a.kind === b.kind && a.name === b.name

/**
 * A server of this machine that was refused is wanted, however the tests took it. Another host or a socket is wanted if the red or
 * skipped tests try it when they run alone. For red tests, one that a green test tries too is not what they fail for. A skip is often
 * decided while the tests are collected, and so in every run.
 */
export const connectionsWanted = (
  snapshot: Snapshot,
  results: Results,
  alone: Results,
  timeout: Duration.DurationInput
) =>
  Effect.gen(function* () {
    const { network = false, ports = [] } = (yield* Sandbox).options
    // The run alone is sealed, so it is refused what the user has lent too.
    const isClosed = ({ kind, name }: Outside): boolean =>
      !network && !(kind === "port" && ports.includes(Number(name)))
    const doubtful = results.flatMap(casesOf).filter(isDoubtful)
    const [others, servers] = Arr.partition(refusedIn(alone).filter(isClosed), ({ kind }) => kind === "port")
    const green = results.map((result) => {
      const only = (result.tests ?? []).filter((test) => !isDoubtful(test)).slice(0, 1)
      return { result, only: canSelect(result, only) ? only : [] }
    })
    const isControlled =
      others.length > 0 && doubtful.length > 0 && doubtful.every(isRed) && green.some(({ only }) => only.length > 0)
    const always = isControlled ? refusedIn(yield* trialOf(snapshot, green, timeout)([])) : []
    const wanted = [
      ...refusedIn(results).filter(({ kind }) => kind === "port"),
      ...servers,
      ...(doubtful.length > 0 ? Arr.differenceWith(isSame)(others, always) : [])
    ]
    return Arr.dedupeWith(wanted, isSame).map((want) => ({ ...want, tests: doubtful.map(({ id }) => id) }))
  })
