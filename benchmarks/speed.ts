/**
 * What coder costs beside the plain command, as a Markdown table of ratios to its targets. The plain command, `node -e 0`,
 * `git status` and coder take turns, after a run that fills the caches, and each run follows a new one-line edit.
 *
 * npm run build && npm run bench -- benchmarks/speed.ts [PROJECTS.json]
 *   --out FILE      save rows here, and resume from them
 *   --again         measure again what `--out` already holds
 *   --project NAME  only this project, or those that start with `NAME-`, as `small` and `module` do (repeatable)
 *   --work NAME     only this work (repeatable). `all` adds the rows that real projects go without, to save time
 *   --rounds N      runs of every row. By default 3, or 1 where a run takes over 1.5 seconds
 *   --commits 2     how many commits of each real project to walk
 *   --cpu           print CPU time, children included, in place of wall time. It needs Linux's /proc
 *
 * PROJECTS.json lists real projects as { name, language, directory, commands, source, bug: { right, wrong } }. The tests
 * load the file `source`, and turn red when its one line `right` becomes `wrong`. Install each project first. Its tests
 * run with no sandbox too, in a clone that has a copy of its ignored files, so they must not load it by an absolute path.
 * coder's cache starts empty unless CODER_CACHE_DIR is set. The exit code is 1 if a verdict was wrong.
 */
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { parseArgs } from "node:util"
import { append, read } from "./history/rows.js"
import { Projects, Row, WORKS } from "./speed/rows.js"
import { subjects } from "./speed/subjects.js"
import { table } from "./speed/table.js"

const positive = (name: string, text: string): number => {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} takes a whole number above 0.`)
  return Number(text)
}

const isNamed = (name: string, given: string): boolean => name === given || name.startsWith(`${given}-`)

const measure = async (scratch: string, signal: AbortSignal): Promise<void> => {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: {
      out: { type: "string" },
      again: { type: "boolean" },
      project: { type: "string", multiple: true, default: [] },
      work: { type: "string", multiple: true, default: [] },
      rounds: { type: "string" },
      commits: { type: "string", default: "2" },
      cpu: { type: "boolean" }
    }
  })
  const { out, project: names, work: works } = values
  const rounds = values.rounds === undefined ? undefined : positive("rounds", values.rounds)
  const real = positionals.flatMap((file) =>
    Schema.decodeSync(Schema.parseJson(Projects))(Fs.readFileSync(file, "utf8"))
  )
  const all = subjects(real, positive("commits", values.commits))
  if (names.some((given) => !all.some(({ name }) => isNamed(name, given)))) {
    throw new Error(`--project takes ${all.map(({ name }) => name).join(", ")}.`)
  }
  if (works.some((work) => work !== "all" && !Object.hasOwn(WORKS, work))) {
    throw new Error(`--work takes all, ${Object.keys(WORKS).join(", ")}.`)
  }

  process.env["CODER_CACHE_DIR"] ||= Path.join(scratch, "cache")
  process.env["XDG_CONFIG_HOME"] = Path.join(scratch, "config")
  process.env["XDG_STATE_HOME"] = Path.join(scratch, "state")

  const earlier = values.again || out === undefined ? [] : read(out, Row)
  const rows: Array<Row> = []
  for (const subject of all.filter(({ name }) => names.length === 0 || names.some((given) => isNamed(name, given)))) {
    const wanted = [...subject.works, ...(works.length === 0 ? [] : (subject.onRequest ?? []))].filter(
      (work) => works.length === 0 || works.includes("all") || works.includes(work)
    )
    const known = wanted.flatMap(
      (work) => earlier.findLast((row) => row.project === subject.name && row.work === work) ?? []
    )
    const missing = wanted.filter((work) => !known.some((row) => row.work === work))
    rows.push(...known)
    if (missing.length === 0) continue

    const start = performance.now()
    const cwd = Fs.mkdtempSync(Path.join(scratch, `${subject.name.replace(/\W/g, "-")}-`))
    try {
      for (const measured of await subject.measure(missing, { cwd, rounds, signal })) {
        const row = { project: subject.name, tenth: subject.tenth, ...measured }
        if (out !== undefined) append(out, row)
        rows.push(row)
      }
      console.error(`${subject.name}: ${((performance.now() - start) / 1000).toFixed(0)} s`)
    } catch (error) {
      signal.throwIfAborted()
      console.error(`${subject.name} could not be measured: ${error instanceof Error ? error.message : String(error)}`)
      process.exitCode = 2
    }
  }
  console.log(table(rows, values.cpu ? "cpu" : "wall"))
  if (rows.some(({ wrong }) => wrong !== undefined)) process.exitCode ??= 1
}

const interruption = new AbortController()
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interruption.abort(new Error("Stopped.")))

const scratch = Fs.realpathSync(Fs.mkdtempSync(Path.join(Os.tmpdir(), "coder-speed-")))
await measure(scratch, interruption.signal).catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error)
  process.exitCode = 2
})
Fs.rmSync(scratch, { recursive: true, force: true })
