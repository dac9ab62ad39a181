/** What a run that did not pass ends with: its likeliest cause, and one command to try. */
import { listed } from "@coder/host/Text"
import { COMMAND_SECONDS } from "@coder/jobs/Constants"
import type * as Fix from "@coder/jobs/Fix"
import { isRefused, type SearchReport } from "@coder/jobs/Reports"
import { acceptLines } from "../acceptance.js"
import { type Choice, inUse, isDefaultModel } from "../config/choice.js"
import type { Settings } from "../config/settings.js"
import { again, shown } from "./commandLine.js"
import { paint, plain } from "./style.js"

/** What `solve` and `fix` both report, and the fields of either that tell more. */
interface Report extends SearchReport {
  readonly run_id?: string | null | undefined
  readonly suspect_tests?: ReadonlyArray<string> | undefined
  readonly holdout?: { readonly passed: boolean | null } | null
  readonly status?: string
  readonly repair?: { readonly kind: string } | null
  readonly needs?: Fix.Result["needs"]
}

export interface Run {
  readonly report: Report
  /** What was asked for, by flag or by the run that this one goes on from. */
  readonly job: Pick<Fix.Input, "draftTests" | "acceptDrafts" | "plan" | "refactor" | "allow" | "allowTests">
  readonly settings: Settings
  readonly choice: Choice
}

type Advice = readonly [cause: string, command: ReadonlyArray<string>]

/** `doctor` with the flags that chose the delegate. */
const doctor = (): ReadonlyArray<string> => {
  const chooses = /^--(config|url|model|delegate|fusion-delegate|api-key-env|python)(=|$)/
  const isValue = (at: number) => chooses.exec(process.argv[at - 1] ?? "")?.[2] === ""
  return ["doctor", ...process.argv.filter((word, at) => chooses.test(word) || isValue(at))]
}

const scaled = (limits: Readonly<Record<string, number | undefined>>, times: number) =>
  Object.entries(limits).flatMap(([flag, limit]) => (limit === undefined ? [] : [[flag, String(limit * times)]]))

/** Allows what the attempts asked for. Those that were paid for are judged again, and the rest need room in the budget. */
const allowing = ({ report, job, settings }: Run, resume: ReadonlyArray<ReadonlyArray<string>>): Advice | undefined => {
  const { allow = [], allow_tests: tests = [] } = report.needs ?? {}
  // Outside a plan, the bounds are the user's own.
  const paths = job.plan === undefined ? [] : allow
  if (paths.length + tests.length === 0) return undefined
  const each = (flag: string, old: ReadonlyArray<string> = [], more: ReadonlyArray<string>) =>
    more.length === 0 ? [] : [...old, ...more].map((value) => [flag, value])
  const budget = resume.length === 0 ? [] : [["--budget", String(report.gens_spent + settings.search.budget)]]
  const causes = [
    paths.length > 0 && `the unit needs ${listed(paths, 4)}, which is outside its bounds`,
    tests.length > 0 && `only the old expectations of tests in ${listed(tests, 3)} stand against a patch`
  ]
  return [
    causes.filter(Boolean).join(", and ") +
      (tests.length > 0 && process.argv.includes("--yes") ? ". Leave out --yes to see how they change first" : ""),
    again(...resume, ...each("--allow", job.allow, paths), ...each("--allow-tests", job.allowTests, tests), ...budget)
  ]
}

const advise = (run: Run): Advice | undefined => {
  const { report, job, settings, choice } = run
  const { run_id: id, attempts, failures, error } = report
  const resume = typeof id === "string" ? [["--resume", id]] : []
  const look = typeof id === "string" ? ["show", id] : again(["--json"])
  const isFix = report.status !== undefined

  if (error !== undefined) {
    const after = typeof id === "string" && report.candidates_tried > 0 ? `. Mend it, and add --resume ${id}` : ""
    return ["delegate", "runner"].includes(error.kind) ? [`the set-up, not the code${after}`, doctor()] : undefined
  }
  if (report.passed === null) {
    if (report.unverified === "drafts-not-accepted") {
      const care = resume.length > 0 ? "Read them first" : "With no record, --yes accepts a new draft unseen"
      return [`nobody accepted the drafted tests. ${care}`, again(...resume, ["--yes"])]
    }
    if (isFix && report.unverified === "no-tests" && report.gens_spent === 0)
      return ["the checks run no test. Add or enable one, or give a task with --draft-tests", look]
    const cause = "no test shows that the task is done"
    if (job.draftTests === true || job.refactor === true) return [cause, look]
    // Other tests make it another run, and this line may not hold the task.
    if (process.argv.some((word) => /^--resume(=|$)/.test(word)))
      return [`${cause}. Start afresh with --draft-tests`, look]
    return [
      isFix ? `${cause}. For a change that keeps behaviour, --refactor accepts that` : cause,
      again(["--draft-tests"])
    ]
  }
  const needed = allowing(run, resume)
  if (needed !== undefined) return needed
  if (report.holdout?.passed === false) return ["the visible tests miss a case that the holdout has", look]
  if (report.suspect_tests?.length) return [`the drafted test ${report.suspect_tests[0]} may be wrong`, look]
  if (report.status === "flaky") return ["a test depends on chance, time or order", look]
  if (report.stopped === "contradiction") {
    const cure = isFix && job.allowTests === undefined ? ". If they should change with it, add --allow-tests GLOB" : ""
    return [`the tests contradict the task, as the model says${cure}`, look]
  }
  if (job.plan !== undefined && report.repair?.kind === "too-large")
    return ["the patches are over a limit on size. Split the unit, or raise the limit, and resume", look]
  if (report.gens_spent > 0 && report.candidates_tried === 0) return ["no reply held code that could be used", look]
  if (isRefused({ repair: report.repair ?? null })) return ["the model's patches break the rules of a fix", look]
  if (report.stopped === "unmendable") {
    return ["a test that was red before has another cause", again(...resume, ["--target", "ID_OF_A_TEST_TO_MEND"])]
  }
  if (failures.length > 0 && failures.every(({ kind }) => kind === "timeout")) {
    const limit = isFix ? (settings.verifyTimeout ?? COMMAND_SECONDS) : settings.testTimeout
    const limits = scaled({ "--test-timeout": limit, "--per-test-timeout": settings.perTestTimeout }, 4)
    return ["an endless loop, or too short a limit", again(...resume, ...limits)]
  }
  const { budget, maxTokens, maxCostUsd, maxSeconds } = settings.search
  const caps = { "--max-tokens": maxTokens, "--max-cost-usd": maxCostUsd, "--max-seconds": maxSeconds }
  // A fresh ladder whose shape is set ends at its last rung whatever the budget, and a resumed one goes on.
  const onward = resume.length > 0 ? resume : [["--strategy", "adaptive"]]
  const more = [["--budget", String(Math.max(budget * 2, 6))], ...scaled(caps, 2)]
  // Once a draft is usable, those before it say nothing of the code.
  const judged = attempts
    .slice(attempts.findLastIndex(({ rung, status }) => rung === "draft" && status === "passed") + 1)
    .flatMap(({ failing }) => failing.length || [])
  const isStuck = judged.length > 2 && Math.min(...judged) === judged[0]
  if (!isStuck) return ["the budget ran out too soon", again(...onward, ...more)]
  return inUse(choice).every(isDefaultModel)
    ? [
        "the embedded model is too small for this",
        again(...resume, ...(resume.length > 0 ? more : []), ["--url", "URL"], ["--model", "NAME"])
      ]
    : ["no attempt did better than the first, so the task may leave something unsaid", look]
}

export const adviceLines = (run: Run): ReadonlyArray<string> => {
  const { run_id: id, review = [], error } = run.report
  if (review.length > 0 && error === undefined) {
    return typeof id === "string"
      ? acceptLines(run.report, [["--resume", id]])
      : [...acceptLines(run.report), "With no record to resume, that asks the model afresh."]
  }
  const advice = run.report.passed === true ? undefined : advise(run)
  if (advice === undefined) return []
  const [cause, command] = advice
  const piped = command.some((word) => /^(--[\w-]+=)?-$/.test(word)) ? " Pipe the same input in again." : ""
  return [`${paint("bold", "Likeliest cause:")} ${plain(cause)}.${piped}`, `${paint("bold", "Try:")} ${shown(command)}`]
}
