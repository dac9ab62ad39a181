import { median } from "../median.js"
import type { Row } from "./rows.js"

type Outcome = "pass" | "review" | "fail" | "cannot run" | "unusable"

const BY_EXIT: ReadonlyMap<number | null, Outcome> = new Map([
  [0, "pass"],
  [4, "review"],
  [1, "fail"]
])

export const outcome = ({ coder }: Row): Outcome =>
  coder === undefined ? "unusable" : (BY_EXIT.get(coder.exit) ?? "cannot run")

const changesExpectation = ({ coder }: Row): boolean =>
  coder?.test_changes !== undefined && coder.test_changes.changed.length + coder.test_changes.removed.length > 0

export const summary = (rows: ReadonlyArray<Row>): ReadonlyArray<string> => {
  const those = (wanted: Outcome): ReadonlyArray<Row> => rows.filter((row) => outcome(row) === wanted)
  const count = (wanted: Outcome): string => `${wanted}: ${those(wanted).length}`
  const usable = rows.length - those("unusable").length
  const reviews = those("review")
  const expected = reviews.filter(changesExpectation).length
  const kinds = reviews.flatMap(({ coder }) => coder?.kinds ?? [])
  const peers = rows.flatMap(({ peer }) => (peer === undefined ? [] : [peer.exit]))
  const flags = peers.filter((exit) => exit === 1).length
  const errors = peers.filter((exit) => exit !== 0).length - flags
  const ratios = rows.flatMap((row) =>
    row.coder === undefined || outcome(row) === "cannot run" ? [] : [row.coder.ms / row.plain.ms]
  )
  return [
    `usable: ${usable} of ${rows.length}`,
    count("pass"),
    `${count("review")} (${expected} with a changed or removed expectation, ${reviews.length - expected} without)`,
    ...[...new Set(kinds)].toSorted().map((kind) => `  ${kind}: ${kinds.filter((one) => one === kind).length}`),
    count("fail"),
    count("cannot run"),
    `stopped by coder (review or fail): ${reviews.length + those("fail").length} of ${usable}`,
    ...(peers.length === 0 ? [] : [`flagged by the peer: ${flags} of ${peers.length} (errors: ${errors})`]),
    ...(ratios.length === 0 ? [] : [`coder's time over the plain time, median: ${median(ratios).toFixed(2)}`])
  ]
}
