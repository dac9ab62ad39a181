/** Task files: our own JSON Lines, and HumanEval's. */
import { plainLines } from "@coder/host/Text"
import { LIMITS, readText } from "@coder/jobs/Files"
import { Commands, LanguageName } from "@coder/jobs/Inputs"
import * as Support from "@coder/jobs/Support"
import { expecting } from "@coder/jobs/Values"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { createHash } from "node:crypto"
import * as Path from "node:path"
import type { EvalError } from "./EvalError.js"
import * as Lines from "./internal/lines.js"
import { isUrl, type Module, type Repository, type Task } from "./Task.js"

const maybe = Schema.optionalWith(Schema.String, { nullable: true })

const some = Schema.optionalWith(
  Schema.Union(Schema.NonEmptyString, Schema.Array(Schema.NonEmptyString)).annotations(expecting("a list of text")),
  { nullable: true, default: () => [] }
)

const ModuleLine = Schema.Struct({
  id: Lines.Id,
  task: Schema.String,
  tests: maybe,
  holdout: maybe,
  reference: maybe,
  // Data sets have a field of this name with values of their own.
  language: Schema.optional(Schema.Unknown),
  tests_file: maybe,
  with: some
})

const RepositoryLine = Schema.Struct({
  id: Lines.Id,
  task: maybe,
  repo: Schema.NonEmptyString,
  commit: maybe,
  patch: maybe,
  verify: Commands.pipe(Schema.minItems(1, expecting("a list of one or more commands"))),
  target: some,
  reference: maybe
})

const HumanEval = Schema.Struct({
  task_id: Lines.Id,
  prompt: Schema.String,
  test: Schema.String,
  entry_point: Schema.String,
  canonical_solution: maybe
})

const fromHumanEval = (row: typeof HumanEval.Type): Module => ({
  id: row.task_id,
  task: `Implement this Python function. Return the whole module, with its imports and helpers.\n\n${row.prompt}`,
  // The star is for the few checks that call a helper from the prompt.
  tests: `from solution import *\nfrom solution import ${row.entry_point}\n${row.test}\n\ndef test_check():\n    check(${row.entry_point})\n`,
  reference: row.canonical_solution === undefined ? undefined : row.prompt + row.canonical_solution,
  support: []
})

const readTests = (file: string, given: string | undefined): Effect.Effect<string, string> =>
  Effect.gen(function* () {
    if (given === undefined) return yield* Effect.fail("it needs tests or tests_file, or else repo and verify")
    const [path = ""] = yield* Either.mapLeft(Support.locate(file, [given]), (why) => `tests_file: ${why}`)
    return plainLines(yield* Effect.mapError(readText("tests_file", path, LIMITS.tests), ({ message }) => message))
  })

const fromModuleLine = (file: string, line: typeof ModuleLine.Type): Effect.Effect<Module, string> =>
  Effect.gen(function* () {
    const { with: given, tests_file, language, ...same } = line
    return {
      ...same,
      tests: line.tests ?? (yield* readTests(file, tests_file)),
      language: Schema.is(LanguageName)(language) ? language : undefined,
      testsName: Path.basename(tests_file ?? "") || undefined,
      support: yield* Either.mapLeft(Support.locate(file, Arr.ensure(given)), (why) => `with: ${why}`)
    }
  })

const digest = (parts: ReadonlyArray<unknown>): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16)

export interface Hashed {
  readonly task: Task
  /** Changes whenever the line or its files do. Its form is stored in results, so it must stay. */
  readonly hash: string
}

const hashModule = (task: Module): Either.Either<Hashed, string> =>
  Either.map(Support.digests(task.support), (files) => {
    const basic = digest([task.task, task.tests, task.holdout, task.reference])
    const more = [task.language, task.testsName, ...files]
    return { task, hash: more.every(Predicate.isUndefined) ? basic : `${basic}-${digest(more)}` }
  })

const fromRepositoryLine = (file: string, { target, ...line }: typeof RepositoryLine.Type): Hashed => {
  const { repo, commit, patch, verify, reference } = line
  const targets = Arr.ensure(target)
  const task: Repository = { ...line, targets, repo: isUrl(repo) ? repo : Path.resolve(Path.dirname(file), repo) }
  return { task, hash: digest([line.task, repo, commit, patch, verify, targets, reference]) }
}

const decodeTask = (file: string, value: unknown): Effect.Effect<Hashed, string> => {
  const has = (key: string) => Predicate.hasProperty(value, key) && value[key] !== null
  const isHumanEval = has("task_id") && !has("tests") && !has("tests_file") && !has("verify")
  if (isHumanEval) return Either.flatMap(Lines.decode(HumanEval)(value), (row) => hashModule(fromHumanEval(row)))
  return has("repo") && !has("tests")
    ? Either.map(Lines.decode(RepositoryLine)(value), (line) => fromRepositoryLine(file, line))
    : Lines.decode(ModuleLine)(value).pipe(
        Effect.flatMap((line) => fromModuleLine(file, line)),
        Effect.flatMap(hashModule)
      )
}

/** A line of a task file: its task, or why it has none. */
export interface Entry {
  readonly line: number
  readonly parsed: Either.Either<Hashed, string>
}

/** The entries of a file, in order. A bad line is an entry too, so that it does not stop the rest. */
export const read = (path: string): Stream.Stream<Entry, EvalError> =>
  Stream.suspend(() => {
    const seen = new Map<string, number>()
    const unique = (line: number) => (hashed: Hashed) => {
      const { id } = hashed.task
      const first = seen.get(id)
      if (first !== undefined) return Either.left(`line ${first} already has the id ${id}`)
      seen.set(id, line)
      return Either.right(hashed)
    }
    return Stream.mapEffect(Lines.read(path), ({ number, bytes }) =>
      Lines.parse(bytes).pipe(
        Effect.flatMap((value) => decodeTask(path, value)),
        Effect.flatMap(unique(number)),
        Effect.either,
        Effect.map((parsed) => ({ line: number, parsed }))
      )
    )
  })
