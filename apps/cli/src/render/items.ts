/** Review items on the screen: what a person must look at, and how to accept it. */
import { abridged } from "@coder/host/Text"
import type { ReviewItem } from "@coder/verifier/Verdict"
import * as Arr from "effect/Array"
import { paint, plain } from "./style.js"

const ITEMS_OF_A_KIND = 5
const LINES_OF_A_FORM = 6
const INDENT = "    "

type Stream = NodeJS.WriteStream

const linesOf = (form: string, most: number): ReadonlyArray<string> =>
  form.trim() === "" ? ["(nothing)"] : abridged(plain(form).replaceAll("\t", "  ").trimEnd().split(/\r?\n/), most)

/** Side by side where both fit, and else one above the other, since a cut line could hide the difference. */
const formLines = ({ before = "", after = "" }: ReviewItem, stream: Stream, most: number): ReadonlyArray<string> => {
  if (before === "" && after === "") return []
  const [old, now] = [linesOf(before, most), linesOf(after, most)]
  const widthOf = (lines: ReadonlyArray<string>) => Math.max("before".length, ...lines.map(({ length }) => length))
  const width = widthOf(old)
  if (INDENT.length + width + 3 + widthOf(now) > (stream.columns || 120)) {
    return [
      ...old.map((line) => paint("red", `- ${line}`, stream)),
      ...now.map((line) => paint("green", `+ ${line}`, stream))
    ]
  }
  return [
    paint("dim", `${"before".padEnd(width)} | after`, stream),
    ...Arr.makeBy(Math.max(old.length, now.length), (at) =>
      `${paint("red", (old[at] ?? "").padEnd(width), stream)} | ${paint("green", now[at] ?? "", stream)}`.trimEnd()
    )
  ]
}

/** One item, with at most `most` lines of each of its forms. */
export const itemLines = (item: ReviewItem, stream: Stream, most = LINES_OF_A_FORM): ReadonlyArray<string> => {
  const place = item.line > 0 ? `${item.file}:${item.line}` : item.file
  return [
    `  ${paint("cyan", plain(item.id), stream)} ${plain(place)}`.trimEnd(),
    ...[...plain(item.message).split(/\r?\n/), ...formLines(item, stream, most)].map((line) => INDENT + line)
  ]
}

/** The items, grouped by kind. */
export const reviewLines = (items: ReadonlyArray<ReviewItem>, stream: Stream = process.stderr): ReadonlyArray<string> =>
  Object.entries(Arr.groupBy(items, ({ kind }) => kind)).flatMap(([kind, group]) => [
    paint("bold", `${plain(kind)} (${group.length})`, stream),
    ...group.slice(0, ITEMS_OF_A_KIND).flatMap((item) => itemLines(item, stream)),
    ...(group.length > ITEMS_OF_A_KIND ? [`  and ${group.length - ITEMS_OF_A_KIND} more, which --json lists`] : [])
  ])
