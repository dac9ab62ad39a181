/** The files that a planned unit may change, from those that rank highest for its goal. Pure. */
import * as Every from "@coder/syntax/EveryLanguage"
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import { Others } from "@coder/syntax/Languages"
import * as Arr from "effect/Array"
import { posix } from "node:path"
import type { PatchUnit } from "../../PatchUnit.js"
import { keepingTests } from "../../Policy.js"
import { protection } from "../protection.js"

export interface Ranked {
  readonly path: string
  readonly reason: string
  /** It may hold inline tests or doctests, whose protection its exact path would lift. */
  readonly holdsTests?: boolean | undefined
}

export type Kind = "code" | "findings" | "tests" | "contracts" | "docs"

const CONTRACTS = [
  "**/{contract,contracts,schema,schemas}/**",
  "*{contract,schema,openapi}*",
  ...Every.paths.flatMap(({ contractGlobs = [] }) => contractGlobs)
]

const isProduct = (path: string): boolean => !FileKinds.belongsToTests(path) && !FileKinds.isDocument(path)

const WANTS: Readonly<Record<Kind, (path: string) => boolean>> = {
  code: isProduct,
  findings: () => true,
  tests: FileKinds.isTestFile,
  contracts: (path) => isProduct(path) && CONTRACTS.some((glob) => Glob.allows(glob, path)),
  docs: (path) => FileKinds.isDocument(path) && !FileKinds.belongsToTests(path)
}

/** Whether a file is the business of this kind of unit. */
export const wants = (kind: Kind, path: string): boolean => WANTS[kind](path)

/** How many files a unit names, and how much it may change. There is room for two new files. */
export const SIZES = {
  code: { files: 5, lines: 400 },
  findings: { files: 4, lines: 400 },
  tests: { files: 2, lines: 400 },
  contracts: { files: 3, lines: 200 },
  docs: { files: 3, lines: 200 }
} as const

const NEW_FILES = 2

/** A path that a pattern can spell as it is. */
const isPlain = (path: string): boolean =>
  /^[^\\*]+$/.test(path) &&
  Glob.problem(path) === undefined &&
  Glob.normalize(path) === path &&
  !FileKinds.isSecret(path) &&
  path.split("/").every((segment) => segment.trim() !== "" && segment !== ".")

/** Files of that folder alone. A folder such as `[id]` is itself a pattern, unless its brackets are escaped. */
const beside = (path: string, names = "*"): string =>
  `${posix.dirname(path).replace(/[()[\]{}?!+@|]/g, "\\$&")}/${names}`

const TEST_NAMES = Every.paths.flatMap(({ testGlobs = [] }) => testGlobs).filter((glob) => !glob.includes("/"))

const testsBeside = (path: string): ReadonlyArray<string> =>
  FileKinds.belongsToTests(`${posix.dirname(path)}/`)
    ? [beside(path)]
    : TEST_NAMES.filter((glob) => Glob.allows(glob, path)).map((glob) => beside(path, glob))

/** Where each kind of file is likeliest to go, in a project that has none. */
const USUAL: Readonly<Record<Kind, ReadonlyArray<string>>> = {
  code: ["./*", "src/*"],
  findings: ["./*"],
  tests: ["tests/*", "test/*", ...TEST_NAMES.map((glob) => `./${glob}`)],
  contracts: ["./*", "src/*"],
  docs: ["./README*", "docs/*"]
}

/** Source files that the goal spells out, which may be yet to be made. */
const spelledIn = (goal: string): ReadonlyArray<string> =>
  (goal.match(/(?<![\w./:-])(?:[\w-][\w.-]*\/)+[\w-][\w.-]*\.\w+/g) ?? [])
    .filter((path) => isPlain(path) && FileKinds.isSource(path) && isProduct(path))
    .slice(0, SIZES.code.files)

type Bounds = Pick<PatchUnit, "allowed_files" | "context_pack" | "max_files_changed" | "max_lines_changed">

export const boundsOf = (
  kind: Kind,
  unit: Pick<PatchUnit, "goal" | "verification_commands">,
  ranked: ReadonlyArray<Ranked>
): Bounds => {
  const isOpen = (path: string): boolean =>
    kind === "tests" || [true, false].every((exists) => protection(unit, path, { exists }) === undefined)
  // A ranking fills its room with whatever shares a word, which is no reason to change a dotfile or another's code.
  const isLikely = (path: string): boolean =>
    unit.goal.includes(path) ||
    kind === "findings" ||
    (!/(^|\/)\./.test(path) &&
      !Others.VENDORED.test(path) &&
      (kind !== "code" || FileKinds.isSource(path) || unit.goal.includes(posix.basename(path))))
  const usable = ranked.filter(({ path }) => isPlain(path) && isOpen(path) && isLikely(path))
  const own = usable.filter(({ path }) => wants(kind, path))
  // Where a project keeps no contracts apart, its types are in its code.
  const chosen = kind === "contracts" && own.length === 0 ? usable.filter(({ path }) => isProduct(path)) : own
  const files = chosen.slice(0, SIZES[kind].files)
  const paths = files.map(({ path }) => path)
  const names = files.flatMap(({ path, holdsTests }) =>
    holdsTests !== true ? [path] : kind === "findings" ? [keepingTests(path)] : []
  )
  const allowed = {
    code: [...names, ...[...paths, ...spelledIn(unit.goal)].map((path) => beside(path))],
    findings: names,
    tests: paths.flatMap(testsBeside),
    contracts: [...names, ...paths.map((path) => beside(path))],
    docs: [...names, ...paths.map((path) => beside(path, `*${posix.extname(path) || ".md"}`))]
  }[kind]
  return {
    allowed_files: allowed.length === 0 ? USUAL[kind] : Arr.dedupe(allowed),
    context_pack: { files: files.map(({ path, reason }) => ({ path, reason })) },
    max_files_changed: SIZES[kind].files + NEW_FILES,
    max_lines_changed: SIZES[kind].lines
  }
}
