/** What tests go without in the sandbox, though their user has it. It is found from what they do, never from what they say. */
import { within } from "@coder/host/Disk"
import { Sandbox } from "@coder/host/Sandbox"
import { listed } from "@coder/host/Text"
import { belongsToTests } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import { item } from "@coder/verifier/Doubts"
import * as Memory from "@coder/verifier/Memory"
import { isRed } from "@coder/verifier/Results"
import type { ReviewItem } from "@coder/verifier/Verdict"
import * as Withheld from "@coder/verifier/Withheld"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import type { Baseline } from "./Baseline.js"
import { connectionsWanted, refusedIn } from "./internal/connections.js"
import { casesOf, idsWith, isDoubtful, placesOf, type Running } from "./internal/hearing.js"
import { innocenceOf } from "./internal/innocence.js"
import { differing, fewest, type Trial, trialOf } from "./internal/lending.js"
import type { Step } from "./Runs.js"

type Results = ReadonlyArray<Check.Result>
type Thing = Withheld.Thing

/** Something that the sandbox keeps from tests that need it. */
export interface Want {
  readonly kind: "variable" | "file" | "port" | "socket" | "network"
  /** A file is named as `sandbox.readable` would list it, beside the commands' folder. */
  readonly name: string
  /** The tests that are red or skipped without it, or that go another way with it. */
  readonly tests: ReadonlyArray<string>
  /** Whether a test is red even with all the variables and files that it wants. */
  readonly staysRed?: boolean | undefined
}

/**
 * The tests that are red or skipped, and each test file that names something withheld. If other code that the checks opened
 * names one, any test may depend on it, and all run.
 */
const stepsOf = (results: Results, naming: ReadonlyArray<string>): ReadonlyArray<Step> =>
  results.map((result) => {
    const cases = casesOf(result)
    const seen = new Set(result.opened ?? naming)
    const places = new Set(cases.map(({ file }) => file))
    const holders = naming
      .filter((path) => seen.has(path))
      .map((path) => placesOf(path).filter((one) => places.has(one)))
    const files = new Set<string | undefined>(holders.flat())
    const isWhole = holders.some(({ length }) => length === 0) || (result.exitCode !== 0 && !cases.some(isRed))
    const doubtful = cases.filter((test) => isDoubtful(test) && !files.has(test.file))
    return { result, only: isWhole ? "all" : [...doubtful, ...[...files].map((file) => ({ file }))] }
  })

/** The files that name something withheld. A test that names the home folder's cache may look there too. */
const namingFiles = (snapshot: Snapshot): Running<ReadonlyMap<Thing, ReadonlyArray<string>>> =>
  Effect.gen(function* () {
    const cache = Withheld.homeCache()
    const all = yield* Withheld.mentions(snapshot, [...(yield* Withheld.all(snapshot)), cache])
    return new Map([...all].map(([thing, paths]) => [thing, thing === cache ? paths.filter(belongsToTests) : paths]))
  })

/** The files whose opening {@link of} asks about. Watch them in the run. */
export const watched = (snapshot: Snapshot): Running<ReadonlyArray<string>> =>
  Effect.map(namingFiles(snapshot), (naming) => [...new Set([...naming.values()].flat())])

/** Those of `things` that the project or a failure names. No test is tried with the others. */
const named = (
  things: ReadonlyArray<Thing>,
  mentions: ReadonlyMap<Thing, unknown>,
  results: Results
): ReadonlyArray<Thing> => {
  const failures = results.flatMap((result) => [
    result.exitCode === 0 ? "" : result.output,
    ...(result.tests ?? []).map(({ message = "" }) => message)
  ])
  const words = new Set([...failures.join("\n").split(/[^\w.-]+/), ...[...mentions.keys()].flatMap(Withheld.wordsFor)])
  return things.filter((thing) => Withheld.wordsFor(thing).some((word) => words.has(word)))
}

const foldersAbove = (path: string): ReadonlyArray<string> => {
  const folder = Path.dirname(path)
  return folder === path ? [] : [folder, ...foldersAbove(folder)]
}

/** The hidden files that a traced run looked for, without the folders that only lead to one. */
const soughtIn = (snapshot: Snapshot, results: Results): Running<ReadonlyArray<Thing>> => {
  const sought = [...new Set(results.flatMap((result) => result.sought ?? []))]
  const above = new Set([...sought, snapshot.directory].flatMap(foldersAbove))
  const isLeaf = (path: string) => !above.has(path)
  return Effect.map(
    Effect.filter(sought.filter(isLeaf), (path) => Withheld.isOriginal(snapshot, path), { negate: true }),
    (paths) => paths.map((name) => ({ kind: "file", name }))
  )
}

const shown = ({ directory }: Snapshot, { kind, name }: Thing, root: boolean): string => {
  if (kind === "variable") return name
  if (root) return Path.relative(directory, name)
  return within(Os.homedir(), name) ? Path.join("~", Path.relative(Os.homedir(), name)) : name
}

/** The least of `things` that changes how tests go, shown twice against a run with nothing lent. */
const dependedOn = (trial: Trial, things: ReadonlyArray<Thing>, withAll: Results) =>
  Effect.gen(function* () {
    const control = yield* trial([])
    const changed = differing(control, withAll)
    if (changed.length === 0) return undefined
    // A test that goes another way from one run to the next is flaky, and wants nothing.
    const flaky = new Set(differing(control, yield* trial([])).map(({ id }) => id))
    const steady = changed.filter(({ id }) => !flaky.has(id))
    const changesAll = (some: ReadonlyArray<Thing>) =>
      Effect.map(trial(some), (results) => {
        const now = new Map(differing(control, results).map(({ id, status }) => [id, status]))
        return steady.every(({ id, status }) => now.get(id) === status)
      })
    if (steady.length === 0) return undefined
    const least = yield* fewest(things, changesAll)
    return (yield* changesAll(least)) ? { least, tests: steady } : undefined
  })

/** With no sandbox, nothing can be sealed, so a skipped test is taken to want what its own file names. */
const byNameAlone = (
  results: Results,
  naming: ReadonlyMap<Thing, ReadonlyArray<string>>,
  nameOf: (thing: Thing) => string
) =>
  [...naming].flatMap(([thing, files]): ReadonlyArray<Want> => {
    const places = new Set(files.flatMap((path) => [path, Path.dirname(path)]))
    const tests = results.flatMap(casesOf).filter(({ status, file = "" }) => status === "skipped" && places.has(file))
    return tests.length === 0 ? [] : [{ kind: thing.kind, name: nameOf(thing), tests: tests.map(({ id }) => id) }]
  })

/**
 * What the commands that gave `results` on `snapshot` went without. It runs nothing if every test passed and nothing
 * that they opened names anything withheld. Otherwise those tests run again, sealed, with what the project names lent.
 */
export const of: (
  snapshot: Snapshot,
  results: Results,
  options: { readonly timeout: Duration.DurationInput }
) => Running<ReadonlyArray<Want>> = Effect.fn("coder.wants")(function* (snapshot, all, { timeout }) {
  const results = all.filter(({ timedOut, breakage }) => !timedOut && breakage !== "no-tests")
  const withheld = yield* Withheld.all(snapshot)
  const nameOf = (thing: Thing): string =>
    shown(
      snapshot,
      thing,
      withheld.some(({ name }) => name === thing.name)
    )
  const naming = yield* namingFiles(snapshot)
  if ((yield* (yield* Sandbox).isolation) === "process") return byNameAlone(results, naming, nameOf)
  const steps = stepsOf(results, [...naming.values()].flat())
  if (steps.every(({ only }) => only.length === 0)) return yield* connectionsWanted(snapshot, results, [], timeout)

  const innocence = yield* innocenceOf(snapshot, steps, naming)
  if (innocence !== undefined && (yield* Memory.recall(innocence)) === true)
    return yield* connectionsWanted(snapshot, results, [], timeout)

  const trial = trialOf(snapshot, steps, timeout)
  // A library reads `.env` unasked, so the repository's own files are lent whether or not it names them.
  const [variables, files] = Arr.partition(withheld, ({ kind }) => kind === "file")
  let lent = [...files, ...named(variables, naming, results)]
  let withAll = yield* trial(lent, true)
  const sought = yield* soughtIn(snapshot, withAll)
  const hidden = named(sought, yield* Withheld.mentions(snapshot, sought), results)
  if (hidden.length > 0) withAll = yield* trial((lent = [...lent, ...hidden]))

  const differs = lent.length > 0 && differing(results, withAll).length > 0
  const used = [...files, ...sought].map(({ name }): Memory.Source => [name, 1])
  yield* Memory.restOn(used)
  if (innocence !== undefined && !differs && refusedIn(withAll).length === 0)
    yield* Memory.keep(innocence, true, { sources: [...used, ...(yield* Memory.ofRun(snapshot, results))] })
  const found = differs ? yield* dependedOn(trial, lent, withAll) : undefined
  // An id that only the sealed run gave may hold a secret, as a parameter.
  const known = new Set(results.flatMap(casesOf).map(({ id }) => id))
  const tests = found?.tests.map(({ id }) => id).filter((id) => known.has(id)) ?? []
  const staysRed = withAll.flatMap(casesOf).some(isRed) && refusedIn(withAll).length === 0
  return [
    ...(found?.least ?? []).map((thing) => ({ kind: thing.kind, name: nameOf(thing), tests, staysRed })),
    ...(yield* connectionsWanted(snapshot, results, withAll, timeout))
  ]
})

/** The same for a candidate whose checks are green, if it skips a test that the baseline did not, as one that did not load there. */
export const ofNewSkips = (baseline: Baseline, changed: Snapshot, results: Results): Running<ReadonlyArray<Want>> => {
  const known = idsWith(baseline.results, "skipped")
  const isNew = [...idsWith(results, "skipped")].some((id) => !known.has(id))
  return isNew ? of(changed, results, baseline) : Effect.succeed([])
}

const lend = (key: string, value: string): string =>
  `To lend it, add \`${key}: ${value}\` under \`sandbox\` in coder.yaml`

const EXPLAINED: Readonly<Record<Want["kind"], (name: string) => readonly [what: string, cure: string]>> = {
  variable: (name) => [`the variable ${name}`, lend("env", `[${name}]`)],
  file: (name) => [name, lend("readable", `[${JSON.stringify(name)}]`)],
  port: (name) => [
    `the server on this machine's port ${name}`,
    `Start a fresh one for each run with \`verify.services\` in coder.yaml, or lend it with \`sandbox.ports: [${name}]\``
  ],
  socket: (name) => [
    `the server at ${name}`,
    "Have them connect to a port, and start a server there with `verify.services` in coder.yaml"
  ],
  network: () => ["the network", lend("network", "true")]
}

/** The cause and its cure. */
export const describe = ({ kind, name, tests }: Want): string => {
  const [what, cure] = EXPLAINED[kind](name)
  return `The sandbox withholds ${what} from ${listed(tests, 2) || "checks that use it"}. ${cure}, or run \`coder init\`.`
}

/** Its id stays as tests come and go, so one who means to go without can accept it once and for all. */
export const itemOf = (want: Want): ReviewItem => ({
  ...item({ kind: "withheld", file: "", line: 0, message: `${want.kind} ${want.name}` }),
  message: describe(want)
})
