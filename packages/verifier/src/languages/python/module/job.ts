/** What one pytest process finds in its folder: the tests, their support, the candidate and the job. */
import { option } from "@coder/host/Spelling"
import { configError } from "@coder/host/VerifierError"
import { modulesIn } from "@coder/syntax/Python"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import type { Step } from "../../../internal/testing/runner.js"
import { layOut, readSupport, type Support } from "../../../internal/testing/support.js"
import type { Suite } from "../../../Suite.js"

const USUAL = "solution"

/** The name that was given, unless the tests import only the usual one and nothing beside them provides it. */
export const importedName = ({ solutionName: given = USUAL, tests, support = [] }: Suite): string => {
  if (given === USUAL || support.some((file) => Path.parse(file).name === USUAL)) return given
  const imported = modulesIn(tests)
  return imported.includes(USUAL) && !imported.includes(given) ? USUAL : given
}

/** In the order that pytest looks for them. */
const CONFIG_FILES = ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"]

/** What is the same for every process that runs one suite. */
export interface Tests {
  readonly source: string
  readonly solutionName: string
  /** The tests file in ids and messages. */
  readonly displayName: string
  /** The tests file in the folder, where it must be a module of its own. */
  readonly fileName: string
  readonly support: ReadonlyArray<Support>
}

/** What differs between them. See assets/python/coder_pytest/job.py. */
export interface Job {
  readonly candidate: string
  readonly preflight: boolean
  readonly testSeconds: number
  readonly loadSeconds: number
  readonly finished: ReadonlyArray<string>
  readonly fatal: ReadonlyArray<string>
}

/** Refuses a solution name that Python cannot import. */
export const readTests = (suite: Suite): Step<Tests> =>
  Effect.gen(function* () {
    const { solutionName: given = "solution" } = suite
    if (!/^[\p{L}_][\p{L}\p{N}_-]*$/u.test(given) || given === "conftest") {
      const message = `"${given}" cannot be the name of the Python module to test. Give ${option("solutionName")} one such as "solution", without any package.`
      return yield* configError(message)
    }
    const solutionName = importedName(suite)
    const usual = `test_${solutionName}.py`
    const displayName = Path.basename(suite.testsFile ?? usual)
    const isTestModule = /^(test_\w*|\w+_test|tests)\.py$/.test(displayName) && displayName !== `${solutionName}.py`
    const fileName = isTestModule ? displayName : usual
    const support = (yield* readSupport(suite)).filter(({ name }) => name !== fileName && name !== `${solutionName}.py`)
    return { source: suite.tests, solutionName, displayName, fileName, support }
  })

export const fill = (folder: string, tests: Tests, job: Job): Step<void> => {
  const has = (file: string): boolean => tests.support.some(({ name }) => name === file)
  const config = CONFIG_FILES.find(has)
  const files = {
    [tests.fileName]: tests.source,
    [`${tests.solutionName}.py`]: job.candidate,
    ".coder-job.json": JSON.stringify({
      preflight: job.preflight,
      tests_name: tests.fileName,
      display_name: tests.displayName,
      solution_name: tests.solutionName,
      config_name: config ?? null,
      own_session: config !== undefined || has("conftest.py") || tests.source.includes("pytest_plugins"),
      test_seconds: job.testSeconds,
      load_seconds: job.loadSeconds,
      finished: job.finished,
      fatal: job.fatal,
      options: { python: option("python"), support: option("support"), solutionName: option("solutionName") }
    })
  }
  // None of these files goes into a support folder, so its links can stay links.
  return layOut(folder, tests.support, files, { dereference: false })
}
