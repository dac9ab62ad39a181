/** Runs a job under the records layer, if there is one: writes as it goes, and replays the run that it goes on from. */
import { Mask } from "@coder/host/Mask"
import { mark } from "@coder/host/Owner"
import { option } from "@coder/host/Spelling"
import type { Attempt } from "@coder/ladder/Attempt"
import { withoutSecretFiles } from "@coder/patch-units/Visibility"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { randomBytes } from "node:crypto"
import { type AnyError, usage } from "../../Errors.js"
import type { JobError } from "../../JobError.js"
import * as Replay from "../../Replay.js"
import { type SearchReport, verdictReport } from "../../Reports.js"
import { type Answer, type Ask, Reviewer } from "../../Review.js"
import type { Settings } from "../../Search.js"
import { EXHAUSTED, type Line, type Stored, VERSION } from "./format.js"
import * as Store from "./store.js"
import { hash, type Subject } from "./subject.js"
import * as Writer from "./writer.js"

export class Recording extends Context.Reference<Recording>()("@coder/jobs/Records", {
  defaultValue: (): Options | undefined => undefined
}) {}

interface Job {
  readonly search: Settings
  readonly acceptDrafts?: boolean | undefined
}

interface Report extends SearchReport {
  readonly status?: string
  readonly patch?: string | null
  readonly proof?: unknown
}

const now = Effect.map(Clock.currentTimeMillis, (millis) => new Date(millis).toISOString())

const stepsOf = (lines: ReadonlyArray<Line>) => lines.filter(Schema.is(Replay.Step))

const CHANGES: Record<string, string> = {
  task: "the task has",
  tests: "the tests, or the commands that run them, have",
  tree: "the files of the repository, untracked ones included, have"
}

const resumable = (id: string, subject: Subject, job: Job): Effect.Effect<Stored, JobError, FileSystem> =>
  Effect.gen(function* () {
    const stored = yield* Store.load(yield* Store.find(id), { prompts: false })
    const { command, hashes, directory } = stored.header
    if (command !== subject.command) return yield* Store.ofAnotherCommand(id, stored.header)
    if (Store.isRunning(stored)) return yield* usage(`run ${id} is still going. Wait for it, or stop it.`)
    const [, changed] = Object.entries(CHANGES).find(([key]) => hashes[key] !== subject.hashes[key]) ?? []
    if (changed !== undefined) {
      const where = directory === subject.directory ? "" : `, which was made in ${directory}`
      return yield* usage(
        `${changed} changed since run ${id}${where}. Undo that, or start afresh without ${option("resume")}.`
      )
    }
    const spent = Replay.finished(stepsOf(stored.lines))
    if (spent <= job.search.budget) return stored
    return yield* usage(
      `run ${id} has spent ${spent} generations, and ${option("budget")} counts them. Give more than ${spent}.`
    )
  })

const judged = (search: string, { id, status, usage: used, verdict, error }: Attempt<unknown>): Line => ({
  kind: "judged",
  search,
  attempt: id,
  status: error?.reason === EXHAUSTED ? EXHAUSTED : status,
  usage: used,
  // Review items are kept as the failures that the model was told of.
  verdict: verdict && verdictReport({ ...verdict, needsReview: false }),
  error: error?.message
})

const statusOf = ({ status, passed, error }: Report): string => {
  if (error !== undefined && passed !== true) return "error"
  return status ?? (passed === null ? "unverified" : passed ? "passed" : "failed")
}

const stopped = (exit: Exit.Exit<Report, AnyError>, at: string): Line => {
  if (Exit.isSuccess(exit)) {
    const { patch } = exit.value
    const result = { ...exit.value, ...(patch && { patch: withoutSecretFiles(patch) }), proof: undefined }
    return { kind: "stop", at, status: statusOf(result), note: result.error?.message ?? result.note, result }
  }
  if (Cause.isInterrupted(exit.cause)) return { kind: "stop", at, status: "interrupted", note: "" }
  const note = Option.getOrUndefined(Cause.failureOption(exit.cause))?.message ?? String(Cause.squash(exit.cause))
  return { kind: "stop", at, status: "error", note }
}

/** An answer is given again only to the very tests that it was given to. */
const reviewer = (lines: ReadonlyArray<Line>, ask: Ask | undefined, accepts: boolean, write: Writer.Write): Ask => {
  const answers = new Map(lines.flatMap((line) => (line.kind === "reviewed" ? [[line.draft, line]] : [])))
  return (shown) =>
    Effect.gen(function* () {
      const draft = hash(shown.text)
      const earlier = answers.get(draft)
      answers.delete(draft)
      const isLost = earlier?.masked === true && earlier.answer.kind === "edit"
      if (earlier !== undefined && !isLost) return earlier.answer
      // An edit that the record lacks must not leave the tests to be accepted unseen as they were.
      const answer: Answer =
        accepts && !isLost ? { kind: "accept" } : ask === undefined ? { kind: "unanswered" } : yield* ask(shown)
      if (answer.kind === "accept") yield* write({ kind: "reviewed", draft, answer: { kind: "accept" } })
      if (answer.kind === "edit" || answer.kind === "again") yield* write({ kind: "reviewed", draft, answer })
      return answer
    })
}

export const recorded = <J extends Job, A extends Report, E extends AnyError, R>(
  job: J,
  describe: Effect.Effect<Subject, never, FileSystem>,
  run: (job: J) => Effect.Effect<A, E, R>
): Effect.Effect<A & { readonly run_id: string | null }, E | JobError, R | Mask | FileSystem> =>
  Effect.gen(function* () {
    const options = yield* Recording
    if (options === undefined) return { ...(yield* run(job)), run_id: null }
    const subject = yield* describe
    const earlier = options.resume === undefined ? undefined : yield* resumable(options.resume, subject, job)
    const id = earlier?.id ?? randomBytes(4).toString("hex")
    const writer = yield* Writer.open(id)
    const write = writer ?? (() => Effect.void)
    const run_id = writer === undefined ? null : id
    const lines = earlier === undefined ? [] : yield* (yield* Mask).reveal(earlier.lines)

    const ask = yield* Reviewer
    // Tests that the user edited or sent back stay so, even if whatever comes next is accepted beforehand.
    const wasReviewed = lines.some(({ kind }) => kind === "reviewed")
    const asking = wasReviewed || ask !== undefined ? reviewer(lines, ask, job.acceptDrafts === true, write) : undefined
    const work = Effect.gen(function* () {
      if (earlier !== undefined)
        yield* Effect.logInfo(`Resuming run ${id}. What it paid for is judged again, at no cost.`)
      if (run_id !== null) yield* Effect.zipRight(options.onStart?.(id) ?? Effect.void, Store.prune)
      return { ...(yield* run(wasReviewed ? { ...job, acceptDrafts: false } : job)), run_id }
    }).pipe(
      Effect.provideService(Reviewer, asking),
      Replay.around({
        paid: stepsOf(lines),
        goOn: earlier !== undefined,
        onPaid: write,
        onSaid: (place, messages) => write({ kind: "said", ...place, messages }),
        onAttempt: (search, attempt) => write(judged(search, attempt))
      })
    )

    const begin = Effect.gen(function* () {
      const { setup } = options
      yield* earlier === undefined
        ? write({ kind: "run", version: VERSION, at: yield* now, ...subject, setup })
        : write({ kind: "resumed", job: subject.job, setup })
      yield* write({ kind: "start", at: yield* now, owner: mark })
    })
    const end = (exit: Exit.Exit<Report, AnyError>) =>
      Effect.gen(function* () {
        yield* write(stopped(exit, yield* now))
        // A job that fails has spent nothing, and its record would hide the last real one.
        const isEmpty = earlier === undefined && Exit.isFailure(exit) && Cause.isFailure(exit.cause)
        if (isEmpty) yield* Effect.ignore((yield* FileSystem).remove(yield* Store.pathOf(id)))
      })
    return yield* Effect.acquireUseRelease(
      begin,
      () => work,
      (_, exit) => end(exit)
    )
  }).pipe(Effect.scoped)

/** Options of {@link layer}. */
export interface Options {
  /**
   * The `run_id` to go on from. What the job's input leaves out is as it was in that run, outputs aside. The job is
   * refused if its task, tests or tree are not that run's.
   */
  readonly resume?: string | undefined
  /** JSON to keep beside the input, for whoever resumes the run. */
  readonly setup?: Readonly<Record<string, unknown>> | undefined
  /** Hears the `run_id` before anything is spent, since an interrupted job has no result. */
  readonly onStart?: ((id: string) => Effect.Effect<void>) | undefined
}
