/**
 * Rows of SWE-bench Lite as repository tasks: each with its real patch, and with an empty one. CLONES and ENVIRONMENTS
 * hold a clone and a virtual environment for each project, by its name.
 *
 * npm run bench -- benchmarks/repository-tasks.ts LITE.json CLONES ENVIRONMENTS ID...
 */
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { pathToFileURL } from "node:url"
import { git, instances } from "./context-pack/data.js"
import { selection } from "./context-pack/red.js"
import { argument, evaluate, main, scratch, writeLines } from "./evaluation.js"

main(
  Effect.gen(function* () {
    const rows = instances(yield* argument(0, "the rows"), yield* argument(1, "a folder of clones"))
    const environments = yield* argument(2, "a folder of environments")
    const chosen = rows.filter(({ instance_id }) => process.argv.includes(instance_id))
    const lines = chosen.flatMap((row) => {
      const hasSrc = git(row.clone, ["ls-tree", row.base_commit, "src"]).length > 0
      const pytest = [Path.resolve(environments, row.project, "bin/python"), "-m", "pytest", "-q"]
      const task = {
        task: row.problem_statement,
        repo: pathToFileURL(row.clone).href,
        commit: row.base_commit,
        patch: row.test_patch,
        verify: [[...pytest, ...(hasSrc ? ["-o", "pythonpath=src"] : []), ...selection(row)]]
      }
      return [
        { id: row.instance_id, ...task, reference: row.patch },
        { id: `${row.instance_id} empty`, ...task, reference: "" }
      ]
    })
    const folder = yield* scratch
    const [tasks, out] = [Path.join(folder, "tasks.jsonl"), Path.join(folder, "out.jsonl")]
    yield* writeLines(tasks, lines)
    const results = yield* evaluate(tasks, out, ["--references", "--jobs", "2"])
    const wrong = results.filter(({ id, passed, error }) => error !== undefined || passed === id.endsWith(" empty"))
    for (const { id, note, attempts } of wrong) yield* Console.log(id, note, attempts[0]?.failures?.[0] ?? "")
    const empty = wrong.filter(({ id }) => id.endsWith(" empty")).length
    yield* Console.log(
      `Of ${chosen.length} rows, ${chosen.length - wrong.length + empty} references pass and ${chosen.length - empty} empty patches fail.`
    )
  })
)
