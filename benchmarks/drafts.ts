/**
 * `solve --draft-tests` at a budget of 4 beside one unchecked shot, with the embedded model, on 20 HumanEval tasks: every
 * eighth, from the first. The real tests are the holdout. Each finished task is a line of OUT_FILE, and the same command resumes.
 *
 * [MODEL=name] [THREADS=n] npm run bench -- benchmarks/drafts.ts TASKS_FILE OUT_FILE [TASK_ID...]
 */
import * as Local from "@coder/delegates/Local"
import type { Model } from "@coder/delegates/Model"
import { check } from "@coder/jobs/Check"
import * as Solve from "@coder/jobs/Solve"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { argument, DataTask, embedded, LIMITS, main, readLines, writeLines } from "./evaluation.js"

const Row = Schema.Struct({
  id: Schema.String,
  shot: Solve.Result,
  drafted: Solve.Result,
  /** Whether the task's own solution passes the drafted tests. */
  sound: Schema.Boolean
})
type Row = typeof Row.Type

const run = ({ id, task, tests: holdout, reference }: typeof DataTask.Type, model: Model) =>
  Effect.gen(function* () {
    const shot = yield* Solve.run({ task, holdout }, { model })
    const search = { budget: 4, concurrency: 1 }
    const drafted = yield* Solve.run({ task, holdout, draftTests: true, acceptDrafts: true, search }, { model })
    const tests = drafted.drafted_tests
    const sound = typeof tests === "string" && (yield* check(reference, { tests, language: "python" })).passed
    return { id, shot, drafted, sound }
  })

const share = <A>(all: ReadonlyArray<A>, counts: (one: A) => boolean): string =>
  `${all.filter(counts).length}/${all.length}`

const summary = (rows: ReadonlyArray<Row>): string => {
  const drafts = rows.flatMap(({ drafted }) => drafted.attempts.filter(({ rung }) => rung === "draft"))
  const usable = rows.filter(({ drafted }) => drafted.evidence === "drafted")
  const passes = ({ drafted }: Row) =>
    drafted.attempts.some(({ rung, status }) => rung !== "draft" && status === "passed")
  const isRight = ({ holdout }: Solve.Result) => holdout?.passed === true
  return [
    `Drafts that are usable: ${share(drafts, ({ status }) => status === "passed")}`,
    `Tasks with a usable draft: ${usable.length}/${rows.length}`,
    `Usable drafts that the task's own solution passes: ${share(usable, ({ sound }) => sound)}`,
    `Tasks with a pass on drafted tests: ${share(rows, passes)}`,
    `Passes on drafted tests that pass the real ones: ${share(rows.filter(passes), ({ drafted }) => isRight(drafted))}`,
    `Results with --draft-tests, pass or not, that pass the real tests: ${share(rows, ({ drafted }) => isRight(drafted))}`,
    `Unchecked shots that pass the real tests: ${share(rows, ({ shot }) => isRight(shot))}`
  ].join("\n")
}

main(
  Effect.gen(function* () {
    const all = yield* readLines(yield* argument(0, "the file of HumanEval tasks"), DataTask)
    const out = yield* argument(1, "a file for the results")
    const named = process.argv.slice(4)
    const tasks = all.filter(({ id }, index) =>
      named.length > 0 ? named.includes(id) : index % 8 === 0 && index < 160
    )
    const rows = (yield* (yield* FileSystem).exists(out)) ? [...(yield* readLines(out, Row))] : []
    const model = yield* Local.model({ ...(yield* embedded), ...LIMITS, maxTokens: 300 })
    for (const task of tasks.filter(({ id }) => !rows.some((row) => row.id === id))) {
      const row = yield* run(task, model)
      yield* writeLines(out, [row], "a")
      rows.push(row)
      yield* Console.log(`After ${rows.length} of ${tasks.length} tasks:\n${summary(rows)}`)
    }
    yield* Console.log(`In all:\n${summary(rows)}`)
  })
)
