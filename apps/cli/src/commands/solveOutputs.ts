/** The files that `solve` writes: `--out` and `--tests-out`. */
import { stateDirectory } from "@coder/host/Setting"
import { plainLines } from "@coder/host/Text"
import * as Errors from "@coder/jobs/Errors"
import { LIMITS, makeFolder, writeText } from "@coder/jobs/Files"
import type { JobError } from "@coder/jobs/JobError"
import * as Outputs from "@coder/jobs/Outputs"
import * as Records from "@coder/jobs/Records"
import type * as Solve from "@coder/jobs/Solve"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { createHash } from "node:crypto"
import * as Path from "node:path"
import { checkOutput } from "../files.js"
import type { FlagsOf } from "../flags.js"
import type * as usage from "../usage.js"
import { checkAgain, type Run } from "./solveAgain.js"

type Flags = FlagsOf<typeof usage.solve>

/** Tests bear no mark of coder's, so a file named by their hash says that coder wrote them. */
const receipt = (tests: string): Effect.Effect<string> =>
  Effect.map(stateDirectory, (state) =>
    Path.join(state, "drafts", createHash("sha256").update(plainLines(tests)).digest("hex"))
  )

/** Earlier releases left no receipt, but a run's record has its draft. */
const isRecorded = (tests: string): Effect.Effect<boolean, never, FileSystem> =>
  Records.list.pipe(
    Effect.map((runs) => runs.filter(({ command }) => command === "solve")),
    Effect.flatMap(
      Effect.exists(({ run_id }) =>
        Effect.map(Records.read(run_id), ({ result }) => result?.["drafted_tests"] === tests)
      )
    ),
    Effect.orElseSucceed(() => false)
  )

/** What `path` may hold: a draft exactly as coder wrote it. Once edited, the tests are the user's. */
const draftAt = (path: string): Effect.Effect<Outputs.Kind, never, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const tests = yield* Outputs.startOf(path, LIMITS.tests)
    const isDraft =
      tests !== undefined && ((yield* Effect.isSuccess(fs.access(yield* receipt(tests)))) || (yield* isRecorded(tests)))
    return { name: "an unedited draft", matches: () => isDraft }
  })

/** Refuses a path that cannot be written, before anything is spent. */
export const check = (
  { out, testsOut }: Flags,
  inputs: ReadonlyArray<string | undefined>
): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    if (out !== undefined) yield* checkOutput("--out", out, inputs)
    if (testsOut !== undefined) yield* checkOutput("--tests-out", testsOut, [...inputs, out], yield* draftAt(testsOut))
  })

/** The draft that is replaced may be one that the user accepted, so a copy of it is kept. */
const writeTests = (path: string, tests: string) =>
  Effect.gen(function* () {
    yield* Outputs.checkAgain(path, yield* draftAt(path))
    const file = yield* receipt(tests)
    yield* Effect.ignore(Effect.zipRight(makeFolder(Path.dirname(file)), writeText(file, "")))
    return yield* Outputs.replace(path, tests)
  })

export const write = (
  flags: Flags,
  run: Run,
  solved: Solve.Result
): Effect.Effect<{ readonly report: Solve.Result; readonly notes: ReadonlyArray<string> }, never, FileSystem> =>
  Effect.gen(function* () {
    const { out, testsOut } = flags
    const { passed, solution, drafted_tests: drafted = null } = solved
    const notes: Array<string> = []
    let fault: JobError | undefined
    const save = (path: string, work?: Effect.Effect<ReadonlyArray<string>, JobError, FileSystem>) =>
      Effect.gen(function* () {
        const done = work === undefined || fault !== undefined ? undefined : yield* Effect.either(work)
        if (done !== undefined && Either.isRight(done)) return void notes.push(`Wrote ${path}.`, ...done.right)
        fault ??= done?.left
        notes.push(`${path} was not written.`)
      })

    if (testsOut !== undefined) yield* save(testsOut, drafted === null ? undefined : writeTests(testsOut, drafted))
    if (out !== undefined) {
      const accept = solved.accepted?.map(({ id }) => id)
      const isReady = passed === true && solution !== null
      const writeSolution = (text: string) =>
        Effect.zipRight(checkAgain({ ...run, job: { ...run.job, accept } }, text, drafted), Outputs.replace(out, text))
      yield* save(out, isReady ? writeSolution(solution) : undefined)
    }
    return { report: fault === undefined ? solved : { ...solved, error: Errors.describe(fault) }, notes }
  })
