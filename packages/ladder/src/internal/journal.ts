/** Everything that a search has done so far, and the questions asked of it. Pure. */
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Arr from "effect/Array"
import type { Attempt } from "../Attempt.js"
import type { ProposerError } from "./proposerError.js"

export interface Entry<C> {
  readonly attempt: Attempt<C>
  /** Compared by identity, since two proposers may share a name. */
  readonly proposer: object
  /** Equal for generations that were asked the same thing. */
  readonly question: string
  /** The result's note if this attempt passes. */
  readonly note: string
}

export type Journal<C> = ReadonlyArray<Entry<C>>

const by = <C>(journal: Journal<C>, proposer: object): Journal<C> =>
  journal.filter((entry) => entry.proposer === proposer)

const reason = (entry: Entry<unknown>): string | undefined =>
  entry.attempt.error?._tag === "ProposerError" ? entry.attempt.error.reason : undefined

const unchecked = (entry: Entry<unknown>): boolean => entry.attempt.error?._tag === "VerifierError"

export const attempts = <C>(journal: Journal<C>): ReadonlyArray<Attempt<C>> =>
  journal.filter((entry) => reason(entry) !== "exhausted").map((entry) => entry.attempt)

export const winner = <C>(journal: Journal<C>): Entry<C> | undefined =>
  journal.find((entry) => entry.attempt.status === "passed")

/** What the generations said that found the tests at odds with the task. */
export const contradictions = <C>(journal: Journal<C>): ReadonlyArray<string> =>
  journal.flatMap((entry) => (reason(entry) === "contradiction" ? Arr.fromNullable(entry.attempt.error?.message) : []))

/** One such answer may be a mistake. */
export const isContradicted = <C>(journal: Journal<C>): boolean => contradictions(journal).length >= 2

/** Whether another generation from this proposer could be of use. */
export const isOpen = <C>(journal: Journal<C>, proposer: object): boolean =>
  winner(journal) === undefined &&
  !journal.some((entry) => unchecked(entry) || entry.attempt.verdict?.final === true) &&
  !isContradicted(journal) &&
  !by(journal, proposer).some((entry) => reason(entry) === "rejected" || reason(entry) === "exhausted")

export const timesAsked = <C>(journal: Journal<C>, proposer: object, question: string): number =>
  by(journal, proposer).filter((entry) => entry.question === question).length

/** Why the proposer's replies since its last candidate were unusable. */
export const rejections = <C>(journal: Journal<C>, proposer: object): ReadonlyArray<string> => {
  const own = by(journal, proposer)
  return own
    .slice(own.findLastIndex((entry) => entry.attempt.candidate !== undefined) + 1)
    .flatMap((entry) => (reason(entry) === "unusable" ? Arr.fromNullable(entry.attempt.error?.message) : []))
}

/** What kept the search from its work: a verifier that failed, or a proposer that was retired or never answered. */
export const blocker = <C>(journal: Journal<C>): ProposerError | VerifierError | undefined => {
  const answered = (proposer: object) =>
    by(journal, proposer).some(
      (entry) => entry.attempt.candidate !== undefined || ["unusable", "contradiction"].includes(reason(entry) ?? "")
    )
  const entry =
    journal.find(unchecked) ??
    journal.find((one) => reason(one) === "rejected") ??
    journal.findLast((one) => reason(one) === "unavailable" && !answered(one.proposer))
  return entry?.attempt.error
}

/** Why a proposer could not even be asked. */
export const exhaustion = <C>(journal: Journal<C>): string | undefined =>
  journal.find((entry) => reason(entry) === "exhausted")?.attempt.error?.message
