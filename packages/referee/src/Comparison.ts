/** One command's result with a patch, set against its result without. */
import * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"
import { causes } from "./CommandFailure.js"
import type { Finding } from "./Objection.js"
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
const gaveWay = (failure: Check.TestResult, tests: ReadonlyArray<Check.TestResult>): boolean =>
  tests.some(({ id, status }) => status === "passed" && (failure.wholeRun || isBeneath(id, failure.id)))

const idsWith = (tests: ReadonlyArray<Check.TestResult>, status: Check.TestResult["status"]): ReadonlySet<string> =>
  new Set(tests.filter((test) => test.status === status).map((test) => test.id))

const redFindings = (before: Check.Result, after: Check.Result, targets: ReadonlyArray<string>): Array<Finding> => {
  const old = before.tests ?? []
  const [passed, failed] = [idsWith(old, "passed"), idsWith(old, "failed")]
  const unloaded = old.filter((test) => test.status === "load-error")
  const isTarget = Targets.anyOf(targets)
  const wasRed = (test: Check.TestResult): boolean =>
    !passed.has(test.id) && (failed.has(test.id) || unloaded.some((error) => isWithin(test, error)))
  return (after.tests ?? [])
    .filter((test) => isRed(test) && (targets.length === 0 || isTarget(test.id) || !wasRed(test)))
    .map((test) => ({
      kind: test.status === "load-error" ? "load-error" : passed.has(test.id) ? "regression" : "test-failure",
      id: test.id,
      message: test.message ?? ending(after)
    }))
}

const lostFindings = (before: Check.Result, after: Check.Result): ReadonlyArray<Finding> => {
  const tests = after.tests ?? []
  const statuses = new Map(tests.map((test) => [test.id, test.status]))
  return (before.tests ?? []).flatMap((test) => {
    const { id, status } = test
    const now = statuses.get(id)
    if ((status !== "passed" && status !== "failed") || now === "passed" || now === "failed") return []
    if (now === undefined && status === "failed" && gaveWay(test, tests)) return []
    const message = `${id} ran before the patch, and now ${now === "skipped" ? "is skipped" : "does not run"}`
    return [{ kind: "tests-weakened", id, message }]
  })
}

/** What is wrong with `after`. With targets, tests that were already red may stay red. */
export const findings = (
  before: Check.Result,
  after: Check.Result,
  targets: ReadonlyArray<string>
): ReadonlyArray<Finding> => {
  const id = Check.display(after.argv)
  const red = redFindings(before, after, targets)
  if (after.timedOut) return [{ kind: "timeout", id, message: ending(after) }, ...red]
  // A failure can stop a run early, so missing tests mean something only when nothing failed.
  if (red.length > 0) return red.toSorted((a, b) => Number(b.kind === "load-error") - Number(a.kind === "load-error"))
  const isExplained = after.exitCode > 0 && before.exitCode !== 0 && after.tests?.some(isRed) === true
  if (after.exitCode !== 0 && !isExplained) return causes(after)
  const lost = lostFindings(before, after)
  if (lost.length > 0 || before.tests === null || after.tests !== null) return lost
  return [{ kind: "tests-weakened", id, message: `${id} ended without its report of the tests` }]
}

/** A finding for each target that no passing test answers to. */
export const unmetTargets = (
  tests: ReadonlyArray<Check.TestResult>,
  targets: ReadonlyArray<string>
): ReadonlyArray<Finding> =>
  targets.flatMap((target) => {
    const matches = Targets.matcher(target)
    if (tests.some((test) => test.status === "passed" && matches(test.id))) return []
    const cause = tests.find((test) => test.status === "load-error")
    const message = `No test of the target ${target} was seen to pass\n${cause?.message ?? ""}`.trim()
    return [{ kind: cause === undefined ? "tests-weakened" : "load-error", id: target, message }]
  })

/** The tests that went from red to green, or else the command if it did. */
export const evidence = (
  before: Check.Result,
  after: Check.Result,
  targets: ReadonlyArray<string>
): ReadonlyArray<string> => {
  const old = before.tests ?? []
  const isTarget = Targets.anyOf(targets)
  const failed = idsWith(old, "failed")
  const known = new Set(old.map((test) => test.id))
  const hadLoadError = old.some((test) => test.status === "load-error")
  const passed = (after.tests ?? []).filter((test) => test.status === "passed").map((test) => test.id)
  const mended = passed.filter(
    (id) => (failed.has(id) || (hadLoadError && !known.has(id))) && (targets.length === 0 || isTarget(id))
  )
  if (mended.length > 0) return mended
  const checked = after.tests === null || passed.length > 0
  const turned = before.exitCode !== 0 && before.broken === null && after.exitCode === 0
  return turned && checked ? [Check.display(after.argv)] : []
}
