/** A resumed run is the recorded run: its stored input, under whatever its caller now gives. */
import { decode } from "@coder/host/Decode"
import { isMasked } from "@coder/host/Mask"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { usage } from "./Errors.js"
import { Recording } from "./internal/records/recorder.js"
import * as Store from "./internal/records/store.js"
import type { JobError } from "./JobError.js"

type Json = Readonly<Record<string, unknown>>

/** What an earlier run was last asked to do. */
export interface Earlier {
  readonly id: string
  readonly job: Json
  readonly setup: Json | undefined
  /** The keys of `job` from which a secret was taken. */
  readonly lost: ReadonlyArray<string>
}

export const recall = (id: string, command: string): Effect.Effect<Earlier, JobError, FileSystem> =>
  Effect.gen(function* () {
    const { header, lines } = yield* Store.load(yield* Store.find(id), { prompts: false })
    if (header.command !== command) return yield* Store.ofAnotherCommand(id, header)
    const { job, setup, masked = false } = lines.findLast((line) => line.kind === "resumed") ?? header
    // Nothing is written unless this command asks for it.
    const input = Struct.omit(job, "apply", "reportFolder", "includeProof")
    const lost = Record.keys(input).filter((key) => isMasked(input[key], masked))
    return { id, setup, lost, job: "directory" in job ? { ...input, directory: header.directory } : input }
  })

/** `given` over `base`, down through the settings of `search` and `agent`. */
export const overlay = (base: Json, given: Json): Json =>
  Record.union(base, Record.filter(given, Predicate.isNotUndefined), (old, now) =>
    Predicate.isRecord(old) && Predicate.isRecord(now) ? overlay(old, now) : now
  )

/** The whole input of the run that goes on. What was forbidden or accepted stays so, as do the tests that may change. */
export const inputOf = <A, I>(
  schema: Schema.Schema<A, I>,
  { id, job, lost }: Earlier,
  given: Json
): Either.Either<A, JobError> => {
  const missing = lost.find((key) => given[key] === undefined)
  if (missing !== undefined) {
    return Either.left(
      usage(`the record of run ${id} leaves out a secret that was in its ${missing}. Give that again.`)
    )
  }
  const lists = ["forbid", "accept", "allowTests"]
    .map((key) => [key, Arr.dedupe([job[key] ?? [], given[key] ?? []].flat())] as const)
    .filter(([, all]) => all.length > 0)
  return Either.mapLeft(decode(schema, overlay(job, { ...given, ...Object.fromEntries(lists) })), usage)
}

/** Checks a job's input and fills it in: from the run that the records layer resumes, or else with the defaults. */
export const read = <A, I extends Json>(
  schema: Schema.Schema<A, I>,
  command: string,
  input: I
): Effect.Effect<A, JobError, FileSystem> =>
  Effect.gen(function* () {
    const job = yield* Either.mapLeft(decode(schema, input), usage)
    const resume = (yield* Recording)?.resume
    return resume === undefined ? job : yield* inputOf(schema, yield* recall(resume, command), input)
  })
