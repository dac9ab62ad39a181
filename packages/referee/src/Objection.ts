/** What to do about a patch that failed. */
import type { Failure } from "@coder/verifier/Verdict"

const ADVICE = {
  "empty-patch": "Change the code: a patch that changes nothing fixes nothing.",
  conflict: "Write the edits against the files as they are shown.",
  "out-of-scope": "Leave that path alone, and make the change inside the allowed files.",
  "protected-file": "Leave existing tests and runner configuration as they are, and fix the code that they test.",
  "too-large": "Make a smaller change.",
  "post-verify": "Change the patch so that it meets this check.",
  "load-error": "First make the code compile and import; the tests cannot run until it does.",
  timeout: "Find the endless loop, the wait or the slow step, and remove it.",
  regression: "This passed before the patch. Keep its old behaviour while you fix the rest.",
  "test-failure": "Change the code so that it does what this test expects.",
  "tests-weakened": "Every existing test must still run. Do not skip, hide, rewrite or exit from tests.",
  "new-tests-only": "Fix the code itself: the checks must pass without the tests that the patch adds.",
  "command-failed": "Read the command's output and remove the cause of its failure.",
  finding: "Mend the cause of each finding. Do not silence it.",
  concern: "The checks pass, but not in a way that is accepted. Remove this, and solve the task itself for any input.",
  flaky: "The result changes from run to run. Remove what depends on chance, time, order or leftover state."
}

export type Kind = keyof typeof ADVICE

/** One thing that is wrong with a patch. */
export interface Finding extends Pick<Repair, "id" | "message"> {
  readonly kind: Kind
  readonly refused?: boolean
}

/** A finding of the policy, about a path or a rule. */
export const refusal = (kind: Kind, subject: string, message: string): Finding => ({
  kind,
  id: `policy: ${subject}`,
  message,
  refused: true
})

/** The instruction for a finding. */
export const of = ({ kind, id, message }: Finding): Repair => ({ kind, id, message, instruction: ADVICE[kind] })

const FAILURE_KINDS: Readonly<Record<string, Failure["kind"] | undefined>> = {
  "load-error": "load",
  timeout: "timeout",
  regression: "assertion",
  "test-failure": "assertion",
  finding: "finding",
  "command-failed": "error"
}

export const asFailure = ({ id, kind, message, refused }: Finding): Failure => ({
  id,
  kind: FAILURE_KINDS[kind] ?? "guard",
  message,
  ...(refused === true ? { refused } : {})
})

/** Findings as a verdict's failures. The first carries its repair instruction, which is how a search hears of it. */
export const feedback = (findings: ReadonlyArray<Finding>): ReadonlyArray<Failure> =>
  findings.map((finding, index) => ({
    ...asFailure(finding),
    ...(index === 0 && { message: `Repair (${finding.kind}): ${of(finding).instruction}\n${finding.message}` })
  }))

/** The first thing that is wrong with a patch, and what to do about it. */
export interface Repair {
  /** Its class, such as `protected-file`, `load-error` or `regression`. More may be added. */
  readonly kind: string
  /** A test id, a command, or `policy` and a path. */
  readonly id: string
  readonly message: string
  readonly instruction: string
}
