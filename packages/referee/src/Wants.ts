/** What tests go without in the sandbox, though their user has it. It is found from what they do, never from what they say. */
import { within } from "@coder/host/Disk"
import { type Connection, Sandbox } from "@coder/host/Sandbox"
import { listed } from "@coder/host/Text"
import { belongsToTests, isFixture } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import { item } from "@coder/verifier/Doubts"
import { isRed } from "@coder/verifier/Results"
import { canSelect } from "@coder/verifier/Selection"
import type { ReviewItem } from "@coder/verifier/Verdict"
import * as Withheld from "@coder/verifier/Withheld"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import type { Baseline } from "./Baseline.js"
import { casesOf, idsWith, type Running } from "./internal/hearing.js"
import { differing, fewest, type Step, type Trial, trialOf } from "./internal/lending.js"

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

const isDoubtful = ({ status }: Check.TestResult): boolean => status !== "passed"

/** The tests that are red or skipped, and the whole of each test file that names something withheld. */
const stepsOf = (results: Results, naming: ReadonlyArray<string>): ReadonlyArray<Step> =>
  results.map((result) => {
    const cases = casesOf(result)
    const names = ({ file }: Check.TestResult): boolean =>
      naming.some((path) => file === undefined || isFixture(path) || path === file || Path.dirname(path) === file)
    const named = cases.filter(names)
    const files = Arr.dedupe(named.map(({ file }) => file)).map((file) => ({ file }))
    const whole = canSelect(result, files) ? files : named
    const failed = result.exitCode !== 0 && !cases.some(isRed) ? [{}] : []
    return { result, only: [...cases.filter((test) => isDoubtful(test) && !names(test)), ...whole, ...failed] }
  })

const testFiles = (snapshot: Snapshot, results: Results): Running<ReadonlyArray<string>> =>
  Effect.map(snapshot.files, (files) => {
    const reported = new Set(results.flatMap(casesOf).map(({ file }) => file))
    const isTest = (path: string): boolean =>
      reported.has(path) ||
      isFixture(path) ||
      (belongsToTests(path) && (reported.has(undefined) || reported.has(Path.dirname(path))))
    return files.map(({ path }) => path).filter(isTest)
  })

/** Those of `things` that the project or a failure names. No test is tried with the others. */
const named = (snapshot: Snapshot, results: Results, things: ReadonlyArray<Thing>): Running<ReadonlyArray<Thing>> =>
  Effect.map(Withheld.mentions(snapshot, things), (mentions) => {
    const failures = results.flatMap((result) => [
      result.exitCode === 0 ? "" : result.output,
      ...(result.tests ?? []).map(({ message = "" }) => message)
    ])
    const words = new Set(failures.join("\n").split(/[^\w.-]+/))
    return things.filter((thing) => mentions.has(thing) || words.has(Withheld.wordFor(thing)))
  })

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

const wantOf = ({ address, port, local }: Connection): Pick<Want, "kind" | "name"> => {
  if (port === 0) return { kind: "socket", name: address }
  return local && port !== 53 ? { kind: "port", name: String(port) } : { kind: "network", name: "network" }
}

const refusedIn = (results: Results): ReadonlyArray<Pick<Want, "kind" | "name">> =>
  results.flatMap(({ connections = [] }) => connections.filter(({ refused }) => refused).map(wantOf))

const isSame = (a: Pick<Want, "kind" | "name">, b: typeof a): boolean => a.kind === b.kind && a.name === b.name

/**
 * The refused connections that the red and skipped tests make when they run alone. For red tests, one that a green test
 * makes too is not what they fail for. A skip is often decided while the tests are collected, and so in every run.
 */
const connectionsWanted = (snapshot: Snapshot, results: Results, alone: Results, timeout: Duration.DurationInput) =>
  Effect.gen(function* () {
    const refused = Arr.dedupeWith(Arr.intersectionWith(isSame)(refusedIn(results), refusedIn(alone)), isSame)
    const doubtful = results
      .filter((result) => refusedIn([result]).length > 0)
      .flatMap(casesOf)
      .filter(isDoubtful)
    if (refused.length === 0 || doubtful.length === 0) return []
    const green = results.map((result) => {
      const only = (result.tests ?? []).filter((test) => !isDoubtful(test)).slice(0, 1)
      return { result, only: canSelect(result, only) ? only : [] }
    })
    const isControlled = doubtful.every(isRed) && green.some(({ only }) => only.length > 0)
    const always = isControlled ? refusedIn(yield* trialOf(snapshot, green, timeout)([])) : []
    const tests = doubtful.map(({ id }) => id)
    return Arr.differenceWith(isSame)(refused, always).map((want): Want => ({ ...want, tests }))
  })

/** With no sandbox, nothing can be sealed, so a skipped test is taken to want what its own file names. */
const byNameAlone = (
  results: Results,
  naming: ReadonlyMap<Thing, ReadonlyArray<string>>,
  nameOf: (thing: Thing) => string
) =>
  [...naming].flatMap(([thing, files]): ReadonlyArray<Want> => {
    const tests = results
      .flatMap(casesOf)
      .filter(
        ({ status, file = "" }) =>
          status === "skipped" && files.some((path) => [path, Path.dirname(path)].includes(file))
      )
    return tests.length === 0 ? [] : [{ kind: thing.kind, name: nameOf(thing), tests: tests.map(({ id }) => id) }]
  })

/**
 * What the commands that gave `results` on `snapshot` went without. It runs nothing if every test passed and no test file
 * names anything withheld. Otherwise those tests run again, sealed, with what the project names lent.
 */
export const of: (
  snapshot: Snapshot,
  results: Results,
  options: { readonly timeout: Duration.DurationInput }
) => Running<ReadonlyArray<Want>> = Effect.fn("coder.wants")(function* (snapshot, all, { timeout }) {
  const results = all.filter(({ timedOut, breakage }) => !timedOut && breakage !== "no-tests")
  const withheld = yield* Withheld.all(snapshot)
  const nameOf = (thing: Thing): string => shown(snapshot, thing, withheld.includes(thing))
  const naming = yield* Withheld.mentions(snapshot, withheld, yield* testFiles(snapshot, results))
  if ((yield* (yield* Sandbox).isolation) === "process") return byNameAlone(results, naming, nameOf)
  const steps = stepsOf(results, [...naming.values()].flat())
  if (steps.every(({ only }) => only.length === 0)) return []

  const trial = trialOf(snapshot, steps, timeout)
  // A library reads `.env` unasked, so the repository's own files are lent whether or not it names them.
  const [variables, files] = Arr.partition(withheld, ({ kind }) => kind === "file")
  let lent = [...files, ...(yield* named(snapshot, results, variables))]
  let withAll = yield* trial(lent, true)
  const sought = Arr.dedupe(withAll.flatMap((result) => result.sought ?? []))
  const leaves = sought.filter(
    (path) => ![...sought, snapshot.directory].some((other) => other !== path && within(path, other))
  )
  const hidden = yield* named(
    snapshot,
    results,
    leaves.map((name) => ({ kind: "file", name }))
  )
  if (hidden.length > 0) withAll = yield* trial((lent = [...lent, ...hidden]))

  const found =
    lent.length > 0 && differing(results, withAll).length > 0 ? yield* dependedOn(trial, lent, withAll) : undefined
  const tests = found?.tests.map(({ id }) => id) ?? []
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

const EXPLAINED: Readonly<Record<Want["kind"], (name: string) => string>> = {
  variable: (name) => `the variable ${name}. ${lend("env", `[${name}]`)}`,
  file: (name) => `${name}. ${lend("readable", `[${JSON.stringify(name)}]`)}`,
  port: (name) =>
    `the server on this machine's port ${name}. Start a fresh one for each run with \`verify.services\` in coder.yaml, or lend it with \`sandbox.ports: [${name}]\``,
  socket: (name) =>
    `the server at ${name}. Have them connect to a port, and start a server there with \`verify.services\` in coder.yaml`,
  network: () => `the network. ${lend("network", "true")}`
}

/** The cause and its cure. */
export const describe = ({ kind, name, tests }: Want): string =>
  `The sandbox keeps from ${listed(tests, 2)} ${EXPLAINED[kind](name)}, or run \`coder init\`.`

/** Its id stays as tests come and go, so one who means to go without can accept it once and for all. */
export const itemOf = (want: Want): ReviewItem => ({
  ...item({ kind: "withheld", file: "", line: 0, message: `${want.kind} ${want.name}` }),
  message: describe(want)
})
