/** Reads one SEARCH/REPLACE block. */
import * as Either from "effect/Either"
import type { Replacement } from "./edit.js"
import { DIVIDER, filled, REPLACE, SEARCH } from "./markers.js"

/** Each is a reading that must be tried. */
const MOST_DIVIDERS = 12

/** Roo Code's header: `:start_line:5`, perhaps `:end_line:7`, and a rule. */
const HINTS = /^:start_line: *(\d+)\s*\n(?::end_line:.*\n)?(?:-{3,}\n)?/
const NUMBER = /^ *\d+ ?[|│] ?/

const unnumbered = (lines: ReadonlyArray<string>): ReadonlyArray<string> =>
  filled(lines).every((line) => NUMBER.test(line)) ? lines.map((line) => line.replace(NUMBER, "")) : lines

const readings = (all: ReadonlyArray<string>): ReadonlyArray<Replacement> => {
  const [header = "", number] = HINTS.exec(all.slice(0, 4).join("\n")) ?? []
  const body = all.slice(header.split("\n").length - 1)
  const line = number === undefined ? undefined : Number(number) - 1
  const dividers = body.flatMap((text, index) => (DIVIDER.test(text) ? [index] : []))
  // Small models repeat the divider before the closing marker.
  const end =
    dividers.length > 1 && body.at(-1) === "=======" && body.at(-2)?.length !== 7 ? body.length - 1 : body.length
  const exact = dividers.filter((index) => index < end && body[index]?.trim() === "=======")
  const usable = exact.length > 0 ? exact : dividers
  return (usable.length > MOST_DIVIDERS ? [] : usable).toReversed().flatMap((index) => {
    const [before, after] = [body.slice(0, index), body.slice(index + 1, end)]
    const bare = { before: unnumbered(before), after: unnumbered(after), line }
    return filled(before).length === 0 || bare.before === before
      ? [{ before, after, line }]
      : [{ before, after, line }, bare]
  })
}

/** The block whose first marker is at `start`. Fails with whether the reply ended inside it. */
export const readSearch = (
  lines: ReadonlyArray<string>,
  start: number
): Either.Either<{ readonly readings: ReadonlyArray<Replacement>; readonly next: number }, "cut" | "malformed"> => {
  let end = start + 1
  while (end < lines.length && !REPLACE.test(lines[end] ?? "") && !SEARCH.test(lines[end] ?? "")) end++
  if (end === lines.length) return Either.left("cut")
  const found = REPLACE.test(lines[end] ?? "") ? readings(lines.slice(start + 1, end)) : []
  return found.length === 0 ? Either.left("malformed") : Either.right({ readings: found, next: end + 1 })
}
