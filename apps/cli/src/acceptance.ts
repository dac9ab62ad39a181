/** How the user accepts review items: one by one on a terminal, or else with `--accept`. */
import { Asker } from "@coder/verifier/Doubts"
import type { ReviewItem } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { again, shown } from "./render/commandLine.js"
import { itemLines } from "./render/items.js"
import { Screen } from "./render/screen.js"
import { paint, plain } from "./render/style.js"
import { confirm, terminal } from "./terminal.js"

type Items = ReadonlyArray<ReviewItem>

/** Shows each item in full and asks about it, until one is refused. Gives the ids accepted: none without a terminal. */
export const askAbout = (items: Items, taskFile?: string): Effect.Effect<ReadonlyArray<string>> =>
  Effect.gen(function* () {
    const user = items.length === 0 ? Option.none() : terminal(taskFile)
    if (Option.isNone(user)) return []
    const screen = yield* Screen
    screen.show("search", undefined)
    const accepted = yield* Effect.takeWhile(items, (item, at) => {
      const title = paint("bold", `Needs review, ${at + 1} of ${items.length}: ${plain(item.kind)}`)
      screen.say(["", title, ...itemLines(item, process.stderr, Infinity)].join("\n"))
      return confirm(user.value, "Accept this?")
    })
    return accepted.map(({ id }) => id)
  })

/** On a terminal, has the job inside ask about the items of its result before it ends. */
export const askingInside =
  (taskFile: string | undefined) =>
  <A, E, R>(job: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.provideService(job, Asker, (items) => askAbout(items, taskFile))

/**
 * Runs a job that costs nothing to repeat. If it needs review, asks about each item, and runs it again with those that
 * were accepted.
 */
export const asking = <A extends { readonly passed: boolean | null; readonly review?: Items | undefined }, E, R>(
  accept: ReadonlyArray<string> | undefined,
  run: (accept: ReadonlyArray<string>) => Effect.Effect<A, E, R>
): Effect.Effect<A, E, R> =>
  Effect.gen(function* () {
    const report = yield* run(accept ?? [])
    const more = report.passed === null ? yield* askAbout(report.review ?? []) : []
    return more.length === 0 ? report : yield* run([...(accept ?? []), ...more])
  })

/** The exact command that accepts `items`, if there are any. It repeats what was `accepted`, unless that was typed. */
export const acceptLines = (
  { review = [], accepted = [] }: { readonly review?: Items | undefined; readonly accepted?: Items | undefined },
  flags: ReadonlyArray<ReadonlyArray<string>> = []
): ReadonlyArray<string> => {
  const ids = [...accepted, ...review].map(({ id }) => id).filter((id) => !process.argv.includes(id))
  return review.length === 0 || ids.length === 0
    ? []
    : [`If that is what you want, accept it: ${shown(again(...flags, ["--accept", ...ids]))}`]
}
