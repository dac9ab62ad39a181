/** What some code leads to: the files that it imports or tests, and the definitions of the names that it uses. */
import * as Every from "@coder/syntax/EveryLanguage"
import * as FileKinds from "@coder/syntax/FileKinds"
import { Others } from "@coder/syntax/Languages"
import { groupBy } from "effect/Array"
import { posix } from "node:path"
import type { Corpus } from "./corpus.js"
import type { Definition } from "./document.js"
import * as Imports from "./imports.js"

/** How strongly something is reached, from 0 to 1, and in what way. */
export interface Lead {
  readonly strength: number
  readonly reason: string
}

const DEPTH = 4
/** How many definitions are followed further at each step, and how much of each. */
const FOLLOWED = { count: 40, lines: 150 }

const FOLDER_FILE = new RegExp(
  `/(${Every.navigations.flatMap(({ folderFile }) => folderFile ?? []).join("|")})(\\.test|\\.spec)?\\.\\w+$`
)

const subject = (path: string): string =>
  posix
    .basename(path.replace(FOLDER_FILE, ""))
    .replace(/\..*$/, "")
    .replace(/^_*(test[_-])?|[_-](test|spec)s?$/g, "")
    .replace(/s$/, "")
    .toLowerCase()

/** The source files that have the name of a test file. Those that it imports come before the others. */
export const namesakes = (
  tests: ReadonlyArray<string>,
  corpus: Corpus,
  imported: ReadonlyMap<string, Lead>
): ReadonlyMap<string, Lead> => {
  if (tests.length === 0) return new Map()
  const sources = [...corpus.texts.keys()].filter((path) => FileKinds.isSource(path) && !FileKinds.belongsToTests(path))
  const subjects = groupBy(sources, (path) => `/${subject(path)}`)
  return new Map(
    tests.flatMap((test) => {
      const all = subjects[`/${subject(test)}`] ?? []
      const reached = all.filter((path) => imported.has(path))
      const likely = reached.length > 0 ? reached : all
      return likely.map(
        (path) => [path, { strength: likely.length ** -0.5, reason: `has the name of ${test}` }] as const
      )
    })
  )
}

/** 1 for a direct import, less with each step, and hardly less through a re-export. */
export const imported = (seeds: ReadonlyArray<string>, imports: Imports.Imports): ReadonlyMap<string, Lead> => {
  const leads = new Map(seeds.map((path) => [path, { strength: 1, reason: "named in a failure" }]))
  let frontier = seeds
  for (let depth = 0; depth < DEPTH; depth++) {
    frontier = frontier.slice(0, 60).flatMap((from) => {
      const strength = (leads.get(from)?.strength ?? 0) * (depth === 0 ? 1 : Imports.isFacade(from) ? 0.9 : 0.5)
      const reached = imports.of(from).filter((path) => !leads.has(path))
      for (const path of reached) {
        const isBeside =
          Imports.navigationOf(from)?.folderIsPackage === true && posix.dirname(from) === posix.dirname(path)
        leads.set(path, { strength, reason: `${isBeside ? "in the package of" : "imported by"} ${from}` })
      }
      return reached
    })
  }
  return leads
}

/** Code that uses names. Its `path` is empty if it is in no file. */
export interface User {
  readonly text: string
  readonly path: string
  readonly name: string
  readonly strength: number
}

/** Follows names from the given code to their definitions, and on from there. A name with many homes says little. */
export const used = (
  start: ReadonlyArray<User>,
  corpus: Corpus,
  near: ReadonlyMap<string, Lead>
): ReadonlyMap<Definition, Lead> => {
  const seen = new Set<string>()
  const leads = new Map<Definition, Lead>()
  let frontier = start
  for (let depth = 0; depth < DEPTH; depth++) {
    const next = frontier.flatMap((user) => {
      const code = user.path === "" ? user.text : user.text.replace(Others.COMMENTS, "")
      return (code.match(/[A-Za-z_$][\w$]{2,}/g) ?? []).flatMap((name) => {
        if (seen.has(name)) return []
        seen.add(name)
        const homes = corpus.definitions(name).filter(({ path }) => near.has(path) || !FileKinds.belongsToTests(path))
        const pull = ({ path }: Definition): number => (path === user.path ? 2 : 0.3 + (near.get(path)?.strength ?? 0))
        const total = homes.reduce((sum, home) => sum + pull(home), 0)
        const reason = `defines ${name}, which ${user.name} uses`
        return homes.map((home) => ({ home, reason, strength: (user.strength * pull(home)) / total }))
      })
    })
    for (const { home, ...lead } of next) leads.set(home, lead)
    frontier = next
      .toSorted((a, b) => b.strength - a.strength)
      .slice(0, FOLLOWED.count)
      .map(({ home: { path, name, line, end }, strength }) => ({
        text: corpus
          .lines(path)
          .slice(line, Math.min(end, line + FOLLOWED.lines))
          .join("\n"),
        path,
        name,
        strength: strength * 0.4
      }))
  }
  return leads
}
