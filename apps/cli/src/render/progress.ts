/** The view of a search and of a download: live on a terminal, one line a step in a pipe. */
import type { Activity } from "@coder/delegates/Local"
import type { Attempt } from "@coder/ladder/Attempt"
import * as Progress from "@coder/ladder/Progress"
import * as Effect from "effect/Effect"
import { gist } from "./gist.js"
import { Screen, type Service } from "./screen.js"
import { Spent } from "./spent.js"
import { bar, type Colour, headline, paint } from "./style.js"

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

const COLOURS: Record<string, Colour> = {
  passed: "green",
  failed: "red",
  error: "red",
  unverified: "yellow",
  "needs-review": "yellow"
}

const label = ({ id, rung, parent, delegate }: Attempt<unknown>): string =>
  `#${id} ${rung}${parent === null ? "" : ` of #${parent}`} (${headline(delegate)})`

const outcome = ({ rung, status, verdict, error }: Attempt<unknown>): string => {
  if (rung === "draft" && status === "passed") return "usable"
  if (error !== undefined) return `${status}: ${headline(error.message)}`
  if (verdict === undefined) return status
  const refusal = verdict.failures.find(({ refused }) => refused === true)
  if (refusal !== undefined) return `refused: ${headline(refusal.message)}`
  const { before = 0, after = 0 } = verdict.findings ?? {}
  const finding = verdict.failures.find(({ kind }) => kind === "finding")
  if (finding !== undefined) return `${status}, findings: ${after} (${before} before); ${gist(finding)}`
  const total = verdict.tests.passed + verdict.tests.failed
  const count = total === 0 ? "" : `, ${verdict.tests.passed}/${total} tests passed`
  const [first] = verdict.failures
  return `${status}${count}${first === undefined ? "" : `; ${gist(first)}`}`
}

/** One finished attempt, without colour. */
export const attemptLine = (attempt: Attempt<unknown>): string => `${label(attempt)}: ${outcome(attempt)}`

const budgetLine = (spent: number, { generations, tokens, costUsd }: Progress.Event["remaining"]): string =>
  [
    `${bar(spent / (spent + generations), 12)} ${spent}/${spent + generations} generations`,
    ...(tokens < Infinity ? [`${tokens} tokens left`] : []),
    ...(costUsd < Infinity ? [`$${costUsd.toFixed(4)} left`] : [])
  ].join(" · ")

/** Shows on stderr the progress of the searches inside `effect`. */
export const showingProgress = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.gen(function* () {
    const screen = yield* Screen
    const spent = yield* Spent
    const running = new Map<number, { readonly event: Progress.Event; readonly since: number }>()
    const render = (remaining: Progress.Event["remaining"]) => () => [
      ...[...running.values()].map(({ event, since }) => {
        const spinner = paint("cyan", SPINNER.charAt((Date.now() / 120) % SPINNER.length))
        return `${spinner} ${label(event.attempt)}: ${event.kind} ${((Date.now() - since) / 1000).toFixed(0)} s`
      }),
      paint("dim", budgetLine(spent.generations, remaining))
    ]
    const report = (event: Progress.Event) => {
      const { attempt, kind } = event
      if (kind === "generating") spent.generations++
      if (kind === "verifying") spent.candidates++
      if (kind === "finished") running.delete(attempt.id)
      else running.set(attempt.id, { event, since: Date.now() })
      screen.show("search", render(event.remaining))
      if (kind === "finished") screen.say(paint(COLOURS[attempt.status] ?? "dim", attemptLine(attempt)))
    }
    return yield* effect.pipe(
      Effect.provide(Progress.layer((event) => Effect.sync(() => report(event)))),
      Effect.ensuring(Effect.sync(() => screen.show("search", undefined)))
    )
  })

interface Transfer {
  readonly label: string
  readonly done: number
  readonly total: number
}

/** A progress bar for the embedded model's set-up. In a pipe it prints a line at each quarter. */
export const transferView = (screen: Service): ((transfer: Transfer) => void) => {
  let printed = ""
  return ({ label, done, total }) => {
    const fraction = total > 0 ? done / total : 0
    const quarter = Math.floor(fraction * 4)
    const figures = `${(done / 1e6).toFixed(0)} of ${(total / 1e6).toFixed(0)} MB`
    screen.show("transfer", fraction >= 1 ? undefined : () => [`${bar(fraction)} ${headline(label)}, ${figures}`])
    if (screen.live || total < 1e7 || printed === `${label} ${quarter}`) return
    printed = `${label} ${quarter}`
    screen.say(`${headline(label)}: ${figures}`)
  }
}

/** The longest silence in a pipe while the embedded model works. */
const QUIET_MS = 10_000

/** What the embedded model is doing: live on a terminal, and now and then in a pipe. */
export const activityView = (screen: Service): ((activity: Activity) => void) => {
  let heard = Date.now()
  let wasIdle = true
  return ({ stage, done = 0, total = 0 }) => {
    const line = {
      loading: "Loading the model.",
      reading: `The model is reading: ${done} of ${total} tokens.`,
      writing: `The model is writing token ${Math.max(1, done)}.`,
      idle: undefined
    }[stage]
    screen.show("activity", line === undefined ? undefined : () => [paint("dim", line)])
    if (wasIdle) heard = Date.now()
    wasIdle = line === undefined
    if (screen.live || line === undefined || (stage !== "loading" && Date.now() - heard < QUIET_MS)) return
    heard = Date.now()
    screen.say(line)
  }
}
