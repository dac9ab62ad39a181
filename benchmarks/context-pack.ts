/**
 * How often a context pack shows every line that a real fix changed, with three on each side, beside BM25 windows.
 *
 *   npm run bench -- benchmarks/context-pack.ts SWE-BENCH.json CLONES [ENVIRONMENTS]
 *
 * CLONES holds clones named as on GitHub (`sympy`, `flask`); rows of other projects are skipped. ENVIRONMENTS holds a
 * virtual environment with pytest for some of them, under the same names. With it, the rows' red tests are run too.
 */
import * as ContextPack from "@coder/patch-units/ContextPack"
import * as Workspace from "@coder/verifier/Workspace"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { groupBy } from "effect/Array"
import * as Effect from "effect/Effect"
import { checkOut, type Instance, instances, neededLines, stored } from "./context-pack/data.js"
import { type Red, red } from "./context-pack/red.js"
import { fill, isSearched, rankWindows } from "./context-pack/windows.js"

const BUDGETS = [80_000, 24_000]
/** The red tests are run for at most about this many rows of a project, evenly spaced. */
const RED_ROWS = 26

interface Score {
  readonly method: string
  readonly maxBytes: number
  readonly isHeldOut: boolean
  readonly isShown: boolean
}

/** Reads the pack as a model would, by the numbers at its gaps. */
const shows = ({ files }: ContextPack.ContextPack, path: string, line: number): boolean => {
  const content = files.find((file) => file.path === path)?.content
  const gaps = Array.from(content?.matchAll(/^\[\.\.\. lines (\d+)-(\d+) left out/gm) ?? [])
  return content !== undefined && !gaps.some(([, from, to]) => Number(from) <= line && line <= Number(to))
}

const score = (instance: Instance, found?: Red) =>
  Effect.gen(function* () {
    const { problem_statement: task, isHeldOut } = instance
    const snapshot = stored(instance, found ? instance.test_patch : "")
    const needed = neededLines(instance.patch)
    const searched = yield* snapshot.read((yield* snapshot.files).map(({ path }) => path).filter(isSearched))
    const windows = rankWindows(searched, [task, ...(found?.failures ?? []).map(({ message }) => message)].join("\n"))
    const given = found ? "red tests" : "issue alone"
    const scores: Array<Score> = []
    const note = (method: string, maxBytes: number, has: (path: string, line: number) => boolean) =>
      scores.push({
        method: `${given}: ${method}`,
        maxBytes,
        isHeldOut,
        isShown: needed.every((place) => has(...place))
      })
    for (const maxBytes of BUDGETS) {
      const kept = fill(windows, maxBytes)
      note("BM25", maxBytes, (path, line) =>
        kept.some((each) => each.path === path && each.first <= line && line <= each.last)
      )
      for (const executed of found ? [undefined, found.executed] : [undefined]) {
        const pack = yield* ContextPack.build({ snapshot, task, failures: found?.failures, executed, maxBytes })
        note(found && !executed ? "coder, no trace" : "coder", maxBytes, (path, line) => shows(pack, path, line))
      }
    }
    console.error(instance.instance_id, given, scores.map(({ isShown }) => Number(isShown)).join(""))
    return scores
  })

const share = (scores: ReadonlyArray<Score>): string => {
  const shown = scores.filter(({ isShown }) => isShown).length
  return `${shown}/${scores.length} (${Math.round((100 * shown) / scores.length)}%)`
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
    if (newest === undefined) return console.error(`${clones} holds no clone of a project in ${file}.`)
    yield* time(newest)
    const scores: Array<Score> = []
    for (const rows of projects) {
      for (const [index, instance] of rows.entries()) {
        scores.push(...(yield* score(instance)))
        if (environments === undefined || index % Math.ceil(rows.length / RED_ROWS) !== 0) continue
        const found = yield* red(instance, environments)
        if (found !== undefined) scores.push(...(yield* score(instance, found)))
      }
    }
    const groups = Object.entries(groupBy(scores, ({ method, maxBytes }) => `${maxBytes / 1000} kB, ${method}`))
    const columns = (group: ReadonlyArray<Score>) => ({
      all: share(group),
      "tuned on": share(group.filter(({ isHeldOut }) => !isHeldOut)),
      "held out": share(group.filter(({ isHeldOut }) => isHeldOut))
    })
    console.table(Object.fromEntries(groups.map(([name, group]) => [name, columns(group)])))
  })

const [file, clones, environments] = process.argv.slice(2)
if (file === undefined || clones === undefined) throw new Error("Give the data's JSON file and a folder of clones.")
await Effect.runPromise(main(file, clones, environments).pipe(Effect.provide(NodeContext.layer)))
