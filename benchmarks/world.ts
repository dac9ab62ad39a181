/**
 * Whether real projects get the plain command's result for every test in the sandbox: with no config, and after
 * `coder init --yes`, at `namespaces` and at `landlock`. A difference is `named` if `coder verify` names the test,
 * `refused` if it only does not pass, and otherwise `silent`.
 *
 * npm run bench -- benchmarks/world.ts PROJECTS.json [NAME...] --out FILE
 *   --level NAME   only this level (repeatable)
 *   --again        measure again what `--out` already holds
 *   --timeout 900  seconds for any one command
 *
 * PROJECTS.json is a list of { name, language, directory, commands, env?, needs? }. Install each project, and start
 * what it `needs`, first: its tests run with no sandbox too. The config, and its trust, go to a temporary folder.
 */
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import { parseArgs } from "node:util"
import { append, read } from "./history/rows.js"
import { LEVELS, line, Projects, Row, summary } from "./world/rows.js"
import { trial } from "./world/trial.js"

const measure = async (signal: AbortSignal): Promise<void> => {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: {
      out: { type: "string" },
      level: { type: "string", multiple: true, default: [...LEVELS] },
      again: { type: "boolean" },
      timeout: { type: "string", default: "900" }
    }
  })
  const [file, ...names] = positionals
  const { out } = values
  if (file === undefined || out === undefined) throw new Error("Give the projects' file and --out.")
  const seconds = Number(values.timeout)
  if (!(seconds > 0)) throw new Error("--timeout takes a number above 0.")
  const levels = LEVELS.filter((level) => values.level.includes(level))
  if (levels.length < new Set(values.level).size) throw new Error(`--level takes ${LEVELS.join(" or ")}.`)
  const all = Schema.decodeSync(Schema.parseJson(Projects))(Fs.readFileSync(file, "utf8"))
  const unknown = names.find((name) => !all.some((project) => project.name === name))
  if (unknown !== undefined) throw new Error(`${file} has no project ${unknown}.`)

  const earlier = values.again ? [] : read(out, Row)
  const rows: Array<Row> = []
  for (const project of all.filter(({ name }) => names.length === 0 || names.includes(name))) {
    for (const level of levels) {
      const known = earlier.findLast((row) => row.name === project.name && row.level === level)
      const row = known ?? (await trial(project, level, { seconds, signal }))
      if (known === undefined) append(out, row)
      console.error(line(row))
      rows.push(row)
    }
  }
  console.log(levels.map((level) => summary(level, rows)).join("\n"))
}

const interruption = new AbortController()
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interruption.abort(new Error("Stopped.")))

await measure(interruption.signal).catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error)
  process.exitCode = 2
})
