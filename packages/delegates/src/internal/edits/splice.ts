/** Reads a code block as new versions of some of a file's functions. */
import { filled } from "./markers.js"
import { type Defined, definitions, likeness } from "./outline.js"

type Lines = ReadonlyArray<string>

/** An overloaded name does not say which function is meant. */
const functions = (all: ReadonlyArray<Defined>): ReadonlyArray<Defined> => {
  const counts = new Map<string, number>()
  for (const { name } of all) counts.set(name, (counts.get(name) ?? 0) + 1)
  return all.filter(({ kind, name }) => kind === "function" && counts.get(name) === 1)
}

const margin = (line = ""): number => line.search(/\S/)

/** Only the first lines of a function, as a reply quotes them or changes one of them. */
const isHead = (version: Lines, old: Lines): boolean =>
  version.length < old.length && version.every((line, at) => likeness(line, old[at] ?? "") >= 0.6)

const joined = (lines: Lines): string => lines.map((line) => line.trimEnd()).join("\n")

/**
 * The file with the block's functions in place of their namesakes. Undefined if that leaves some of the block
 * unused, so whatever else the block holds must be in the file already.
 */
export const spliced = (path: string, block: Lines, old: Lines): Lines | undefined => {
  const given = definitions(path, block) ?? []
  const versions = new Map(functions(given).map(({ name, first, last }) => [name, block.slice(first, last + 1)]))
  if (versions.size === 0) return undefined
  const had = definitions(path, old) ?? []
  const names = new Set(had.map(({ name }) => name))
  if (given.some(({ name }) => !names.has(name))) return undefined
  let result = old
  for (const { name, first, last } of functions(had).toReversed()) {
    const version = versions.get(name)
    if (version === undefined) continue
    const was = old.slice(first, last + 1)
    if (margin(version[0]) !== margin(was[0]) || isHead(filled(version), filled(was))) return undefined
    result = result.toSpliced(first, was.length, ...version)
  }
  const text = `\n${joined(result)}\n`
  const paragraphs = joined(block).match(/.+(?:\n.+)*/g) ?? []
  return paragraphs.every((paragraph) => text.includes(`\n${paragraph}\n`)) ? result : undefined
}

/** Whether the block only repeats functions of the file. */
export const quotes = (path: string, block: Lines, old: Lines): boolean => {
  const result = spliced(path, block, old)
  return result !== undefined && joined(result) === joined(old)
}
