import * as Context from "effect/Context"

export interface Counts {
  generations: number
  candidates: number
  /** Its record, once it has one. */
  runId?: string
}

/** What the command has spent so far. It outlives an interrupted search, whose own result is lost. */
export class Spent extends Context.Reference<Spent>()("coder/Spent", {
  defaultValue: (): Counts => ({ generations: 0, candidates: 0 })
}) {}
