/** Python, under pytest. Each process has a folder of its own, and keeps the limit for one test from inside. */
import { lazy } from "@coder/host/Lazy"
import { once } from "@coder/host/Once"
import { syntax } from "@coder/syntax/Python"
import { descendants } from "@coder/syntax/Syntax"
import * as Arr from "effect/Array"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import { FOR_ORDER, rerunsFor } from "../../../internal/testing/luck.js"
import type { Module, Run, Runner, ScopedStep, Step } from "../../../internal/testing/runner.js"
import * as Unchecked from "../../../internal/testing/unchecked.js"
import { type Progress, withRestarts } from "../../../internal/testing/watch.js"
import { isRed, type Result } from "../../../Results.js"
import type { Suite } from "../../../Suite.js"
import type { Concern, Failure } from "../../../Verdict.js"
import { fingerprint } from "./fingerprint.js"
import { importedName, readTests, type Tests } from "./job.js"
import type { Launch } from "./launch.js"
import * as Pool from "./pool.js"
import { type Cases, preflight, withoutParameters } from "./preflight.js"
import { earlyEnd, type Ended, limitsInSeconds, runJob } from "./process.js"

const failed = (id: string, kind: string, message: string): Result => ({ id, status: "failed", kind, message })

/** Why the tests did not load, if they did not. */
const loadFailure = (tests: Tests, ended: Ended): Omit<Failure, "id"> | undefined => {
  const { report } = ended
  const reported = report.results().find(({ status }) => status === "load-error")
  if (reported !== undefined) return { kind: reported.kind ?? "load", message: reported.message ?? "" }
  const loaded = report.complete() || report.notes("collected").length > 0 || report.running().length > 0
  return loaded ? undefined : earlyEnd(tests, ended, false)
}

/** Nothing ran, so every known case fails for the one reason. */
const unloaded = (tests: Tests, cases: Cases, { kind, message }: Omit<Failure, "id">): ReadonlyArray<Result> => {
  const wanted = cases.ids.filter((id) => !cases.skipped.has(id))
  const ids = cases.certain ? wanted : [...new Set(wanted.map(withoutParameters))]
  return [
    ...(ids.length > 0 ? ids : [tests.displayName]).map((id) => failed(id, kind, message)),
    ...cases.ids.filter((id) => cases.skipped.has(id)).map((id): Result => ({ id, status: "skipped" }))
  ]
}

/** A result for each planned case, and for each test that the candidate kept out of the plan. */
const againstPlan = (
  cases: Cases,
  plan: ReadonlySet<string>,
  results: ReadonlyArray<Result>
): ReadonlyArray<Result> => {
  const byId = new Map(results.map((result) => [result.id, result]))
  const planned = [...plan].map((id) => {
    const result = byId.get(id)
    if (!result) return failed(id, "timeout", "Not run: earlier tests hung or crashed until no time was left.")
    return result.kind === "no-parameters" && !cases.skipped.has(id)
      ? failed(id, "guard", "This test takes its cases from the solution, which gave none.")
      : result
  })
  const collected = new Set([...plan].map(withoutParameters))
  const hidden = [...cases.required].filter((id) => !collected.has(id))
  const why = "This test was not collected: the solution hid or replaced it."
  return [...planned, ...hidden.map((id) => failed(id, "guard", why))]
}

/** Each of these notes is `line:file`. */
const concernsOf = ({ report }: Ended): ReadonlyArray<Concern> => {
  const noted = (name: string, concern: (file: string, line: number) => Concern) =>
    [...new Set(report.notes(name))].map((place) => concern(place.replace(/^\d+:/, ""), Number.parseInt(place, 10)))
  return [...noted("no-assertion", Unchecked.noAssertion), ...noted("swallowed", Unchecked.swallowed)]
}

const run = (tests: Tests, launch: Launch, cases: Cases, candidate: string): Step<Run> =>
  Effect.gen(function* () {
    const limits = yield* limitsInSeconds
    const plan = new Set<string>()
    const fatal: Array<string> = []
    let notLoaded: Omit<Failure, "id"> | undefined
    let concerns: ReadonlyArray<Concern> = []

    const progress = (ended: Ended): Progress => {
      const { report, job } = ended
      const cause = loadFailure(tests, ended)
      if (cause !== undefined) {
        if (fatal.length === 0) notLoaded = cause
        return { results: [], again: false }
      }
      for (const id of report.planned()) plan.add(id)
      concerns = concernsOf(ended)
      const running = report.running()
      const finished = new Set(job.finished)
      const results = report.results().filter(({ id }) => !finished.has(id) && !running.includes(id))
      for (const { id } of results) finished.add(id)
      const last = report.complete() ? undefined : (running.at(-1) ?? [...plan].find((id) => !finished.has(id)))
      if (last === undefined) return { results, again: false }
      fatal.push(last)
      finished.add(last)
      return {
        results: [...results, { id: last, status: "failed", ...earlyEnd(tests, ended, true) }],
        again: report.notes("collected").length === 0 || finished.size < plan.size
      }
    }

    const reported = yield* withRestarts((earlier, left) => {
      const seconds = Math.min(Duration.toSeconds(left), limits.verify)
      // The candidate has already failed, so further hangs get less time, to leave some for the tests after them.
      const testSeconds = fatal.length === 0 ? limits.test : Math.min(limits.test, Math.max(seconds / 4, 1))
      const finished = earlier.map(({ id }) => id)
      const job = { candidate, preflight: false, testSeconds, loadSeconds: limits.load, finished, fatal }
      return Effect.map(runJob(tests, launch, job, seconds), progress)
    })
    const results = notLoaded ? unloaded(tests, cases, notLoaded) : againstPlan(cases, plan, reported)
    const passes = !results.some(isRed) && results.some(({ status }) => status === "passed")
    return { results, warnings: [], concerns: passes ? concerns : [] }
  })

/** An operator on the view of a dict gives a set too. */
const HASHING = /\b((frozen)?set|hash)\b(?!\[)|\.(keys|items)\(\)\s*[-&|^]|[-&|^]\s*[\w.]+\.(keys|items)\(/

/** Most sources show neither of these, and so need no parsing. Braces that are empty or open with `"key":` are a dict. */
const MAY_HASH = /(set|hash)\b|\.(keys|items)\(/
const MAY_BE_SET = /\{(?!\s*(\}|('[^'\\\n]*'|"[^"\\\n]*")\s*:))/

/** Whether the source makes a set or asks for a hash, whose order or value depends on the seed. */
const usesHashes = (source: string): boolean =>
  (MAY_HASH.test(source) && HASHING.test(syntax.masked(source))) ||
  (MAY_BE_SET.test(source) && descendants(syntax.parse(source)).some(({ name }) => name.startsWith("Set")))

export const prepare = (options: Options): ScopedStep<Runner> =>
  Effect.gen(function* () {
    const tests = yield* readTests(options)
    // This pool outlives the scope at hand. It needs no closing, since a worker goes with the last scope that holds it.
    const own = once(Effect.flatMap(Scope.make(), (scope) => Scope.extend(Pool.make(), scope)))
    const pool = Effect.flatMap(Pool.Shared, (shared) => (shared === undefined ? own : Effect.succeed(shared)))
    const python = yield* (yield* pool).interpreter(options)
    // Python takes its hash seed as it starts, so each seed has a worker of its own.
    const seeded = (seed: number) => ({ ...python, env: { ...python.env, PYTHONHASHSEED: String(seed) } })
    const launcher = (seed: number) => Effect.flatMap(pool, (now) => now.launcher(seeded(seed), options.warm !== false))
    const cases = yield* preflight(tests, yield* launcher(0))
    const givesSets = lazy(() => [tests.source, ...tests.support.map(({ text }) => text)].some(usesHashes))
    const isUnordered = (candidate: string): boolean => usesHashes(candidate) || givesSets()
    return {
      nothingPassed: {
        id: tests.displayName,
        message: "No test passed: with this solution, each was skipped or missing."
      },
      keepWarm: Effect.asVoid(launcher(0)),
      reruns: (candidate) => rerunsFor(candidate, isUnordered(candidate)),
      run: (candidate, round = 0) =>
        Effect.gen(function* () {
          const seed = round > 0 && isUnordered(candidate) ? round % (FOR_ORDER + 1) : 0
          // Starting a worker takes far longer than a run, so those of the later rounds start beside the first.
          if (seed === 1) yield* Effect.forEach(Arr.range(1, FOR_ORDER), launcher, { concurrency: "unbounded" })
          return yield* run(tests, yield* launcher(seed), cases, candidate)
        })
    }
  })

/** Options of {@link verifier}. */
export interface Options extends Suite {
  /** An interpreter or a virtualenv. Default: the active virtualenv, a local `.venv` or `venv`, then `PATH`. */
  readonly python?: string | undefined
  /** False starts a new interpreter for each candidate, as is done where there is no `fork`. Default: true. */
  readonly warm?: boolean | undefined
}

export const module: Module = {
  sign: /^([ \t]*>>> |from [\w.]+ import |import [\w.]+( as \w+)?(, [\w.]+)*[ \t]*(#.*)?\r?$|(async )?def \w+\(|class \w+.*:\s*$|assert )/m,
  solution: (suite) => ({ name: importedName(suite), file: `${importedName(suite)}.py` }),
  prepare,
  checksSandbox: true,
  fingerprint
}
