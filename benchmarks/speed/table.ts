/** The rows as Markdown. */
import { type Cost, type Row, type Sample, type Work, WORKS } from "./rows.js"

type Clock = keyof Cost

const HEAD = ["Project", "Work", "Runs", "Plain", "coder", "Over plain", "Target", "Over target"]
const SCALING_HEAD = ["Project", "Work", "At a tenth", "At this size", "Growth", "Over target"]
const MOST_GROWTH = 10

const time = (ms: number): string => (ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(1)} s`)

const judged = (ratio: number): string => (ratio > 1 ? `**${ratio.toFixed(2)}, missed**` : ratio.toFixed(2))

const markdown = (head: ReadonlyArray<string>, lines: ReadonlyArray<ReadonlyArray<string>>): ReadonlyArray<string> =>
  lines.length === 0
    ? []
    : [[head, head.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n")]

/** The sample whose ratio to the plain command is the median. */
const typical = ({ samples }: Row, clock: Clock): Sample | undefined =>
  samples.toSorted((a, b) => a.coder[clock] / a.plain[clock] - b.coder[clock] / b.plain[clock])[samples.length >> 1]

const line = (row: Row, clock: Clock): ReadonlyArray<string> => {
  const { title, target } = WORKS[row.work]
  const sample = typical(row, clock)
  const known = [row.project, row.wrong === undefined ? title : `${title}: **wrong**`, String(row.runs)]
  if (sample === undefined) return [...known, "", "", "", "", ""]
  const [coder, plain] = [sample.coder[clock], sample.plain[clock]]
  const most = target?.({ plain, start: sample.start[clock], status: sample.status[clock] })
  const verdict = most === undefined ? ["", ""] : [time(most), judged(coder / most)]
  return [...known, time(plain), time(coder), (coder / plain).toFixed(2), ...verdict]
}

const pooled = (rows: ReadonlyArray<Row>, work: Work): ReadonlyArray<Row> => {
  const walks = rows.filter((row) => row.work === work)
  const samples = walks.flatMap((row) => row.samples)
  return walks.length < 2 ? [] : [{ project: "All real projects", work, runs: samples.length, samples }]
}

const growth = (row: Row, rows: ReadonlyArray<Row>, clock: Clock): ReadonlyArray<ReadonlyArray<string>> => {
  const tenth = rows.find(({ project, work }) => project === row.tenth && work === row.work)
  const [small, large] = [tenth && typical(tenth, clock)?.coder[clock], typical(row, clock)?.coder[clock]]
  if (small === undefined || large === undefined) return []
  const times = large / small
  return [[row.project, WORKS[row.work].title, time(small), time(large), times.toFixed(1), judged(times / MOST_GROWTH)]]
}

export const table = (rows: ReadonlyArray<Row>, clock: Clock): string =>
  [
    ...markdown(
      HEAD,
      [...rows, ...pooled(rows, "commits"), ...pooled(rows, "commits-fresh")].map((row) => line(row, clock))
    ),
    ...markdown(
      SCALING_HEAD,
      rows.flatMap((row) => growth(row, rows, clock))
    ),
    ...rows.flatMap(({ project, work, wrong }) => (wrong === undefined ? [] : [`${project}, ${work}: ${wrong}`]))
  ].join("\n\n")
