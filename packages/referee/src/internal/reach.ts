/** The parts of the product that some tests probably reach, by the names that they mention. A wrong guess only costs a run. */
import { stem } from "@coder/host/Text"
import { type Site, sitesOf } from "@coder/syntax/Mutants"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { sourceFiles } from "./product.js"

const MOST_PARSED = 30
const DEEPEST = 3

export const wordsIn = (text: string): ReadonlySet<string> => new Set(text.match(/[A-Za-z_$][\w$]*/g))

/** Gives the sites that code with these words reaches: first those that it names, then those that they name. */
export type Reach = (words: ReadonlySet<string>) => ReadonlyArray<Site>

/** `tests` are the texts of the test files, by path. Only the source files most like them are read. */
export const reachIn = (snapshot: Snapshot, tests: ReadonlyMap<string, string>): Effect.Effect<Reach, VerifierError> =>
  Effect.gen(function* () {
    const words = wordsIn([...tests.values()].join("\n"))
    const paths = [...tests.keys()]
    const likeness = (path: string, text: string): number => {
      const defined = [...text.matchAll(/\b(?:def|function|func|fn|class|struct|type|const) +(?:\([^)]*\) )?([\w$]+)/g)]
      const isNamesake = paths.some(
        (test) => test === path || stem(test).toLowerCase().includes(stem(path).toLowerCase())
      )
      const isBeside = paths.some((test) => posix.dirname(test) === posix.dirname(path))
      return (
        defined.filter(([, name = ""]) => words.has(name)).length +
        10 * Number(isNamesake) +
        3 * Number(words.has(stem(path))) +
        Number(isBeside)
      )
    }
    const sites = [...(yield* readText(snapshot, yield* sourceFiles(snapshot)))]
      .filter(([path]) => !/(^|\/)(examples?|docs?|bench\w*|scripts|vendor)\/|\.(bench|d)\.\w+$|\.pyi$/.test(path))
      .map(([path, text]) => ({ path, text, score: likeness(path, text) }))
      .toSorted((a, b) => b.score - a.score)
      .slice(0, MOST_PARSED)
      .flatMap(({ path, text }) => sitesOf(path, text))

    return (start) => {
      const reached = new Set<Site>()
      let known = start
      for (let depth = 0; depth <= DEEPEST; depth++) {
        const fit = ({ name }: Site): number => {
          const [own = "", owner] = name.split(".").toReversed()
          const isOwned = owner !== undefined && known.has(owner)
          // A constructor, or a method such as `__eq__` or `fmt`, is called with no mention.
          if (!known.has(own)) return Number(isOwned && /^(__\w+__|constructor|fmt|from\w*|equals|toString)$/.test(own))
          return owner === undefined || isOwned ? 3 : 2
        }
        const found = sites.filter((site) => !reached.has(site) && fit(site) > 0).toSorted((a, b) => fit(b) - fit(a))
        for (const site of found) reached.add(site)
        known = new Set(found.flatMap(({ mentions }) => [...mentions]))
      }
      // A default export has whatever name a test gives it.
      return [...reached, ...sites.filter((site) => !reached.has(site))].filter(({ mutants }) => mutants.length > 0)
    }
  })
