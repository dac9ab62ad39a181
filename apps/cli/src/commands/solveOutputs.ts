/** The files that `solve` writes: `--out` and `--tests-out`. */
import type { JobError } from "@coder/jobs/JobError"
import type * as Solve from "@coder/jobs/Solve"
import * as Errors from "@coder/jobs/unstable/Errors"
import { writeText } from "@coder/jobs/unstable/Files"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { Exit, exitCode } from "../exit.js"
import { checkOutput } from "../files.js"

interface Paths {
  readonly out?: string | undefined
  readonly testsOut?: string | undefined
}

/** Refuses a path that cannot be written, before anything is spent. */
export const check = (
  { out, testsOut }: Paths,
  inputs: ReadonlyArray<string | undefined>
): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    if (out !== undefined) yield* checkOutput("--out", out, inputs)
    if (testsOut !== undefined) yield* checkOutput("--tests-out", testsOut, [...inputs, out])
  })

const save = (report: Solve.Result, path: string, text: string): Effect.Effect<Solve.Result, never, FileSystem> =>
  Effect.match(writeText(path, text), {
    onSuccess: () => report,
    onFailure: (fault) => ({ ...report, error: Errors.describe(fault) })
  })

export const write = (
  { out, testsOut }: Paths,
  solved: Solve.Result
): Effect.Effect<{ readonly report: Solve.Result; readonly notes: ReadonlyArray<string> }, never, FileSystem> =>
  Effect.gen(function* () {
    const { passed, solution, drafted_tests: drafted = null } = solved
    const kept = testsOut !== undefined && drafted !== null ? yield* save(solved, testsOut, drafted) : solved
    const isReady = out !== undefined && passed === true && solution !== null && kept === solved
    const report = isReady ? yield* save(kept, out, solution) : kept
    const testsSaved = drafted !== null && kept === solved ? `Wrote ${testsOut}.` : `${testsOut} was not written.`
    const saved = exitCode(report) === Exit.verified ? `Wrote ${out}.` : `${out} was not written.`
    return { report, notes: [...(testsOut === undefined ? [] : [testsSaved]), ...(out === undefined ? [] : [saved])] }
  })
