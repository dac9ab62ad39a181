/** What a run that did not pass ends with: its likeliest cause, and one command to try. */
import { COMMAND_SECONDS } from "@coder/jobs/unstable/Constants"
import { isRefused, type SearchReport } from "@coder/jobs/unstable/Reports"
import * as Check from "@coder/verifier/Check"
import { type Choice, inUse } from "../config/choice.js"
import type { Settings } from "../config/settings.js"
import { paint, plain } from "./style.js"

/** What `solve` and `fix` both report, and the fields of either that tell more. */
interface Report extends SearchReport {
  readonly run_id?: string | null | undefined
  readonly suspect_tests?: ReadonlyArray<string> | undefined
  readonly holdout?: { readonly passed: boolean | null } | null
  readonly status?: string
  readonly repair?: { readonly kind: string } | null
}

export interface Run {
  readonly report: Report
  readonly settings: Settings
  readonly choice: Choice
}

type Advice = readonly [cause: string, command: ReadonlyArray<string>]

/** The user's own command line, with some flags set anew. Each is a name, or a name and its value. */
const again = (...flags: ReadonlyArray<ReadonlyArray<string>>): ReadonlyArray<string> => {
  const typed = process.argv.slice(2)
  const end = typed.includes("--") ? typed.indexOf("--") : typed.length
  const isReplaced = (word: string | undefined) => flags.some(([name, value]) => name === word && value !== undefined)
  const kept = typed.slice(0, end).filter((word, at) => !isReplaced(word.split("=")[0]) && !isReplaced(typed[at - 1]))
  return [...kept, ...flags.flat(), ...typed.slice(end)]
}

/** `doctor` with the flags that chose the delegate. */
const doctor = (): ReadonlyArray<string> => {
  const chooses = /^--(config|url|model|delegate|fusion-delegate|api-key-env|python)(=|$)/
  const isValue = (at: number) => chooses.exec(process.argv[at - 1] ?? "")?.[2] === ""
  return ["doctor", ...process.argv.filter((word, at) => chooses.test(word) || isValue(at))]
}

const advise = ({ report, settings, choice }: Run): Advice | undefined => {
  const { run_id: id, attempts, failures, error } = report
  const resume = typeof id === "string" ? [["--resume", id]] : []
  const look = typeof id === "string" ? ["show", id] : again(["--json"])
  const isFix = report.status !== undefined

  if (error !== undefined) {
    return ["delegate", "runner"].includes(error.kind) ? ["the set-up, not the code", doctor()] : undefined
  }
  if (report.passed === null) {
    return process.argv.includes("--draft-tests")
      ? ["nobody accepted the drafted tests. Read them first", again(...resume, ["--yes"])]
      : ["no test shows that the task is done", again(["--draft-tests"])]
  }
  if (report.holdout?.passed === false) return ["the visible tests miss a case that the holdout has", look]
  if (report.suspect_tests?.length) return [`the drafted test ${report.suspect_tests[0]} may be wrong`, look]
  if (report.status === "flaky") return ["a test depends on chance, time or order", look]
  if (attempts.some((attempt) => attempt.error?.includes("contradict"))) {
    return ["the tests contradict the task, as the model says", look]
  }
  if (report.gens_spent > 0 && report.candidates_tried === 0) return ["no reply held code that could be used", look]
  if (isRefused({ repair: report.repair ?? null })) return ["the model's patches break the rules of a fix", look]
  if (report.note.endsWith("looks unrelated")) {
    return ["a test that was red before has another cause", again(["--target", "ID_OF_A_TEST_TO_MEND"])]
  }
  if (failures.length > 0 && failures.every(({ kind }) => kind === "timeout")) {
    const limit = isFix ? (settings.verifyTimeout ?? COMMAND_SECONDS) : settings.testTimeout
    return ["an endless loop, or too short a limit", again(...resume, ["--test-timeout", String(limit * 4)])]
  }
  const { budget, maxTokens, maxCostUsd, maxSeconds } = settings.search
  const caps = { "--max-tokens": maxTokens, "--max-cost-usd": maxCostUsd, "--max-seconds": maxSeconds }
  const doubled = Object.entries(caps).flatMap(([flag, cap]) => (cap === undefined ? [] : [[flag, String(cap * 2)]]))
  // A fresh ladder ends at its last rung whatever the budget, and a resumed one goes on.
  const onward = resume.length > 0 ? resume : [["--strategy", "adaptive"]]
  const more = again(...onward, ["--budget", String(Math.max(budget * 2, 6))], ...doubled)
  const judged = attempts.filter(({ failing }) => failing.length > 0).map(({ failing }) => failing.length)
  const isStuck = judged.length > 2 && Math.min(...judged) === judged[0]
  if (!isStuck) return ["the budget ran out too soon", more]
  return inUse(choice).every((one) => one.type === "local" && one.model === undefined)
    ? ["the embedded model is too small for this", again(...resume, ["--url", "URL"], ["--model", "NAME"])]
    : ["no attempt did better than the first, so the task may leave something unsaid", look]
}

export const adviceLines = (run: Run): ReadonlyArray<string> => {
  const advice = run.report.passed === true ? undefined : advise(run)
  if (advice === undefined) return []
  const [cause, command] = advice
  return [
    `${paint("bold", "Likeliest cause:")} ${plain(cause)}.`,
    `${paint("bold", "Try:")} ${plain(Check.display(["coder", ...command]))}`
  ]
}
