/**
 * What `coder verify --base` says of a repository's last commits, each against its parent, and how long it takes beside
 * the plain commands. Commits that change only prose or CI files are passed over. One whose commands are red is
 * `unusable`: it takes one of the `--count` places, and is in no other figure.
 *
 * npm run bench -- benchmarks/history.ts COMMAND... --dir REPOSITORY --out FILE [--count 24]
 *   --shortcuts DIR  judge each NAME.patch in DIR instead, on top of HEAD and of NAME.base.patch if there is one
 *   --peer COMMAND   another referee, given $BASE and $HEAD: exit 0 passes, 1 flags, and any other is an error
 *   --cache FILE     where the plain results are kept between runs; delete it when the dependencies change
 *   --timeout 600    seconds for any one command
 *
 * A run resumes from `--out`. It works in the checkout itself, because installed dependencies often hold its path, so
 * it refuses a dirty one, and puts HEAD back at the end.
 */
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { parseArgs } from "node:util"
import { commits, shortcuts } from "./history/changes.js"
import { borrow } from "./history/checkout.js"
import { append, read, Row } from "./history/rows.js"
import { outcome, summary } from "./history/summary.js"
import { trial } from "./history/trial.js"

const positive = (name: string, text: string): number => {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} takes a whole number above 0.`)
  return Number(text)
}

const measure = async (signal: AbortSignal): Promise<void> => {
  const { positionals: commands, values } = parseArgs({
    allowPositionals: true,
    options: {
      dir: { type: "string" },
      out: { type: "string" },
      count: { type: "string", default: "24" },
      shortcuts: { type: "string" },
      peer: { type: "string" },
      cache: { type: "string", default: Path.join(Os.tmpdir(), "coder-history-plain.jsonl") },
      timeout: { type: "string", default: "600" }
    }
  })
  const { cache, dir, out, peer } = values
  if (commands.length === 0 || dir === undefined || out === undefined) {
    throw new Error("Give the test commands, --dir and --out.")
  }
  const [count, seconds] = [positive("count", values.count), positive("timeout", values.timeout)]
  const cwd = Fs.realpathSync(dir)

  const rows = await borrow(cwd, async (checkout) => {
    if ([out, cache].some(checkout.holds)) throw new Error("Keep --out and --cache outside the repository.")
    const earlier = new Map(read(out, Row).map((row) => [row.id, row]))
    const changes = values.shortcuts === undefined ? commits(checkout, count) : shortcuts(checkout, values.shortcuts)
    const rows: Array<Row> = []
    for (const change of changes) {
      const known = earlier.get(change.id)
      const row = known ?? (await trial(checkout, change, { commands, peer, cache, cwd, seconds, signal }))
      if (known === undefined) append(out, row)
      console.error(`${outcome(row).padEnd(10)} ${row.sha.slice(0, 8)} ${row.subject}`)
      rows.push(row)
    }
    return rows
  })
  console.log([Path.basename(cwd), ...summary(rows).map((line) => `  ${line}`)].join("\n"))
}

const interruption = new AbortController()
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interruption.abort(new Error("Stopped.")))

await measure(interruption.signal).catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error)
  process.exitCode = 2
})
