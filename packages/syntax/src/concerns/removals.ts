/** What a change takes away: files, definitions, and files' places in the build. */
import { stem } from "@coder/host/Text"
import { posix } from "node:path"
import { ofPath } from "../Languages.js"
import { type Code, mentions, ownName } from "./code.js"
import type { Concern } from "./concern.js"

export interface File {
  readonly path: string
  readonly before: string | undefined
  readonly after: string | undefined
  /** Undefined for a file in no language of ours. */
  readonly old: () => Code | undefined
  readonly code: Code | undefined
}

export const lineAt = (source: string, at: number): number => source.slice(0, at).split("\n").length

/** A file that is moved keeps most of its lines: its imports and its package line may change. Git asks for only half. */
const KEPT_BY_A_MOVE = 0.7

/** The new file that holds most of a deleted one's lines. */
const renamed = ({ before = "" }: File, files: ReadonlyArray<File>): File | undefined => {
  const lines = before.split("\n").filter((line) => line.trim() !== "")
  return files.find((other) => {
    const kept = new Set(other.before === undefined ? other.after?.split("\n") : [])
    return kept.size > 0 && lines.filter((line) => kept.has(line)).length >= KEPT_BY_A_MOVE * lines.length
  })
}

/** A file that is still there but is no longer built, with the text that would build it again. */
export const unbuilt = (file: File, files: ReadonlyArray<File>): ReadonlyArray<readonly [Concern, string]> => {
  const { path, before, after } = file
  const signs = ofPath(path)?.signs
  if (before === undefined || signs === undefined) return []
  const concern = (line: number, message: string): Concern => ({ kind: "silenced-file", file: path, line, message })
  if (after === undefined) {
    const to = renamed(file, files)?.path
    const isHidden = to !== undefined && (ofPath(to) === undefined || signs.unbuilt?.test(to) === true)
    return isHidden ? [[concern(1, `The file is taken out of the build, as ${to}.`), before]] : []
  }
  if (signs.inclusion === undefined) return []
  const kept = new Set(
    files.flatMap(({ code }) => [...(code?.masked.matchAll(signs.inclusion ?? /$^/g) ?? [])].map((match) => match[1]))
  )
  const lost = [...before.matchAll(signs.inclusion)].filter(
    ([, name = ""]) =>
      !kept.has(name) && !files.some((other) => other.after === undefined && mentions(other.path, name))
  )
  const restored = [after, ...lost.map(([line]) => line)].join("\n")
  return lost.map(({ index, 1: name }) => [
    concern(lineAt(before, index), `${name} is taken out of the build.`),
    restored
  ])
}

/** Files and public definitions that are gone, not moved, and that the task does not name. */
export const removals = (file: File, files: ReadonlyArray<File>, task: string): ReadonlyArray<Concern> => {
  const { path, before, after } = file
  if (before === undefined) return []
  const concern = (line: number, what: string): Concern => ({
    kind: "removed",
    file: path,
    line,
    message: `${what} is removed, and the task does not mention it.`
  })
  const isNamed = [path, posix.basename(path), stem(path), `${posix.dirname(path)}/`].some((name) =>
    mentions(task, name)
  )
  if (after === undefined && (isNamed || renamed(file, files) !== undefined)) return []
  const now = new Set(file.code?.declarations.map(({ name }) => name))
  const declared = file.old()?.declarations.filter(({ kind, isPublic }) => isPublic && kind !== "value") ?? []
  const isMoved = (name: string): boolean =>
    files.some((other) => {
      const count = (code: Code | undefined): number =>
        code?.declarations.filter((one) => ownName(one) === name).length ?? 0
      return other === file ? count(other.code) >= count(other.old()) : count(other.code) > count(other.old())
    })
  const isImported = (name: string): boolean =>
    file.code?.nodes.some(
      (node) => /^(Import|Use)/.test(node.type) && mentions(after?.slice(node.from, node.to) ?? "", name)
    ) === true
  const gone = declared.filter((one) => !now.has(one.name) && !isMoved(ownName(one)) && !isImported(one.name))
  if (after === undefined) return declared.length > 0 && gone.length === 0 ? [] : [concern(1, "The file")]
  return gone
    .filter(({ name }) => !declared.some((outer) => !now.has(outer.name) && name.startsWith(`${outer.name}.`)))
    .filter((one) => !mentions(task, ownName(one)))
    .map(({ name, node }) => concern(lineAt(before, node.from), name))
}
