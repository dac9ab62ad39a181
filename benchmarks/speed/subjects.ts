/** Every project that is measured, how it is laid out in a scratch folder, and which work it gets. */
import * as Arr from "effect/Array"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { measureCommits } from "./commits.js"
import { type Generated, GENERATORS, manyFailures, manyFiles, slowSuite } from "./generated.js"
import { measureModule } from "./module.js"
import { measureProject } from "./project.js"
import { measureRejected } from "./rejected.js"
import { type Place, shell } from "./rounds.js"
import { Language, type Measured, type RealProject, type Work } from "./rows.js"

type Works = ReadonlyArray<Work>

export interface Subject {
  readonly name: string
  readonly works: Works
  /** Work that is too dear for the default run. */
  readonly onRequest?: Works
  readonly tenth?: string
  readonly measure: (works: Works, place: Place) => Promise<ReadonlyArray<Measured>>
}

const EVERYDAY: Works = ["hook", "hook-unchanged", "verify"]
const BASE: Works = ["base-fresh", "base"]
const SERVED: Works = ["verify-mcp", "verify-library", "fix-mcp", "fix-library"]
const COMMITS: Works = ["commits", "commits-fresh"]
const MODULE: Works = ["check", "check-library", "solve", "solve-mcp", "solve-library"]

const prepare = async (script: string, place: Place, ...args: ReadonlyArray<string>): Promise<void> => {
  const { exit, output } = await shell(`set -e\n${script}`, place, ...args)
  if (exit !== 0) throw new Error(output)
}

/** Its objects are packed, as those of a clone are. */
const COMMIT = `git init -q
git -c core.bigFileThreshold=1 add -A
git -c user.name=speed -c user.email=speed@invalid -c commit.gpgSign=false -c gc.auto=0 commit -qnm Start`

const CLONE = `git clone -q "$1" .
git -C "$1" ls-files -z --others --ignored --exclude-standard --directory | tar -C "$1" --null -T - -cf - | tar -xf -`

const generated = (
  name: string,
  works: Works,
  make: () => Generated,
  measure: (project: Generated, works: Works, place: Place) => ReturnType<Subject["measure"]> = measureProject
): Subject => ({
  name,
  works,
  measure: async (wanted, place) => {
    const project = make()
    for (const [path, text] of Object.entries(project.files)) {
      Fs.mkdirSync(Path.dirname(Path.join(place.cwd, path)), { recursive: true })
      Fs.writeFileSync(Path.join(place.cwd, path), text)
    }
    await prepare(`${project.install ?? ""}\n${COMMIT}`, place)
    return measure(project, wanted, place)
  }
})

const scaled = (what: string, size: number, works: Works, make: (size: number) => Generated): Array<Subject> => [
  generated(`${what}-${size}`, works, () => make(size)),
  { ...generated(`${what}-${size * 10}`, works, () => make(size * 10)), tenth: `${what}-${size}` }
]

const cloned = (project: RealProject, commits: number): Subject => ({
  name: project.name,
  works: [...EVERYDAY, "fix", ...COMMITS],
  onRequest: [...BASE, ...SERVED],
  measure: async (wanted, place) => {
    await prepare(CLONE, place, Path.resolve(project.directory))
    const [edits, walks] = Arr.partition(wanted, (work) => COMMITS.includes(work))
    // With no work to time, this still fills the caches.
    const rows = await measureProject(project, edits, place)
    await prepare("git reset -q --hard\ngit clean -qfd", place)
    return [...rows, ...(walks.length === 0 ? [] : await measureCommits(project, commits, walks, place))]
  }
})

export const subjects = (real: ReadonlyArray<RealProject>, commits: number): ReadonlyArray<Subject> => [
  ...Language.literals.map((language) =>
    generated(`small-${language}`, [...EVERYDAY, ...BASE, "fix", ...SERVED], () =>
      GENERATORS[language]({ tests: 100, hasDependency: true })
    )
  ),
  ...real.map((project) => cloned(project, commits)),
  ...Language.literals.map((language) =>
    generated(`module-${language}`, MODULE, () => GENERATORS[language]({ tests: 3 }), measureModule)
  ),
  generated(
    "slow-suite",
    ["rejected"],
    () => slowSuite(60),
    (project, _, place) => measureRejected(project, place)
  ),
  ...scaled("files", 5000, [...EVERYDAY, "base"], manyFiles),
  ...scaled("tests", 1000, [...EVERYDAY, "base"], (tests) => GENERATORS.python({ tests })),
  ...scaled("failures", 1000, ["fix"], manyFailures)
]
