/** Reads a code block as new versions of some of a file's functions. */
import { type Defined, definitions } from "./outline.js"

type Lines = ReadonlyArray<string>

/** An overloaded name does not say which function is meant. */
const functions = (path: string, lines: Lines): ReadonlyArray<Defined> => {
  const all = definitions(path, lines) ?? []
  const counts = new Map<string, number>()
  for (const { name } of all) counts.set(name, (counts.get(name) ?? 0) + 1)
  return all.filter(({ kind, name }) => kind === "function" && counts.get(name) === 1)
}

const margin = (line = ""): number => line.search(/\S/)

const joined = (lines: Lines): string => lines.map((line) => line.trimEnd()).join("\n")

/**
 * The file with the block's functions in place of their namesakes. Undefined if that leaves some of the block
 * unused, so whatever else the block holds must be in the file already.
 */
export const spliced = (path: string, block: Lines, old: Lines): Lines | undefined => {
  const written = new Map(functions(path, block).map((one) => [one.name, block.slice(one.first, one.last + 1)]))
  if (written.size === 0) return undefined
  const result = functions(path, old).reduceRight((lines, { name, first, last }) => {
    const version = written.get(name)
    const fits = version !== undefined && margin(version[0]) === margin(old[first])
    return fits ? lines.toSpliced(first, last - first + 1, ...version) : lines
  }, old)
  const text = `\n${joined(result)}\n`
  const paragraphs = joined(block).match(/.+(?:\n.+)*/g) ?? []
  return paragraphs.every((paragraph) => text.includes(`\n${paragraph}\n`)) ? result : undefined
}

/** Whether the block gives functions of the file anew, and does not only quote them. */
export const renews = (path: string, block: Lines, old: Lines): boolean =>
  joined(spliced(path, block, old) ?? old) !== joined(old)
