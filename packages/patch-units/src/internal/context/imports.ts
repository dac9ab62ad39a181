/** Which of the repository's files a file imports. */
import * as Every from "@coder/syntax/EveryLanguage"
import { isTestFile } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import { groupBy } from "effect/Array"
import { posix } from "node:path"
import { type Corpus, kinship } from "./corpus.js"

export interface Imports extends Languages.Repository {
  readonly of: (path: string) => ReadonlyArray<string>
}

export const navigationOf = (path: string): Languages.Navigation | undefined =>
  Languages.ofPath(path)?.navigation ?? Every.navigations.find(({ embeddedIn }) => embeddedIn?.test(path) === true)

/** A file that mostly passes on what other files define. */
export const isFacade = (path: string): boolean => navigationOf(path)?.facade?.test(path) === true

export const make = (corpus: Corpus): Imports => {
  const paths = [...corpus.texts.keys()]
  const byName = groupBy(paths, (path) => `/${posix.basename(path)}`)
  const byFolder = groupBy(paths, (path) => `/${posix.dirname(path)}`)
  const inFolder = (folder: string): ReadonlyArray<string> => byFolder[`/${folder}`] ?? []
  const named = (name: string): ReadonlyArray<string> => byName[`/${name}`] ?? []

  const endingIn = (suffix: string, from: string): ReadonlyArray<string> => {
    const all = named(posix.basename(suffix)).filter((path) => `/${path}`.endsWith(`/${suffix}`))
    const closeness = (path: string): number => kinship(path, from) * 10 - path.split("/").length
    const best = Math.max(...all.map(closeness))
    return all.filter((path) => closeness(path) === best).slice(0, 3)
  }

  const repository = { texts: corpus.texts, named, endingIn, inFolder, isTestFile }
  const readers = new Map(Every.navigations.map((navigation) => [navigation, navigation.imports(repository)]))

  const of = (path: string): ReadonlyArray<string> => {
    const navigation = navigationOf(path)
    const read = navigation && readers.get(navigation)
    return [...new Set(read?.(path, corpus.texts.get(path) ?? ""))].filter((other) => other !== path)
  }
  return { ...repository, of }
}
