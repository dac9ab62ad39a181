/** What the hook says of a result, and whether it sends the agent back. */
import * as Verify from "@coder/jobs/Verify"
import { describe } from "@coder/syntax/Concerns"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { reviewLines } from "../render/items.js"
import { plain, plural } from "../render/style.js"
import type { Answer, Event } from "./event.js"
import type { Progress, Stored } from "./memory.js"

const SHOWN_CONCERNS = 5

const HOW_TO_ACCEPT = "run `coder verify --hook` in a terminal in this project"

/** Concerns do not block, so the user is the one to hear of them. */
const consent = ({ concerns = [] }: Verify.Result): Answer => {
  if (concerns.length === 0) return {}
  const lines = concerns.slice(0, SHOWN_CONCERNS).map((concern) => plain(describe(concern)))
  return { toUser: [`coder verify: the checks pass, with ${plural(concerns.length, "concern")}.`, ...lines].join("\n") }
}

const items = ({ review = [] }: Verify.Result): ReadonlyArray<string> => reviewLines(review, process.stdout)

const checksPass = ({ commands }: Verify.Result): boolean => commands.every(({ passed }) => passed)

const putBack = ({ base }: Verify.Result): string =>
  `Put back what nobody asked for${base === undefined ? "" : ` (\`git diff ${base.slice(0, 12)}\` shows the change)`}, ` +
  "and fix the code. New tests are welcome. If the task really needs this, keep it and tell the user what and why. " +
  `Only they can accept it: they ${HOW_TO_ACCEPT}.`

const forReview = (report: Verify.Result): string =>
  [
    `The checks pass, but the change needs review. ${putBack(report)}`,
    "",
    Verify.headline(report),
    ...items(report)
  ].join("\n")

const forFailure = (report: Verify.Result, round: number, rounds: number): string => {
  const [problem, cure] = checksPass(report)
    ? ["The checks pass, but the change does not hold against its base", putBack(report)]
    : ["The project's checks fail", "Fix the cause; do not weaken the tests or the checks."]
  const last = round === rounds ? "If you cannot mend it now, tell the user that the work is not verified. " : ""
  const failing = report.output.slice(report.output.lastIndexOf("\nVERIFY_RESULT: PASS") + 1)
  return [
    `${problem}, so the work is not done (round ${round} of ${rounds}). ${last}${cure}\n`,
    failing.replace(/^VERIFY_RESULT: PASS.*\n\n/, ""),
    ...items(report)
  ].join("\n")
}

const forUser = (report: Verify.Result, blocks: number): string => {
  const red = plain((checksPass(report) ? report.failing[0] : report.commands.at(-1)?.command) ?? "")
  const problem = checksPass(report)
    ? `the change still does not hold against the base (${red})`
    : `\`${red}\` still fails`
  const first =
    report.passed === null
      ? `the checks pass, but the change needs your review. ${Verify.headline(report)}.`
      : `${problem} after ${plural(Math.max(1, blocks), "round")}. The work is NOT verified.`
  const accept = (report.review ?? []).length === 0 ? [] : [`To accept it, ${HOW_TO_ACCEPT}.`]
  return [`coder verify: ${first}`, ...items(report), ...accept].join("\n")
}

const NEW_TURN = { blocks: 0, hasReviewed: false }

/** A failure blocks up to `rounds` times for each prompt. An item blocks once, and then waits for the user. */
export const answer = (
  event: Event,
  report: Verify.Result,
  { rounds, before, store }: { readonly rounds: number; readonly before: Progress; readonly store: Stored<Progress> }
): Effect.Effect<Answer> =>
  Effect.gen(function* () {
    const waiting = report.review ?? []
    const ids = waiting.map(({ id }) => id)
    const turn = (event.wasSentBack === false ? undefined : before.turns[event.agent]) ?? NEW_TURN
    const blocks = event.blocks ?? turn.blocks
    const keep = (next: typeof turn, told = before.told) =>
      store.write({ ...before, waiting, told, turns: { ...before.turns, [event.agent]: next } })
    // With nowhere to count, the event's own flag still bounds it to one round.
    const isBounded = (isKept: boolean) => isKept || event.wasSentBack === false

    if (report.passed === true) return yield* Effect.as(keep(NEW_TURN, []), consent(report))
    if (report.passed === null && !turn.hasReviewed && ids.some((id) => !before.told.includes(id))) {
      const isKept = yield* keep({ ...turn, hasReviewed: true }, Arr.union(before.told, ids))
      if (isBounded(isKept)) return { toAgent: forReview(report) }
    }
    if (report.passed === false && blocks < rounds) {
      const isKept = yield* keep({ ...turn, blocks: blocks + 1 })
      if (isBounded(isKept)) return { toAgent: forFailure(report, blocks + 1, rounds) }
    }
    // An agent that does not say when the user spoke starts afresh after each stop that was let through.
    yield* keep(
      event.wasSentBack === undefined ? NEW_TURN : turn,
      report.passed === null ? Arr.union(before.told, ids) : before.told
    )
    return { toUser: forUser(report, blocks) }
  })
