/** The paths that a model most likely meant by one that does not exist. */
import { posix } from "node:path"

const pairs = (text: string): ReadonlySet<string> =>
  new Set(Array.from({ length: text.length - 1 }, (_, at) => text.slice(at, at + 2).toLowerCase()))

/** From 0 to 1, by the pairs of letters that both have. */
const likeness = (a: ReadonlySet<string>, b: ReadonlySet<string>): number =>
  (2 * [...a].filter((pair) => b.has(pair)).length) / Math.max(1, a.size + b.size)

export const nearest = (wanted: string, paths: ReadonlyArray<string>): ReadonlyArray<string> => {
  const [name, whole] = [pairs(posix.basename(wanted)), pairs(wanted)]
  return paths
    .map((path) => ({ path, score: likeness(name, pairs(posix.basename(path))) + likeness(whole, pairs(path)) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, 5)
    .map(({ path }) => path)
}
