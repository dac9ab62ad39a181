/** The places that a diff changes, and whether a pack shows them. */
import type { ContextPack } from "@coder/patch-units/ContextPack"

/** Lines of an old file, counted from 1: those changed, and three on each side. */
export interface Hunk {
  readonly path: string
  readonly lines: ReadonlyArray<number>
}

/** A new file has none. */
export const hunksOf = (diff: string): ReadonlyArray<Hunk> =>
  diff.split(/^(?=--- (?:a\/|\/dev\/null))/m).flatMap((section) => {
    const path = /^--- a\/(.*?)\t?$/m.exec(section)?.[1]
    if (path === undefined) return []
    return Array.from(section.matchAll(/^@@ -(\d+)(?:,(\d+))?/gm), ([, start, count = "1"]) => ({
      path,
      lines: Array.from({ length: Number(count) }, (_, index) => Number(start) + index)
    }))
  })

/** Reads the pack as a model would, by the numbers at its gaps. */
export const shows = ({ files }: ContextPack, { path, lines }: Hunk): boolean => {
  const content = files.find((file) => file.path === path)?.content
  const gaps = Array.from(content?.matchAll(/^\[\.\.\. lines (\d+)-(\d+) left out/gm) ?? [])
  const isLeftOut = (line: number) => gaps.some(([, from, to]) => Number(from) <= line && line <= Number(to))
  return content !== undefined && !lines.some(isLeftOut)
}
