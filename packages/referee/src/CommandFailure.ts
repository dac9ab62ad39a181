/** A command that failed although no test did: what its linters and compilers found, or else how it ended. */
import * as Check from "@coder/verifier/Check"
import type { Verdict } from "@coder/verifier/Verdict"
import { type Objection, objection } from "./Objection.js"

/** Warnings alone may not be why it failed, so then its ending comes first. */
export const causes = (result: Check.Result): ReadonlyArray<Objection> => {
  const { findings = [] } = result
  const own = findings.map(({ id, severity, message }) =>
    objection(severity === "fatal" ? "load-error" : "finding", id, message)
  )
  if (findings.some(({ severity }) => severity !== "warning")) return own
  return [objection("command-failed", Check.display(result.argv), Check.ending(result)), ...own]
}

const total = (results: ReadonlyArray<Check.Result>): number =>
  results.reduce((sum, { findings = [] }) => sum + findings.length, 0)

/** A command that was not reached keeps the findings that it had. One that crashed may have any number. */
export const tally = (before: ReadonlyArray<Check.Result>, after: ReadonlyArray<Check.Result>): Verdict["findings"] => {
  const latest = before.map((old) => after.find(({ argv }) => Check.display(argv) === Check.display(old.argv)) ?? old)
  const crashed = after.some(({ exitCode, tests, findings }) => exitCode !== 0 && !tests && !findings)
  const counts = { before: total(before), after: total(latest) }
  return after.length === 0 || crashed || counts.before + counts.after === 0 ? undefined : counts
}
