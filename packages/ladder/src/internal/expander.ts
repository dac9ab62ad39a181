/** The only code that spends: reserve, propose, verify, record. */
import * as Arr from "effect/Array"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Ref from "effect/Ref"
import { type Attempt, type Earlier, isJudged } from "../Attempt.js"
import { Budget, spanAttributes } from "../Budget.js"
import { type Event, Progress } from "../Progress.js"
import type { Proposer, Request } from "../Proposer.js"
import type { Expansion, Search } from "../Search.js"
import * as Journal from "./journal.js"
import { ProposerError } from "./proposerError.js"
import { distinct, rank } from "./ranking.js"
import { type Judge, servicesOf, statusOf } from "./verdicts.js"

export interface Options<C, R> {
  readonly task: string
  readonly proposer: Proposer<C, R>
  readonly judge: Judge<C> | undefined
  readonly concurrency: number
  readonly earlier: ReadonlyArray<Earlier<C>>
}

export interface Expander<C> {
  readonly search: (rung: string) => Search<C>
  /** Ends at the first pass. */
  readonly passed: Effect.Effect<void>
  /** Ends the search, and gives all that it did. */
  readonly close: Effect.Effect<Journal.Journal<C>>
}

const NO_USAGE = { inputTokens: null, outputTokens: null, costUsd: null }

export const make = <C, R>(options: Options<C, R>): Effect.Effect<Expander<C>, never, R | Budget> =>
  Effect.gen(function* () {
    const context = yield* servicesOf<R>()
    const earlier = new Map(options.earlier.map((one) => [one.id, one]))
    const budget = yield* Budget
    const progress = yield* Progress
    const journal = yield* Ref.make<Journal.Journal<C>>([])
    const passed = yield* Deferred.make<void>()
    const slots = yield* Effect.makeSemaphore(options.concurrency)
    const admission = yield* Effect.makeSemaphore(1)

    /** Reserves one generation and gives it an id, unless there is no point or no budget. */
    const admit = (asked: { readonly name: string }, running: string, expansion: Expansion<C, unknown>) =>
      Effect.gen(function* () {
        const before = yield* journal
        if (!Journal.isOpen(before, asked) || (yield* budget.reserve(1)) === 0) return undefined
        const id = before.length + 1
        // An earlier generation keeps its place, unless another proposer is to make it afresh.
        const known = earlier.get(id)
        const kept = known?.outcome !== undefined || known?.delegate === asked.name ? known : undefined
        const { rung, delegate } = kept ?? { rung: running, delegate: asked.name }
        const parent = kept
          ? Journal.attempts(before)
              .filter(isJudged)
              .find((one) => one.id === kept.parent)
          : expansion.parent
        const { references = [], failures } = expansion
        const note = (rung === running && expansion.note) || `solved by ${rung}`
        const proposer = delegate === asked.name ? asked : { name: delegate }
        const question = JSON.stringify([parent?.id, references.map((reference) => reference.id)])
        const attempt = { id, rung, parent: parent?.id ?? null, delegate, status: "running", usage: NO_USAGE }
        yield* Ref.update(journal, Arr.append({ attempt, proposer, question, note }))
        const variation = Journal.timesAsked(before, proposer, question)
        const rejected = Journal.rejections(before, proposer)
        const tried = distinct(Journal.attempts(before)).toSorted((a, b) => a.id - b.id)
        return { task: options.task, id, rung, variation, parent, references, failures, tried, rejected }
      }).pipe(admission.withPermits(1))

    const generate = <R2>(proposer: Proposer<C, R2>, request: Request<C>) =>
      Effect.gen(function* () {
        const own = yield* budget.nest({})
        const record = (kind: Event["kind"], change: Partial<Attempt<C>>) =>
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
            if (kind === "finished")
              yield* Effect.annotateCurrentSpan({ ...spanAttributes(usage), "coder.status": attempt.status })
            yield* progress.report({ kind, attempt, remaining: yield* budget.remaining })
          })

        const work = Effect.gen(function* () {
          yield* record("generating", {})
          const { charges = [], outcome } = earlier.get(request.id) ?? {}
          yield* Effect.forEach(charges, own.charge, { discard: true })
          if (outcome === "cancelled") return { status: "cancelled" }
          if (outcome !== undefined && "error" in outcome) return yield* outcome.error
          const propose = Effect.suspend(() => proposer.propose(request)).pipe(
            Effect.provideService(Budget, own),
            // A proposer that throws must not take its siblings' work with it.
            Effect.catchAllDefect(
              (cause) => new ProposerError({ reason: "unavailable", message: String(cause), cause })
            )
          )
          const candidate = outcome === undefined ? yield* propose : outcome.candidate
          if (options.judge === undefined) return { candidate, status: "unverified" }
          yield* record("verifying", { candidate })
          const { verdict, repeat } = yield* options.judge(candidate)
          return { verdict, status: repeat ? "repeat" : statusOf(verdict) }
        })

        yield* Effect.interruptible(work).pipe(
          Effect.onInterrupt(() => record("finished", { status: "cancelled" })),
          Effect.matchEffect({
            onFailure: (error) => record("finished", { status: "error", error }),
            onSuccess: (outcome) => record("finished", outcome)
          })
        )
        if (Journal.winner(yield* journal) !== undefined) yield* Deferred.succeed(passed, undefined)
      }).pipe(
        Effect.withSpan("coder.generation", {
          attributes: { "coder.attempt": request.id, "coder.delegate": proposer.name }
        })
      )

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
        // What was paid for may pass, so nothing new starts beside it.
        while (wanted >= 1) {
          const paid = earlier.get((yield* journal).length + 1)
          if (paid?.outcome === undefined || !(yield* next)) break
          // A rung's own proposer does not lose its turn to what another wrote.
          if (expansion.proposer !== undefined && paid.delegate !== proposer.name) wanted++
        }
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

    /** An earlier generation that this search did not reach, under a lower cap or a looser target, was still paid for. */
    const unreached = ({ id, rung, parent, delegate, charges }: Earlier<C>) =>
      Effect.gen(function* () {
        const own = yield* budget.nest({})
        yield* Effect.zipRight(own.reserve(1), Effect.forEach(charges, own.charge))
        const attempt = { id, rung, parent, delegate, status: "cancelled", usage: yield* own.usage }
        return { attempt, proposer: { name: delegate }, question: "", note: "" }
      })
    const close = Effect.flatMap(journal, (entries) => {
      const rest = options.earlier.filter(
        ({ id, outcome, charges }) => id > entries.length && (outcome !== undefined || charges.length > 0)
      )
      return Effect.map(Effect.forEach(rest, unreached), (more) => [...entries, ...more])
    })

    return { search, passed: Deferred.await(passed), close }
  })
