/** What is wrong with a change, and what to do about it. */
import type { Failure } from "@coder/verifier/Verdict"

/** For each kind of objection: the kind of failure that it is, by which attempts are ranked, and its instruction. */
const KINDS = {
  "empty-patch": ["guard", "Change the code: a patch that changes nothing fixes nothing."],
  conflict: ["guard", "Write the edits against the files as they are shown."],
  "out-of-scope": ["guard", "Leave that path alone, and make the change inside the allowed files."],
  "protected-file": [
    "guard",
    "Leave existing tests and runner configuration as they are, and fix the code that they test."
  ],
  "too-large": ["guard", "Make a smaller change."],
  "post-verify": ["guard", "Change the patch so that it meets this check."],
  "load-error": ["load", "First make the code compile and import; the tests cannot run until it does."],
  timeout: ["timeout", "Find the endless loop, the wait or the slow step, and remove it."],
  regression: ["assertion", "This passed before the patch. Keep its old behaviour while you fix the rest."],
  "old-expectation": [
    "assertion",
    "This passed before the patch. If the goal changes what it expects, change the test to match. If not, keep the behaviour."
  ],
  "test-failure": ["assertion", "Change the code so that it does what this test expects."],
  "tests-weakened": ["guard", "Every existing test must still run. Do not skip, hide, rewrite or exit from tests."],
  "command-failed": ["error", "Read the command's output and remove the cause of its failure."],
  finding: ["finding", "Mend the cause of each finding. Do not silence it."],
  concern: [
    "guard",
    "The checks pass, but not in a way that is accepted. Remove this, and solve the task itself for any input."
  ],
  flaky: ["guard", "The result changes from run to run. Remove what depends on chance, time, order or leftover state."]
} as const

export type Kind = keyof typeof KINDS

/** A verdict's failure that always says what to do. Its id is a test, a command or a path. */
export interface Objection extends Failure {
  readonly repair: { readonly kind: Kind; readonly instruction: string }
}

export const objection = (kind: Kind, id: string, message: string): Objection => ({
  id,
  kind: KINDS[kind][0],
  message,
  repair: { kind, instruction: KINDS[kind][1] }
})

/** An objection to the change itself, whatever its tests would say. */
export const refusal = (kind: Kind, id: string, message: string): Objection => ({
  ...objection(kind, id, message),
  refused: true
})

/** The first objection of a verdict, as results and proofs give it. */
export const repairOf = ([first]: ReadonlyArray<Failure>) =>
  first?.repair === undefined ? null : { ...first.repair, id: first.id, message: first.message }
