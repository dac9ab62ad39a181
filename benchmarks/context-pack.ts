/**
 * How often a context pack shows the lines that a real fix changed, with three on each side, and how long the prompt is.
 *
 *   npm run bench -- benchmarks/context-pack.ts SWE-BENCH.json CLONES [ENVIRONMENTS]
 *
 * CLONES holds clones named as on GitHub (`sympy`, `echo`, `SWE-gen-Go`); tasks of other projects are skipped.
 * ENVIRONMENTS holds a virtual environment with pytest for some of SWE-bench's projects, under the same names. With it,
 * their rows' red tests are run too.
 */
import * as ContextPack from "@coder/patch-units/ContextPack"
import * as Planner from "@coder/patch-units/Planner"
import * as Workspace from "@coder/verifier/Workspace"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { groupBy } from "effect/Array"
import * as Effect from "effect/Effect"
import { sumAll } from "effect/Number"
import { checkOut, type Instance, instances, stored, type Task } from "./context-pack/data.js"
import { type Hunk, hunksOf, shows } from "./context-pack/hunks.js"
import { firstPromptTokens } from "./context-pack/prompt.js"
import { type Red, red } from "./context-pack/red.js"
import * as SweGen from "./context-pack/swe-gen.js"
import { fill, isSearched, rankWindows } from "./context-pack/windows.js"
import { median } from "./median.js"

/** The red tests are run for at most about this many rows of a project, evenly spaced. */
const RED_ROWS = 26
const BASELINE_BYTES = 80_000

interface Score {
  readonly method: string
  readonly task: Task
  /** For each place of the fix. */
  readonly shown: ReadonlyArray<boolean>
  readonly tokens?: number
}

const score = (task: Task, found?: Red & { readonly tests: string }) =>
  Effect.gen(function* () {
    const { problem_statement: text, language } = task
    const { failures = [], executed, tests } = found ?? {}
    const snapshot = stored(task, tests)
    const hunks = hunksOf(task.patch)
    const given = `${language}, ${found ? "red tests" : "issue alone"}`
    const unit = Planner.single({ task: text, commands: [["pytest", "-q"]] })
    const ways = { coder: { executed }, ...(found && { "no trace": {} }) }
    const scores: Array<Score> = []
    for (const [way, options] of Object.entries(ways)) {
      const pack = yield* ContextPack.build({ snapshot, task: text, failures, ...options })
      const tokens = yield* firstPromptTokens(snapshot, { ...pack, unit, failures })
      scores.push({ method: `${given}: ${way}`, task, shown: hunks.map((hunk) => shows(pack, hunk)), tokens })
    }
    if (language === "Python") {
      const searched = yield* snapshot.read((yield* snapshot.files).map(({ path }) => path).filter(isSearched))
      const query = [text, ...failures.map(({ message }) => message)].join("\n")
      const kept = fill(rankWindows(searched, query), BASELINE_BYTES)
      const has = ({ path, lines }: Hunk) =>
        lines.every((line) => kept.some((each) => each.path === path && each.first <= line && line <= each.last))
      scores.push({ method: `${given}: BM25`, task, shown: hunks.map(has) })
    }
    console.error(task.instance_id, given, ...scores.map(({ shown }) => shown.map(Number).join("")))
    return scores
  })

const summary = (scores: ReadonlyArray<Score>) => {
  const places = scores.flatMap(({ shown }) => shown)
  const tokens = scores.flatMap((one) => one.tokens ?? [])
  const shares = scores.map(({ shown }) => shown.filter(Boolean).length / shown.length)
  return {
    "all shown": `${shares.filter((share) => share === 1).length}/${scores.length}`,
    places: `${places.filter(Boolean).length}/${places.length}`,
    "mean share": `${Math.round((100 * sumAll(shares)) / scores.length)}%`,
    ...(tokens.length > 0 && {
      "median tokens": median(tokens),
      "mean tokens": Math.round(sumAll(tokens) / tokens.length)
    })
  }
}

const report = (title: string, scores: ReadonlyArray<Score>): void => {
  console.log(title)
  const groups = Object.entries(groupBy(scores, ({ method }) => method))
  console.table(Object.fromEntries(groups.map(([method, group]) => [method, summary(group)])))
}

/** On a real snapshot. The time that git takes to hand over the files is in the wall time only. */
const time = (instance: Instance) =>
  Effect.gen(function* () {
    const base = yield* Workspace.snapshot(checkOut(instance))
    for (const [name, snapshot] of [
      ["first", base],
      ["next, after a patch", yield* base.patched(instance.patch)]
    ] as const) {
      const [before, started] = [process.cpuUsage(), performance.now()]
      yield* ContextPack.build({ snapshot, task: instance.problem_statement })
      const { user, system } = process.cpuUsage(before)
      const wall = performance.now() - started
      console.log(
        `${instance.instance_id}, ${name} pack: ${((user + system) / 1e6).toFixed(2)} s of CPU, ${(wall / 1000).toFixed(2)} s in all`
      )
    }
  }).pipe(Effect.scoped)

const main = (file: string, clones: string, environments: string | undefined) =>
  Effect.gen(function* () {
    const projects = Object.values(groupBy(instances(file, clones), ({ project }) => project))
    const newest = projects.toSorted((a, b) => b.length - a.length)[0]?.at(-1)
    if (newest !== undefined) yield* time(newest)
    const scores: Array<Score> = []
    for (const rows of projects) {
      for (const [index, instance] of rows.entries()) {
        scores.push(...(yield* score(instance)))
        if (environments === undefined || index % Math.ceil(rows.length / RED_ROWS) !== 0) continue
        const found = yield* red(instance, environments)
        if (found !== undefined) scores.push(...(yield* score(instance, { ...found, tests: instance.test_patch })))
      }
    }
    for (const task of SweGen.tasks(clones)) scores.push(...(yield* score(task)))
    if (scores.length === 0) return console.error(`${clones} holds no clone of a project with tasks.`)
    report("All", scores)
    report(
      "Held out",
      scores.filter(({ task }) => task.isHeldOut)
    )
  })

const [file, clones, environments] = process.argv.slice(2)
if (file === undefined || clones === undefined) throw new Error("Give the data's JSON file and a folder of clones.")
await Effect.runPromise(main(file, clones, environments).pipe(Effect.provide(NodeContext.layer)))
