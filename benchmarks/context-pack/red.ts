/** Runs a row's new tests on its base commit, in the sandbox, and keeps what they reported. */
import * as Check from "@coder/verifier/Check"
import type { Failure } from "@coder/verifier/Verdict"
import * as Workspace from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { isRed, verdictOf } from "../../packages/verifier/src/Results.js"
import { checkOut, type Instance } from "./data.js"

export interface Red {
  readonly failures: ReadonlyArray<Failure & { readonly file?: string | undefined }>
  readonly executed: ReadonlyArray<Check.Executed>
}

const timeout = "10 minutes"

/** Some rows name their tests without a file. */
export const selection = ({ FAIL_TO_PASS: ids, test_patch }: Instance): ReadonlyArray<string> => {
  if (ids.every((id) => id.includes("::"))) return [...new Set(ids.map((id) => id.replace(/\[.*/s, "")))]
  const files = Array.from(test_patch.matchAll(/^\+\+\+ b\/(.*\/test_\w+\.py)$/gm), ([, file = ""]) => file)
  return [...files, "-k", ids.join(" or ")]
}

const run = (instance: Instance, python: string) =>
  Effect.gen(function* () {
    const snapshot = yield* Workspace.snapshot(checkOut(instance, instance.test_patch))
    const layout = Fs.existsSync(Path.join(snapshot.directory, "src")) ? ["-o", "pythonpath=src"] : []
    const argv = [python, "-m", "pytest", "-q", ...layout, ...selection(instance)]
    const trace = instance.FAIL_TO_PASS.map((id) => ({ id, file: "tests.py" }))
    const result = yield* Effect.scoped(
      Effect.flatMap(snapshot.copy(), (copy) => Check.run(copy, argv, { timeout, trace }))
    )
    const isListed = ({ id, status }: Check.TestResult) =>
      status === "load-error" ||
      instance.FAIL_TO_PASS.some((listed) => id.startsWith(listed) || id.endsWith(`::${listed}`))
    // What is still red after the real fix is red because the environment does not fit this commit.
    const fixed = yield* Check.run(yield* (yield* snapshot.patched(instance.patch)).copy(), argv, { timeout })
    const isMended = fixed.tests !== null && !fixed.tests.filter(isListed).some(isRed)
    const red = isMended ? (result.tests ?? []).filter(isListed).filter(isRed) : []
    if (red.length === 0) console.error(`${instance.instance_id} does not go from red to green here.`)
    const failures = verdictOf(red).failures.map((failure, index) => ({ ...failure, file: red[index]?.file }))
    return { failures, executed: result.executed ?? [] } satisfies Red
  }).pipe(Effect.scoped)

/** `folder` holds a virtual environment for each project, by its name, and gains a recording for each row. */
export const red = (instance: Instance, folder: string) =>
  Effect.gen(function* () {
    const python = Path.resolve(folder, instance.project, "bin/python")
    const recording = Path.join(folder, `${instance.instance_id}.red.json`)
    if (!Fs.existsSync(recording) && Fs.existsSync(python)) {
      Fs.writeFileSync(recording, JSON.stringify(yield* run(instance, python)))
    }
    const found: Red | undefined = Fs.existsSync(recording) ? JSON.parse(Fs.readFileSync(recording, "utf8")) : undefined
    return found?.failures.length ? found : undefined
  })
