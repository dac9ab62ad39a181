/** A rewritten test must catch what the old one caught. Both forms run on small mutants of the code, within a time bound. */
import { ofPath } from "@coder/syntax/Languages"
import { type Mutant, replaced, type Site } from "@coder/syntax/Mutants"
import type { Edit } from "@coder/syntax/TestEdits"
import type * as Check from "@coder/verifier/Check"
import { readText } from "@coder/verifier/Texts"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Runs from "../Runs.js"
import type { Version } from "../Sides.js"
import { casesOf, type Hearing, type Running, runOnly } from "./hearing.js"
import { reachIn, wordsIn } from "./reach.js"

/** An edit, with the results that may depend on it. */
export interface Trial {
  readonly edit: Edit
  /** Ids in the old form. */
  readonly old: ReadonlyArray<string>
  /** Ids in the new form that may stand in for them. */
  readonly now: ReadonlyArray<string>
  /** Those of `now` of which one must catch what this id of `old` does. */
  readonly heirsOf: (id: string) => ReadonlyArray<string>
  /** The code that says where in the product to put mutants. */
  readonly text: string
}

export interface Outcome {
  /** How many mutants the old form caught. */
  readonly caught: number
  /** One that only the old form caught. */
  readonly missed?: Mutant | undefined
}

/** A trial is settled once its old form has caught `enough`. The time is the greater of `seconds` and `runs` whole runs. */
const BOUND = { enough: 4, mutants: 24, repeats: 4, seconds: 30, runs: 12 }

/** One form of the tests, ready to meet mutants. */
interface Form {
  /** The ids that pass with no mutant. */
  readonly passing: ReadonlySet<string>
  /** Which of these ids the mutant makes fail. None, if it does not compile or hangs, which no assertion is to thank for. */
  readonly caught: (mutant: Mutant, ids: ReadonlyArray<string>) => Running<ReadonlySet<string> | undefined>
}

const idsWith = (results: ReadonlyArray<Check.Result>, status: string): ReadonlySet<string> =>
  new Set(results.flatMap(casesOf).flatMap((test) => (test.status === status ? [test.id] : [])))

/** The snapshot with the assertions that both forms share unable to fail. */
const muted = (snapshot: Snapshot, trials: ReadonlyArray<Trial>, side: "old" | "now") =>
  Effect.gen(function* () {
    const edits = trials.filter(({ edit }) => edit.unchanged[side].length > 0).map(({ edit }) => edit)
    const byFile = Arr.groupBy(edits, (edit) => edit[side][0]?.file ?? "")
    const files = [...(yield* readText(snapshot, Object.keys(byFile)))].map(([path, text]) => {
      const own = byFile[path] ?? []
      // The base's inline tests lie at another offset once they are joined to the new code.
      const replacements = own.flatMap((edit) => {
        const piece = edit[side][0]
        const source = piece?.text.trimStart() ?? ""
        const shift =
          (text.startsWith(source, piece?.shape.node.from) ? (piece?.shape.node.from ?? 0) : text.indexOf(source)) -
          (piece?.shape.node.from ?? 0)
        return (text.includes(source) ? edit.unchanged[side] : []).map(({ from, to }) => ({
          from: from + shift,
          to: to + shift,
          text: ofPath(path)?.forms.muted(text.slice(from + shift, to + shift)) ?? ""
        }))
      })
      return [path, Buffer.from(replaced(text, replacements))] as const
    })
    return files.length === 0 ? snapshot : yield* snapshot.edited(new Map(files))
  })

const formOf = (hearing: Hearing, snapshot: Snapshot, version: Version, ids: ReadonlyArray<string>): Running<Form> =>
  Effect.gen(function* () {
    const { baseline, changed } = hearing
    const control =
      snapshot.tree === version.snapshot.tree
        ? version.results
        : yield* runOnly(snapshot, version.results, new Set(ids), baseline)
    const isNewForm = version === changed
    const timeout = Duration.min(baseline.timeout, Duration.millis(3 * hearing.millis + 3000))
    return {
      passing: idsWith(control, "passed"),
      caught: (mutant, wanted) =>
        Effect.gen(function* () {
          const { file, replacements } = mutant
          if (wanted.length === 0) return new Set<string>()
          const [own = "", source = ""] = [
            (yield* readText(snapshot, [file])).get(file),
            (yield* readText(changed.snapshot, [file])).get(file)
          ]
          if (!own.startsWith(source.slice(0, Math.max(...replacements.map(({ to }) => to))))) return undefined
          const mutated = yield* snapshot.edited(new Map([[file, Buffer.from(replaced(own, replacements))]]))
          const results = yield* runOnly(mutated, version.results, new Set(wanted), { timeout })
          if (results.some(({ timedOut }) => timedOut) || idsWith(results, "load-error").size > 0) return undefined
          // A crash may end a run before a test has its turn, and that is no miss.
          const [failed, passed] = [idsWith(results, "failed"), idsWith(results, "passed")]
          return new Set(wanted.filter((id) => failed.has(id) || (failed.size > 0 && !passed.has(id) && isNewForm)))
        })
    }
  })

/** The mutants of the first few sites in turn, so that one large function does not take them all. */
const inTurn = (sites: ReadonlyArray<Site>, text: string): ReadonlyArray<Mutant> => {
  const isAbout = ({ description }: Mutant): boolean => {
    const literal = /^`\W*(.{4,}?)\W*` becomes/.exec(description)?.[1]
    return literal !== undefined && text.includes(literal)
  }
  return sites
    .flatMap((site, place) =>
      site.mutants.map((mutant, index) => ({
        mutant,
        rank: place + 2 * (isAbout(mutant) ? Math.min(1, index) : index)
      }))
    )
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ mutant }) => mutant)
}

/** `tested` is the new code with the base's tests, on which every `old` id passes. */
export const tryMutants = (
  hearing: Hearing,
  tested: Version & Runs.Run,
  trials: ReadonlyArray<Trial>
): Running<ReadonlyMap<Trial, Outcome>> =>
  Effect.gen(function* () {
    const outcomes = new Map<Trial, Outcome>(trials.map((trial) => [trial, { caught: 0 }]))
    if (trials.length === 0) return outcomes
    const { changed, tests } = hearing
    const warmRun = Math.min(hearing.millis, tested.millis ?? Infinity)
    const deadline = (yield* Clock.currentTimeMillis) + Math.max(BOUND.seconds * 1000, BOUND.runs * warmRun)

    const formsFor = (muting: ReadonlyArray<Trial>) =>
      Effect.gen(function* () {
        const old = yield* formOf(
          hearing,
          yield* muted(tested.snapshot, muting, "old"),
          tested,
          trials.flatMap((trial) => trial.old)
        )
        const now = yield* formOf(
          hearing,
          yield* muted(changed.snapshot, muting, "now"),
          changed,
          trials.flatMap((trial) => trial.now)
        )
        const spoilt = muting.filter(
          (trial) => !trial.old.every((id) => old.passing.has(id)) || !trial.now.every((id) => now.passing.has(id))
        )
        return { old, now, spoilt }
      })
    // A muted assertion may have had an effect that the others need.
    const first = yield* formsFor(trials)
    const forms =
      first.spoilt.length === 0 ? first : yield* formsFor(trials.filter((trial) => !first.spoilt.includes(trial)))

    const files = tests.files.old.flatMap(({ tests: own, support, code }) =>
      Arr.fromNullable(own[0] ?? support[0]).map(({ file }) => [file, code.source] as const)
    )
    const reach = yield* reachIn(changed.snapshot, new Map(files))
    const sites = new Map(trials.map((trial) => [trial, reach(wordsIn(trial.text))]))
    const queues = new Map(trials.map((trial) => [trial, inTurn(sites.get(trial) ?? [], trial.text)]))
    const tried = new Set<Mutant>()
    const turns = new Map<Trial, number>()
    let mayRepeat = BOUND.repeats
    const isOpen = (trial: Trial): boolean =>
      outcomes.get(trial)?.missed === undefined && (outcomes.get(trial)?.caught ?? 0) < BOUND.enough

    while (tried.size < BOUND.mutants && (yield* Clock.currentTimeMillis) < deadline) {
      const need = (trial: Trial): number => (outcomes.get(trial)?.caught ?? 0) + (turns.get(trial) ?? 0) / 2
      const next = (trial: Trial) => queues.get(trial)?.find((one) => !tried.has(one))
      const [neediest] = trials
        .filter((trial) => isOpen(trial) && next(trial) !== undefined)
        .toSorted((a, b) => need(a) - need(b))
      const mutant = neediest && next(neediest)
      if (neediest === undefined || mutant === undefined) break
      tried.add(mutant)
      turns.set(neediest, (turns.get(neediest) ?? 0) + 1)

      const undecided = trials.filter((trial) => outcomes.get(trial)?.missed === undefined)
      const byOld = yield* forms.old.caught(
        mutant,
        undecided.flatMap(({ old }) => old).filter((id) => forms.old.passing.has(id))
      )
      const hit = undecided.filter(({ old }) => old.some((id) => byOld?.has(id)))
      if (hit.length === 0) continue
      const byNew = yield* forms.now.caught(
        mutant,
        hit.flatMap(({ now }) => now).filter((id) => forms.now.passing.has(id))
      )
      for (const trial of byNew === undefined ? [] : hit) {
        const missedBy = (old: typeof byOld, now: typeof byNew) =>
          trial.old.find((id) => old?.has(id) && !trial.heirsOf(id).some((heir) => now?.has(heir) ?? true))
        // A mutant can make a test flaky, or crash its neighbours. So a miss must repeat when the test runs alone.
        const id = missedBy(byOld, byNew)
        const isMissed =
          id !== undefined &&
          (mayRepeat-- <= 0 ||
            missedBy(yield* forms.old.caught(mutant, [id]), yield* forms.now.caught(mutant, trial.heirsOf(id))) === id)
        outcomes.set(trial, { caught: (outcomes.get(trial)?.caught ?? 0) + 1, missed: isMissed ? mutant : undefined })
      }
    }
    return outcomes
  })
