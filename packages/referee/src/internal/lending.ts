/** Runs some tests again with withheld things lent, to see which of those the tests depend on. */
import * as Sandbox from "@coder/host/Sandbox"
import type * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"
import type { Thing } from "@coder/verifier/Withheld"
import type { Snapshot } from "@coder/verifier/Workspace"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { failsInSamePlace } from "../FailureText.js"
import * as Runs from "../Runs.js"
import { casesOf, type Running } from "./hearing.js"

type Results = ReadonlyArray<Check.Result>

/** One run of the steps. */
export type Trial = (lent: ReadonlyArray<Thing>, traceFiles?: boolean) => Running<Results>

/**
 * Secrets may be among what is lent, so such a run is sealed: it has no network, no port and nowhere to write but its copy.
 * Nothing that it prints may be shown or stored.
 */
export const trialOf =
  (snapshot: Snapshot, steps: ReadonlyArray<Runs.Step>, timeout: Duration.DurationInput): Trial =>
  (lent, traceFiles) =>
    Effect.gen(function* () {
      const sandbox = yield* Sandbox.Sandbox
      const { readable = [], writable = [], env = [] } = sandbox.options
      const named = (wanted: Thing["kind"]) => lent.flatMap(({ kind, name }) => (kind === wanted ? [name] : []))
      const level = yield* sandbox.isolation
      const sealed = Sandbox.layer({
        ...sandbox.options,
        isolation: level,
        require: level,
        network: false,
        ports: [],
        writable: [],
        readable: [...readable, ...writable, ...named("file")],
        env: [...env, ...named("variable")]
      })
      const { results } = yield* Runs.narrowed(snapshot, steps, { timeout, traceFiles }).pipe(Effect.provide(sealed))
      return results
    })

/** A command that gives only an exit code fails with its output. A connection that only a loan leads to is a difference too. */
const told = (results: Results): ReadonlyArray<Check.TestResult> =>
  results.flatMap((result) => [
    ...casesOf(result).map((test) => (result.tests === null ? { ...test, message: result.output } : test)),
    ...(result.connections ?? [])
      .filter(({ refused }) => refused)
      .map(({ address, port }): Check.TestResult => ({ id: `a connection to ${address}:${port}`, status: "failed" }))
  ])

/**
 * The tests that go another way with something lent. One that is missing or skipped then says nothing, since the loan may
 * have upset its runner, or the test was not asked for.
 */
export const differing = (without: Results, lent: Results): ReadonlyArray<Check.TestResult> => {
  const before = new Map(told(without).map((test) => [test.id, test]))
  const hasTests = without.some(({ tests }) => tests !== null)
  const isOnlyExitCode = (id: string) => lent.some((result) => result.tests === null && casesOf(result)[0]?.id === id)
  return told(lent).filter((test) => {
    const old = before.get(test.id)
    if (test.status === "skipped") return false
    if (old === undefined) return !test.wholeRun && !(hasTests && isOnlyExitCode(test.id))
    return old.status !== test.status || (isRed(test) && !failsInSamePlace(old, test))
  })
}

/** The fewest of `things` with which `holds` does, given that it does with all of them and not with none. */
export const fewest = <A>(
  things: ReadonlyArray<A>,
  holds: (some: ReadonlyArray<A>) => Running<boolean>,
  kept: ReadonlyArray<A> = []
): Running<ReadonlyArray<A>> =>
  Effect.gen(function* () {
    if (things.length <= 1) return things
    const [left, right] = [things.slice(0, things.length >> 1), things.slice(things.length >> 1)]
    for (const half of [left, right]) if (yield* holds([...kept, ...half])) return yield* fewest(half, holds, kept)
    const ofLeft = yield* fewest(left, holds, [...kept, ...right])
    return [...ofLeft, ...(yield* fewest(right, holds, [...kept, ...ofLeft]))]
  })
