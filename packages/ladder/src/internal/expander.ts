/** The only code that spends: reserve, propose, verify, record. */
import * as Arr from "effect/Array"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Ref from "effect/Ref"
import type { Attempt } from "../Attempt.js"
import { Budget } from "../Budget.js"
import { Progress } from "../Progress.js"
import type { Proposer, Request } from "../Proposer.js"
import type { Expansion, Search } from "../Search.js"
import * as Journal from "./journal.js"
import { ProposerError } from "./proposerError.js"
import { rank } from "./ranking.js"
import type { Judge } from "./verdicts.js"

export interface Options<C, R> {
  readonly task: string
  readonly proposer: Proposer<C, R>
  readonly judge: Judge<C> | undefined
  readonly concurrency: number
}

export interface Expander<C> {
  readonly search: (rung: string) => Search<C>
  /** Ends at the first pass. */
  readonly passed: Effect.Effect<void>
  readonly journal: Effect.Effect<Journal.Journal<C>>
}

const NO_USAGE = { inputTokens: null, outputTokens: null, costUsd: null }

export const make = <C, R>(options: Options<C, R>): Effect.Effect<Expander<C>, never, R | Budget> =>
  Effect.gen(function* () {
    const context = yield* Effect.context<R>()
    const budget = yield* Budget
    const progress = yield* Progress
    const journal = yield* Ref.make<Journal.Journal<C>>([])
    const passed = yield* Deferred.make<void>()
    const slots = yield* Effect.makeSemaphore(options.concurrency)
    const admission = yield* Effect.makeSemaphore(1)

    /** Reserves one generation and gives it an id, unless there is no point or no budget. */
    const admit = (proposer: { readonly name: string }, rung: string, expansion: Expansion<C, unknown>) =>
      Effect.gen(function* () {
        const before = yield* journal
        if (!Journal.isOpen(before, proposer) || (yield* budget.reserve(1)) === 0) return undefined
        const { parent, references = [], failures, note = `solved by ${rung}` } = expansion
        const id = before.length + 1
        const question = JSON.stringify([parent?.id, references.map((reference) => reference.id)])
        const attempt = {
          id,
          rung,
          parent: parent?.id ?? null,
          delegate: proposer.name,
          status: "running",
          usage: NO_USAGE
        }
        yield* Ref.update(journal, Arr.append({ attempt, proposer, question, note }))
        const variation = Journal.timesAsked(before, proposer, question)
        const rejected = Journal.rejections(before, proposer)
        return { task: options.task, id, rung, variation, parent, references, failures, rejected }
      }).pipe(admission.withPermits(1))

    const generate = <R2>(proposer: Proposer<C, R2>, request: Request<C>) =>
      Effect.gen(function* () {
        const own = yield* budget.nest({})
        const record = (kind: string, change: Partial<Attempt<C>>) =>
          Effect.gen(function* () {
            const usage = yield* own.usage
            const entries = yield* Ref.updateAndGet(
              journal,
              Arr.modify(request.id - 1, (entry) => ({
                ...entry,
                attempt: { ...entry.attempt, ...change, usage }
              }))
            )
            const { attempt } = Arr.unsafeGet(entries, request.id - 1)
            yield* progress.report({ kind, attempt, remaining: yield* budget.remaining })
          })

        const work = Effect.gen(function* () {
          yield* record("generating", {})
          const candidate = yield* Effect.suspend(() => proposer.propose(request)).pipe(
            Effect.provideService(Budget, own),
            // A proposer that throws must not take its siblings' work with it.
            Effect.catchAllDefect((defect) => new ProposerError({ reason: "unavailable", message: String(defect) }))
          )
          if (options.judge === undefined) return { candidate, status: "unverified" }
          yield* record("verifying", { candidate })
          const { verdict, repeat } = yield* options.judge(candidate)
          return { verdict, status: repeat ? "repeat" : verdict.passed ? "passed" : "failed" }
        })

        yield* Effect.interruptible(work).pipe(
          Effect.onInterrupt(() => record("finished", { status: "cancelled" })),
          Effect.matchEffect({
            onFailure: (error) => record("finished", { status: "error", error }),
            onSuccess: (outcome) => record("finished", outcome)
          })
        )
        if (Journal.winner(yield* journal) !== undefined) yield* Deferred.succeed(passed, undefined)
      }).pipe(Effect.withSpan("coder.generation", { attributes: { id: request.id, delegate: proposer.name } }))

    const expand = <R2>(proposer: Proposer<C, R2>, rung: string, expansion: Expansion<C, unknown>) =>
      Effect.gen(function* () {
        const ids = new Set<number>()
        let wanted = expansion.count ?? 1
        // A slot is held through verification, so with one slot nothing is generated after a pass.
        const next = Effect.gen(function* () {
          const request = wanted-- >= 1 ? yield* admit(proposer, rung, expansion) : undefined
          if (request === undefined) return false
          ids.add(request.id)
          yield* generate(proposer, request)
          return true
        }).pipe(Effect.uninterruptible, slots.withPermits(1))
        // After one contradiction the next answer may end the search, so none is paid for beside it.
        const atOnce = Journal.contradictions(yield* journal).length > 0 ? 1 : options.concurrency
        const lanes = Math.min(wanted, atOnce, proposer.concurrency ?? Infinity)
        const lane = Effect.repeat(next, { while: (started) => started })
        yield* Effect.replicateEffect(lane, Math.max(1, Math.floor(lanes)), { concurrency: "unbounded", discard: true })
        const after = yield* journal
        // The ladder is about to interrupt this rung, which must not run on in the meantime.
        if (Journal.winner(after) !== undefined) return yield* Effect.interruptible(Effect.never)
        return Journal.attempts(after).filter((attempt) => ids.has(attempt.id))
      })

    const search = (name: string): Search<C> => ({
      attempts: Effect.map(journal, (entries) =>
        rank(Journal.attempts(entries).filter((attempt) => attempt.status !== "running"))
      ),
      expand: (expansion = {}) =>
        expansion.proposer === undefined
          ? Effect.provide(expand(options.proposer, expansion.rung ?? name, expansion), context)
          : expand(expansion.proposer, expansion.rung ?? name, expansion)
    })

    return { search, passed: Deferred.await(passed), journal: Ref.get(journal) }
  })
