/** Small readers of text and names. */
import * as path from "node:path"

/** The first group of every match. */
export const captures = (text: string, pattern: RegExp): ReadonlyArray<string> =>
  [...text.matchAll(pattern)].flatMap((match) => match[1] ?? [])

/** A file's name without its folder and its extensions. */
export const stem = (file: string): string => path.basename(file).replace(/(?<=.)\..*$/, "")
