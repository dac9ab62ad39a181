/** Finds, by running the checks, the least that the sandbox must be lent to give the user's own results. */
import * as Runs from "@coder/referee/Runs"
import * as Wants from "@coder/referee/Wants"
import type * as Check from "@coder/verifier/Check"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import type { Argv } from "../../Inputs.js"
import { type Difference, differences } from "./differences.js"
import { lending, type Loan } from "./loans.js"
import { type Offer, offers } from "./offers.js"

export interface Checks {
  readonly snapshot: Snapshot
  readonly commands: ReadonlyArray<Argv>
  readonly timeout: Duration.Duration
  /** Their results outside the sandbox. */
  readonly plain: ReadonlyArray<Check.Result>
}

/** One run in the sandbox. */
export interface Trial {
  readonly loans: ReadonlyArray<Loan>
  readonly run: Runs.Run
  readonly differences: ReadonlyArray<Difference>
}

type Step<A> = Effect.Effect<A, VerifierError, FileSystem>

const buildsOf = ({ rebuilt = [] }: Runs.Run) => rebuilt.map((argv): Loan => ({ key: "verify.setup", argv }))

/** A build that the run started by itself counts among its loans, so that it is written down. */
export const trial = ({ snapshot, commands, timeout, plain }: Checks, loans: ReadonlyArray<Loan>): Step<Trial> =>
  Runs.run(snapshot, { commands, timeout }).pipe(
    lending(loans),
    Effect.map((run) => ({ loans: [...buildsOf(run), ...loans], run, differences: differences(plain, run.results) }))
  )

/** A bound on runs, for tests that want something new each time. */
const MOST_ROUNDS = 12

const sameLoan = (a: Loan, b: Loan) => JSON.stringify(a) === JSON.stringify(b)
const sameLoans = Arr.getEquivalence(sameLoan)

/** What the tests that differ were seen to want. A test that is skipped for the user too needs nothing. */
const wantsOf = (
  { snapshot, timeout }: Checks,
  { loans, run, differences }: Trial
): Step<ReadonlyArray<Wants.Want>> => {
  const differing = new Set(differences.map(({ id }) => id))
  const results = run.results.map((result) => ({
    ...result,
    tests: result.tests?.filter(({ id, status }) => status === "passed" || differing.has(id)) ?? null
  }))
  return lending(loans)(Wants.of(snapshot, results, { timeout }))
}

/** One want, and which of its offers is in use. The first is to lend nothing. */
interface Choice {
  readonly want: Wants.Want
  readonly offers: ReadonlyArray<Offer>
  readonly at: number
}

const isNetwork = ({ want }: Choice) => want.kind === "network"

/** The best trial, and all that was wanted on the way to it. */
export const least = (checks: Checks): Step<{ readonly best: Trial; readonly wants: ReadonlyArray<Wants.Want> }> =>
  Effect.gen(function* () {
    const trials: Array<Trial> = []
    const builds = () => trials.flatMap(({ run }) => buildsOf(run))
    const tried = (choices: ReadonlyArray<Choice>) => {
      // Any `setup` ends the rebuilding that a run does by itself, so those builds go before it.
      const loans = Arr.dedupeWith([...builds(), ...choices.flatMap(({ offers, at }) => offers[at] ?? [])], sameLoan)
      return Arr.findFirst(trials, (known) => sameLoans(known.loans, loans)).pipe(
        Effect.orElse(() => Effect.tap(trial(checks, loans), (made) => trials.push(made))),
        Effect.map((made) => ({ ...made, choices }))
      )
    }

    let best = yield* tried([])
    let last = best
    for (let round = 0; round < MOST_ROUNDS && last.differences.length > 0; round++) {
      yield* Effect.logInfo(`Results that differ in the sandbox: ${last.differences.length}. Looking for the cause.`)
      const known = last.choices
      const found = yield* Effect.forEach(
        (yield* wantsOf(checks, last)).filter(
          ({ kind, name }) => !known.some(({ want }) => want.kind === kind && want.name === name)
        ),
        (want) => Effect.map(offers(checks.snapshot, want), (some): Choice => ({ want, offers: [[], ...some], at: 0 }))
      )
      const all = [...known, ...found]
      // What is new goes first, then the next offer for an earlier want. The network would hide every other want.
      const [others, network] = Arr.partition(
        all.filter(({ offers, at }) => at + 1 < offers.length),
        isNetwork
      )
      const next = [others.filter(({ at }) => at === 0), others.slice(-1), network].find(({ length }) => length > 0)
      last = yield* tried(all.map((choice) => (next?.includes(choice) ? { ...choice, at: choice.at + 1 } : choice)))
      if (last.differences.length < best.differences.length) best = last
      if (next === undefined) break
    }

    for (const [index, choice] of Arr.sortWith(
      [...best.choices.entries()],
      ([, one]) => !isNetwork(one),
      Order.boolean
    )) {
      // The network leads to the user's own server too, and a fresh one is better than that.
      const isOnline = best.loans.some(({ key }) => key === "sandbox.network")
      const keepsService = isOnline && choice.offers[1]?.[0]?.key === "verify.services"
      for (let at = keepsService ? 1 : 0; at < choice.at; at++) {
        const less = yield* tried(best.choices.with(index, { ...choice, at }))
        if (less.differences.length > best.differences.length) continue
        best = less
        break
      }
    }
    // A build that may be what fails is left for each run to choose, as it did here.
    const others = Arr.differenceWith(sameLoan)(best.loans, builds())
    if (best.differences.length > 0 && others.every(({ key }) => key !== "verify.setup"))
      best = { ...best, loans: others }
    return { best, wants: last.choices.map(({ want }) => want) }
  })
