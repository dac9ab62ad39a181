/** One command's result with a patch, set against its result without. */
import { kindOf } from "@coder/syntax/Crashes"
import { belongsToTests } from "@coder/syntax/FileKinds"
import * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"
import { causes } from "./CommandFailure.js"
import { failsNoWorse } from "./FailureText.js"
import { type Objection, objection } from "./Objection.js"
import * as Targets from "./Targets.js"

export const isBeneath = (id: string, group: string): boolean =>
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
  const passed = idsWith(old, "passed")
  const failed = new Map(old.flatMap((test) => (test.status === "failed" ? [[test.id, test] as const] : [])))
  const unloaded = old.filter((test) => test.status === "load-error")
  const isTarget = Targets.anyOf(targets)
  const wasRed = (test: Check.TestResult): boolean => {
    const earlier = failed.get(test.id)
    if (earlier !== undefined) return failsNoWorse(earlier, test)
    return !passed.has(test.id) && unloaded.some((error) => isWithin(test, error))
  }
  const isWorse = (id: string): boolean => passed.has(id) || (failed.has(id) && targets.length > 0 && !isTarget(id))
  return (after.tests ?? [])
    .filter((test) => isRed(test) && (targets.length === 0 || isTarget(test.id) || !wasRed(test)))
    .map(({ id, file, status, message = Check.ending(after) }) =>
      status === "load-error"
        ? objection("load-error", id, message)
        : { ...objection(isWorse(id) ? "regression" : "test-failure", id, message), kind: kindOf({ file, message }) }
    )
}

/** The tests that ran before, and now do not or are skipped. */
export const lost = (before: Check.Result, after: Check.Result): ReadonlyArray<Check.TestResult> => {
  const tests = after.tests ?? []
  const statuses = new Map(tests.map((test) => [test.id, test.status]))
  return (before.tests ?? []).filter((test) => {
    const [{ status }, now] = [test, statuses.get(test.id)]
    if ((status !== "passed" && status !== "failed") || now === "passed" || now === "failed") return false
    return !(now === undefined && status === "failed" && stoodForTests(test, tests))
  })
}

export const notRun = ({ id }: Check.TestResult): Objection =>
  objection("tests-weakened", id, `${id} ran before the patch, and now does not run`)

/** Errors that are read from the output of `javac` are no report, and its command may only compile. */
const wasReported = ({ runner, tests }: Check.Result): boolean => {
  const isCompilers = ({ status, file }: Check.TestResult): boolean =>
    runner === "junit" && status === "load-error" && file !== undefined && !belongsToTests(file)
  return tests !== null && (tests.length === 0 || !tests.every(isCompilers))
}

/** The lost tests as objections, or else the loss of the whole report. */
export const weakenings = (before: Check.Result, after: Check.Result): ReadonlyArray<Objection> => {
  const skipped = idsWith(after.tests ?? [], "skipped")
  const found = lost(before, after).map((test) =>
    skipped.has(test.id)
      ? objection("tests-weakened", test.id, `${test.id} ran before the patch, and now is skipped`)
      : notRun(test)
  )
  if (found.length > 0 || !wasReported(before) || after.tests !== null) return found
  const id = Check.display(after.argv)
  return [objection("tests-weakened", id, `${id} ended without its report of the tests`)]
}

/** What is red in `after`. With targets, a test that was already red may go on failing as it did. */
export const failures = (
  before: Check.Result,
  after: Check.Result,
  targets: ReadonlyArray<string>
): ReadonlyArray<Objection> => {
  const red = redTests(before, after, targets)
  if (after.timedOut) return [objection("timeout", Check.display(after.argv), Check.ending(after)), ...red]
  if (red.length > 0) return red.toSorted((a, b) => Number(b.kind === "load") - Number(a.kind === "load"))
  const isExplained = after.exitCode > 0 && before.exitCode !== 0 && after.tests?.some(isRed) === true
  return after.exitCode !== 0 && !isExplained ? causes(after) : []
}

/** Both. A failure can stop a run early, so missing tests mean something only when nothing failed. */
export const objections: typeof failures = (before, after, targets) => {
  const red = failures(before, after, targets)
  return red.length > 0 ? red : weakenings(before, after)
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
