/** A fix on the screen: its diff, and the closing lines. */
import type * as Fix from "@coder/jobs/Fix"
import { type Colour, paint, plain, plural } from "./style.js"
import { searchSummary } from "./summary.js"

const HUNK_COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan" }

/** Exact in a pipe; on a terminal, plain and coloured. */
export const diffText = (diff: string): string => {
  if (!process.stdout.isTTY) return diff
  let inHunk = false
  return plain(diff).replaceAll(/^.+$/gm, (line) => {
    inHunk = line.startsWith("@@") || (inHunk && !line.startsWith("diff "))
    const colour = inHunk ? HUNK_COLOURS[line.charAt(0)] : "bold"
    return colour === undefined ? line : paint(colour, line, process.stdout)
  })
}

export const fixSummary = (report: Fix.Result): ReadonlyArray<string> => {
  const { units, files, red_to_green } = report
  const changed = `${plural(files.length, "file")} changed, ${plural(red_to_green.length, "check")} from red to green.`
  return [
    ...(units.length > 1 ? units.map((unit) => plain(`${unit.patch_id}: ${unit.status}`)) : []),
    ...searchSummary(report),
    ...(report.status === "passed" ? [changed] : [])
  ]
}
