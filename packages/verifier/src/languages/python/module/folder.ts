/** The throwaway folder of one process: the tests, their support, the candidate and the job. */
import * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { randomBytes } from "node:crypto"
import * as Os from "node:os"
import * as Path from "node:path"
import type { Suite } from "../../../Suite.js"
import { VerifierError } from "../../../Verifier.js"

/** In the order that pytest looks for them. */
const CONFIG_FILES = ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"]

/** What the files are called. */
export interface Names {
  readonly solution: string
  /** The tests file in ids and messages. */
  readonly display: string
  /** The tests file in the folder, where it must be a module of its own. */
  readonly tests: string
}

/** What differs between the processes that run one suite. See assets/python/coder_pytest/job.py. */
export interface Job {
  readonly candidate: string
  readonly survey: boolean
  readonly testSeconds: number
  readonly loadSeconds: number
  readonly finished: ReadonlyArray<string>
  readonly fatal: ReadonlyArray<string>
}

export const names = (suite: Suite): Names => {
  const solution = suite.solutionName ?? "solution"
  const display = suite.testsFile === undefined ? `test_${solution}.py` : Path.basename(suite.testsFile)
  const isTestModule = /^(test_\w*|\w+_test|tests)\.py$/.test(display) && display !== `${solution}.py`
  return { solution, display, tests: isTestModule ? display : `test_${solution}.py` }
}

/** Refuses a solution name that Python cannot import. */
export const validate = (suite: Suite): Effect.Effect<void, VerifierError> => {
  const { solution } = names(suite)
  if (/^[\p{L}_][\p{L}\p{N}_-]*$/u.test(solution) && solution !== "conftest") return Effect.void
  const message = `"${solution}" cannot be the name of the Python module to test. Give --solution-name one such as "solution", without any package.`
  return new VerifierError({ reason: "config", message })
}

const cannotWrite = (cause: { readonly message: string }): VerifierError =>
  new VerifierError({
    reason: "runner",
    message: `Cannot write a temporary folder (${cause.message}). Free some space, or set TMPDIR to a writable folder.`
  })

/** Makes an empty folder. Pair it with {@link remove}. */
export const make: Effect.Effect<string, VerifierError, FileSystem.FileSystem> = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  // Python reports the real path, which messages are then cleared of.
  const folder = Path.join(yield* fs.realPath(Os.tmpdir()), `coder-pytest-${randomBytes(8).toString("hex")}`)
  yield* fs.makeDirectory(folder, { mode: 0o700 })
  return folder
}).pipe(Effect.mapError(cannotWrite))

export const fill = (
  folder: string,
  suite: Suite,
  job: Job
): Effect.Effect<void, VerifierError, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const { solution, display, tests } = names(suite)
    const support = (suite.support ?? []).map((path) => ({ path, name: Path.basename(Path.resolve(path)) }))
    const copied = support.filter(({ name }) => name !== tests && name !== `${solution}.py`)
    for (const { path, name } of copied) {
      yield* Effect.flatMap(fs.realPath(path), (real) => fs.copy(real, Path.join(folder, name))).pipe(
        Effect.uninterruptible,
        Effect.mapError((cause) => {
          const message = `Cannot copy ${path}, which the tests need (${cause.message}). Check the path given to --with.`
          return new VerifierError({ reason: "config", message })
        })
      )
    }

    const has = (file: string): boolean => copied.some(({ name }) => name === file)
    const config = CONFIG_FILES.find(has)
    const files = {
      [tests]: suite.tests,
      [`${solution}.py`]: job.candidate,
      ".coder-job.json": JSON.stringify({
        survey: job.survey,
        tests_name: tests,
        display_name: display,
        solution_name: solution,
        config_name: config ?? null,
        own_session: config !== undefined || has("conftest.py") || suite.tests.includes("pytest_plugins"),
        test_seconds: job.testSeconds,
        load_seconds: job.loadSeconds,
        finished: job.finished,
        fatal: job.fatal
      })
    }
    yield* Effect.forEach(Object.entries(files), ([name, text]) => fs.writeFileString(Path.join(folder, name), text), {
      concurrency: "unbounded"
    }).pipe(Effect.uninterruptible, Effect.mapError(cannotWrite))
  })

/** A candidate may leave folders that even their owner cannot enter. Links are never followed. */
const unlock = (path: string): Effect.Effect<void, never, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    if (yield* Effect.isSuccess(fs.readLink(path))) return
    if ((yield* fs.stat(path)).type !== "Directory") return
    yield* fs.chmod(path, 0o700)
    for (const name of yield* fs.readDirectory(path)) yield* unlock(Path.join(path, name))
  }).pipe(Effect.ignore)

export const remove = (folder: string): Effect.Effect<void, never, FileSystem.FileSystem> =>
  Effect.flatMap(FileSystem.FileSystem, (fs) => {
    const attempt = fs.remove(folder, { recursive: true, force: true })
    return Effect.ignore(Effect.orElse(attempt, () => Effect.zipRight(unlock(folder), attempt)))
  })
