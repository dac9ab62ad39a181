/** What passes between a client and a worker. Anyone who can read the server's history can read it, so it holds no key. */
import { Job } from "@coder/evals/Job"
import { Outcome, Setup } from "@coder/evals/Row"
import { ErrorReport } from "@coder/jobs/Errors"
import { Step } from "@coder/jobs/Replay"
import * as Schema from "effect/Schema"
import { Amounts } from "./amounts.js"

/** Temporal takes 2 MiB, which leaves room for its own wrapping. */
export const MAX_BYTES = 2_000_000

export const fits = (message: unknown): boolean => Buffer.byteLength(JSON.stringify(message)) <= MAX_BYTES

/** How far a task has come. The server keeps the latest for whichever worker goes on with it. */
export const Progress = Schema.Struct({
  paid: Schema.Array(Step),
  /** The most that the task can have spent on all its workers, calls in flight included. */
  spent: Amounts
})
export type Progress = typeof Progress.Type

export const SupportFile = Schema.Struct({
  name: Schema.String.pipe(Schema.filter((name) => name.split("/").every((part) => !/^\.{0,2}$|[\\\0]/.test(part)))),
  /** Absent for a folder. */
  base64: Schema.optional(Schema.String),
  executable: Schema.Boolean
})
export type SupportFile = typeof SupportFile.Type

/** The share of the run's caps that a task may spend in all. */
export const Lease = Schema.Struct({
  amounts: Amounts,
  /** Whether it is all that the run had left. */
  isLast: Schema.Boolean
})
export type Lease = typeof Lease.Type

export const Order = Schema.Struct({
  version: Schema.Literal(1),
  run: Schema.String,
  job: Job,
  /** In place of the task's own `support`, which names paths on the client. */
  support: Schema.Array(SupportFile),
  lease: Lease,
  /** Whether the client wants every reply. */
  record: Schema.Boolean,
  /** From a workflow that ended before the task did. */
  before: Schema.optional(Progress)
})
export type Order = typeof Order.Type

export const Report = Schema.Struct({
  ...Progress.fields,
  /** The part of `spent` that went with earlier workers. */
  lost: Amounts,
  /** The lease that the next call needs, if the task outgrew its own. */
  needed: Schema.optional(Amounts),
  outcome: Schema.optional(Outcome),
  stop: Schema.optional(ErrorReport),
  setup: Schema.optional(Setup),
  /** Whether the workflow ended before the task did. */
  unfinished: Schema.optional(Schema.Boolean)
})
export type Report = typeof Report.Type
