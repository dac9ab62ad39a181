/** A rewritten test must catch what the old one caught. Both forms run on small mutants of the code, within a time bound. */
import { ofPath } from "@coder/syntax/Languages"
import { type Mutant, replaced, type Site } from "@coder/syntax/Mutants"
import type { Edit } from "@coder/syntax/TestEdits"
import { readText } from "@coder/verifier/Texts"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Runs from "../Runs.js"
import type { Version } from "../Sides.js"
import { type Hearing, idsWith, type Running, runOnly } from "./hearing.js"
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
  /** How many mutants the test caught, in either form. */
  readonly caught: number
  /** One that only the old form caught. */
  readonly missed?: Mutant | undefined
  /** The id of the test that caught it. */
  readonly missedBy?: string | undefined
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

/**
 * The mutants of the first few sites in turn, so that one large function does not take them all. First come those of a
 * word that the edit is about, such as the error that a test no longer names.
 */
const inTurn = (sites: ReadonlyArray<Site>, { edit }: Trial): ReadonlyArray<Mutant> => {
  const words = [...edit.words].map((word) => word.replace(/^\W+|\W+$/g, "")).filter(({ length }) => length >= 4)
  const isAbout = ({ original }: Mutant): boolean => words.some((word) => original.includes(word))
  return sites
    .flatMap((site, place) =>
      site.mutants.map((mutant, index) => ({ mutant, rank: place + (isAbout(mutant) ? -1 : 2 * index) }))
    )
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ mutant }) => mutant)
}

/** How far the experiment on one edit has got. `turns` counts the mutants that were chosen for it. */
interface State {
  readonly trial: Trial
  readonly queue: ReadonlyArray<Mutant>
  turns: number
  caught: number
  missed?: Mutant
  missedBy?: string
}

const isOpen = ({ missed, caught, turns }: State): boolean =>
  missed === undefined && caught < BOUND.enough && (caught === 0 || turns < 2 * BOUND.enough)

const need = ({ caught, turns }: State): number => caught + turns / 2

/** Runs both forms on one mutant, and records what that shows of each edit. */
const meet = (forms: Record<"old" | "now", Form>, mutant: Mutant, states: ReadonlyArray<State>, chooser: State) =>
  Effect.gen(function* () {
    const run = (side: "old" | "now", ids: ReadonlyArray<string>) =>
      forms[side].caught(
        mutant,
        ids.filter((id) => forms[side].passing.has(id))
      )
    const undecided = states.filter(({ missed }) => missed === undefined)
    const byOld = yield* run(
      "old",
      undecided.flatMap(({ trial }) => trial.old)
    )
    if (byOld === undefined) return
    // A test that got stronger shows it by what only its new form catches.
    const mayBeStronger = (state: State): boolean =>
      state === chooser && state.caught === 0 && state.turns <= BOUND.enough
    const hit = undecided.filter((state) => state.trial.old.some((id) => byOld.has(id)) || mayBeStronger(state))
    const byNew = yield* run(
      "now",
      hit.flatMap(({ trial }) => trial.now)
    )
    if (byNew === undefined) return
    for (const state of hit) {
      const { old, heirsOf } = state.trial
      const catches = (by: typeof byOld | undefined, id: string): boolean =>
        heirsOf(id).some((heir) => by?.has(heir) ?? true)
      if (old.some((id) => byOld.has(id) || (state.trial.now.includes(id) && byNew.has(id)))) state.caught++
      const id = old.find((one) => byOld.has(one) && !catches(byNew, one))
      if (id === undefined) continue
      // A mutant can make a test flaky, or crash its neighbours. So the first few misses must repeat when run alone.
      const isDoubted = states.filter(({ missed }) => missed !== undefined).length < BOUND.repeats
      if (!isDoubted || ((yield* run("old", [id]))?.has(id) === true && !catches(yield* run("now", heirsOf(id)), id)))
        Object.assign(state, { missed: mutant, missedBy: id })
    }
  })

/** `tested` is the new code with the base's tests, on which every `old` id passes. */
export const tryMutants = (
  hearing: Hearing,
  tested: Version & Runs.Run,
  trials: ReadonlyArray<Trial>
): Running<ReadonlyMap<Trial, Outcome>> =>
  Effect.gen(function* () {
    if (trials.length === 0) return new Map()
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
    const states = trials.map((trial): State => ({
      trial,
      queue: inTurn(reach(wordsIn(trial.text)), trial),
      turns: 0,
      caught: 0
    }))
    const tried = new Set<Mutant>()
    while (tried.size < BOUND.mutants && (yield* Clock.currentTimeMillis) < deadline) {
      const next = ({ queue }: State) => queue.find((one) => !tried.has(one))
      const [neediest] = states.filter((state) => isOpen(state) && next(state)).toSorted((a, b) => need(a) - need(b))
      const mutant = neediest && next(neediest)
      if (neediest === undefined || mutant === undefined) break
      tried.add(mutant)
      neediest.turns++
      yield* meet(forms, mutant, states, neediest)
    }
    return new Map(states.map((state) => [state.trial, state]))
  })
