/** What a finished search amounts to. Pure. */
import * as Verdict from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type * as Duration from "effect/Duration"
import type { Attempt } from "../Attempt.js"
import type { Usage } from "./amounts.js"
import * as Journal from "./journal.js"
import type { ProposerError } from "./proposerError.js"
import { rank } from "./ranking.js"

interface Ending {
  readonly tested: boolean
  readonly outOfTime: boolean
}

const shortfall = (best: Attempt<unknown> | undefined, why: string | undefined): string => {
  if (best === undefined) return `no candidate: ${why ?? "the budget allowed no generation"}`
  if (best.verdict === undefined) return "the only candidates could not be checked"
  const { passed, failed } = best.verdict.tests
  const failing = Math.max(failed, best.verdict.failures.length)
  return `no candidate passed; the best partial has ${failing}/${passed + failing} failing`
}

/** The attempt that passed, or else the best that has a candidate. Nothing else chooses. */
export const choose = <C>(journal: Journal.Journal<C>): Attempt<C> | undefined =>
  Journal.winner(journal)?.attempt ?? rank(Journal.attempts(journal)).find(({ candidate }) => candidate !== undefined)

export const conclude = <C>(journal: Journal.Journal<C>, ending: Ending): Omit<Result<C>, "usage" | "elapsed"> => {
  const attempts = Journal.attempts(journal)
  const best = choose(journal)
  const candidates = attempts.filter((attempt) => attempt.candidate !== undefined)
  const winner = Journal.winner(journal)
  const found = {
    candidate: best?.candidate,
    verdict: best?.verdict,
    failing: best?.verdict === undefined ? [] : Verdict.failing(best.verdict),
    gensSpent: attempts.length,
    candidatesTried: candidates.length,
    attempts
  }
  if (winner !== undefined) return { ...found, passed: true, rung: winner.attempt.rung, note: winner.note }
  if (!ending.tested && best !== undefined) {
    return { ...found, passed: null, rung: best.rung, note: "no tests were given, so this candidate is unverified" }
  }
  if (best?.verdict?.needsReview === true) {
    const note = "the checks pass with the best candidate, but it needs review"
    return { ...found, passed: null, failing: [], rung: best.rung, note }
  }
  const why = attempts.findLast((attempt) => attempt.error !== undefined)?.error?.message ?? Journal.exhaustion(journal)
  const outcome = ending.outOfTime ? `time ran out; ${shortfall(best, "no generation finished")}` : shortfall(best, why)
  const claim = Journal.contradictions(journal).at(-1)
  const note = claim === undefined || outcome.includes(claim) ? outcome : `${outcome}; ${claim}`
  const isFinal = best?.verdict?.final === true
  const stop = Journal.isContradicted(journal)
    ? " (it said so twice, which ends the search)"
    : isFinal
      ? "; stopped, as no patch can mend what still fails"
      : ""
  return {
    ...found,
    stopped: claim !== undefined ? "contradiction" : isFinal ? "unmendable" : undefined,
    passed: ending.tested ? false : null,
    rung: best === undefined ? "none" : "best-partial",
    note: note + stop,
    error: Journal.blocker(journal)
  }
}

/** How a search ended. */
export interface Result<out C> {
  /** Null when there was no verifier, or when the best candidate needs review. */
  readonly passed: boolean | null
  /** The rung that passed or needs review; else `best-partial`, or `none` when no candidate exists. */
  readonly rung: string
  readonly note: string
  /** Why more budget would not help: a proposer says that the tests contradict the task, or the verifier that none could pass. */
  readonly stopped?: "contradiction" | "unmendable" | undefined
  /** The candidate that passed, or else the best one. */
  readonly candidate: C | undefined
  readonly verdict: Verdict.Verdict | undefined
  /** The ids of the cases that `candidate` fails. */
  readonly failing: ReadonlyArray<string>
  /** Generations started. */
  readonly gensSpent: number
  /** Generations that gave a candidate. */
  readonly candidatesTried: number
  /** In the order that they started. */
  readonly attempts: ReadonlyArray<Attempt<C>>
  readonly usage: Usage
  readonly elapsed: Duration.Duration
  /** Set when nothing passed and a proposer or the verifier could not be used. */
  readonly error?: ProposerError | VerifierError | undefined
}
