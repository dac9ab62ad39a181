/** What a finished search amounts to. Pure. */
import * as Verdict from "@coder/verifier/Verdict"
import type { Attempt } from "../Attempt.js"
import type { Result } from "../Ladder.js"
import * as Journal from "./journal.js"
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

export const conclude = <C>(journal: Journal.Journal<C>, ending: Ending): Omit<Result<C>, "usage" | "elapsed"> => {
  const attempts = Journal.attempts(journal)
  const candidates = attempts.filter((attempt) => attempt.candidate !== undefined)
  const winner = Journal.winner(journal)
  const best = winner?.attempt ?? rank(candidates)[0]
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
  const why = attempts.findLast((attempt) => attempt.error !== undefined)?.error?.message ?? Journal.exhaustion(journal)
  const outcome = ending.outOfTime ? `time ran out; ${shortfall(best, "no generation finished")}` : shortfall(best, why)
  const claim = Journal.contradictions(journal).at(-1)
  const note = claim === undefined || outcome.includes(claim) ? outcome : `${outcome}; ${claim}`
  return {
    ...found,
    passed: ending.tested ? false : null,
    rung: best === undefined ? "none" : "best-partial",
    note: Journal.isContradicted(journal) ? `${note} (it said so twice, which ends the search)` : note,
    error: Journal.blocker(journal)
  }
}
