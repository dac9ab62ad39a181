/** One command's result with a patch, set against its result without. */
import * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"
import { causes } from "./CommandFailure.js"
import { type Objection, objection } from "./Objection.js"
import { ending } from "./Runs.js"
import * as Targets from "./Targets.js"

const isBeneath = (id: string, group: string): boolean =>
  ["/", ".", "::", " > "].some((joint) => id.startsWith(group + joint))

/** Whether a test belongs to the file or package that a load error stands for. */
export const isWithin = (test: Check.TestResult, unloaded: Check.TestResult): boolean => {
  const place = unloaded.file ?? unloaded.id
  return test.file === place || test.file?.startsWith(`${place}/`) === true || isBeneath(test.id, unloaded.id)
}

/** Whether a failure stood for a whole run, file, suite or package, whose own tests have since been reported. */
const stoodForTests = (failure: Check.TestResult, tests: ReadonlyArray<Check.TestResult>): boolean =>
  tests.some(({ id, status }) => status === "passed" && (failure.wholeRun || isBeneath(id, failure.id)))

const idsWith = (tests: ReadonlyArray<Check.TestResult>, status: Check.TestResult["status"]): ReadonlySet<string> =>
  new Set(tests.filter((test) => test.status === status).map((test) => test.id))

const redTests = (before: Check.Result, after: Check.Result, targets: ReadonlyArray<string>): Array<Objection> => {
  const old = before.tests ?? []
  const [passed, failed] = [idsWith(old, "passed"), idsWith(old, "failed")]
  const unloaded = old.filter((test) => test.status === "load-error")
  const isTarget = Targets.anyOf(targets)
  const wasRed = (test: Check.TestResult): boolean =>
    !passed.has(test.id) && (failed.has(test.id) || unloaded.some((error) => isWithin(test, error)))
  return (after.tests ?? [])
    .filter((test) => isRed(test) && (targets.length === 0 || isTarget(test.id) || !wasRed(test)))
    .map(({ id, status, message = ending(after) }) =>
      objection(status === "load-error" ? "load-error" : passed.has(id) ? "regression" : "test-failure", id, message)
    )
}

const lostTests = (before: Check.Result, after: Check.Result): ReadonlyArray<Objection> => {
  const tests = after.tests ?? []
  const statuses = new Map(tests.map((test) => [test.id, test.status]))
  return (before.tests ?? []).flatMap((test) => {
    const { id, status } = test
    const now = statuses.get(id)
    if ((status !== "passed" && status !== "failed") || now === "passed" || now === "failed") return []
    if (now === undefined && status === "failed" && stoodForTests(test, tests)) return []
    const message = `${id} ran before the patch, and now ${now === "skipped" ? "is skipped" : "does not run"}`
    return [objection("tests-weakened", id, message)]
  })
}

/** What is wrong with `after`. With targets, tests that were already red may stay red. */
export const objections = (
  before: Check.Result,
  after: Check.Result,
  targets: ReadonlyArray<string>
): ReadonlyArray<Objection> => {
  const id = Check.display(after.argv)
  const red = redTests(before, after, targets)
  if (after.timedOut) return [objection("timeout", id, ending(after)), ...red]
  // A failure can stop a run early, so missing tests mean something only when nothing failed.
  if (red.length > 0) return red.toSorted((a, b) => Number(b.kind === "load") - Number(a.kind === "load"))
  const isExplained = after.exitCode > 0 && before.exitCode !== 0 && after.tests?.some(isRed) === true
  if (after.exitCode !== 0 && !isExplained) return causes(after)
  const lost = lostTests(before, after)
  if (lost.length > 0 || before.tests === null || after.tests !== null) return lost
  return [objection("tests-weakened", id, `${id} ended without its report of the tests`)]
}

/** An objection for each target that no passing test answers to. */
export const unmetTargets = (
  tests: ReadonlyArray<Check.TestResult>,
  targets: ReadonlyArray<string>
): ReadonlyArray<Objection> =>
  targets.flatMap((target) => {
    const matches = Targets.matcher(target)
    if (tests.some((test) => test.status === "passed" && matches(test.id))) return []
    const cause = tests.find((test) => test.status === "load-error")
    const message = `No test of the target ${target} was seen to pass\n${cause?.message ?? ""}`.trim()
    return [objection(cause === undefined ? "tests-weakened" : "load-error", target, message)]
  })
