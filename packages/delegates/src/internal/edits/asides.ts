/** Code blocks that nothing declares to be a file: one may be a file all the same, an aside, or an edit that was missed. */
import * as Languages from "@coder/syntax/Languages"
import * as NodePath from "node:path"
import { languageOf } from "../extract/fences.js"
import type { Of } from "./edit.js"
import { filled, FORMS, quote } from "./markers.js"
import { definitions, likeness } from "./outline.js"

const SHELL_TAG = /^(?:(?:ba|z)?sh|shell|console|terminal|cmd|powershell|output|log)$/
const COMMAND =
  /^\s*(?:[$>] |\.\/|(?:pytest|python3?|pip3?|npm|npx|node|yarn|pnpm|go|cargo|make|mvn|gradle|git|cd|tox|ruff|uv)(?: (?![=:])|$))/
/** A sentence that tells the reader to change something, or offers the changed text. */
const ORDERS =
  /(?:^\W*|[,.:;] |\b(?:also|then|and|now|to|should|must|please|I'll|I) )(?:add|append|insert|put|change|replace|update|set|create|remove|delete|modify|rewrite)\b|\b(?:should (?:be|read|become)|becomes)\W*$/i

const squeezed = (line: string): string => line.replace(/(?:^|\s)(?:#|\/\/).*|\.\.\.|\s+/g, "")

export const isCommand = ({ tag = "", lines, target }: Of<"whole">): boolean =>
  !/\.(?:ba)?sh$/.test(target?.path ?? "") && (SHELL_TAG.test(tag) || COMMAND.test(filled(lines)[0] ?? ""))

/** Whether `texts` is a new version of the file, and not a piece of it or something else. */
export const resembles = (path: string, texts: ReadonlyArray<string>, old: ReadonlyArray<string>): boolean => {
  const lines = filled(old)
  if (lines.length === 0 || filled(texts).length < lines.length * 0.8) return false
  const written = new Set(texts.map((text) => text.trim()))
  if (lines.filter((text) => written.has(text.trim())).length >= lines.length / 2) return true
  const had = definitions(path, old) ?? []
  const has = new Set(definitions(path, texts)?.map(({ name }) => name))
  return had.some(({ kind }) => kind !== "value") && had.every(({ name }) => has.has(name))
}

/**
 * Why a block that was not applied cannot be passed over. It can if it quotes the files, as they were or as they
 * became, or shows a command, its output or a use of the code. `files` has each file's lines in both states.
 */
export const unappliedEdit = (
  block: Of<"whole">,
  files: ReadonlyMap<string, ReadonlyArray<string>>
): string | undefined => {
  const { target, tag = "", caption = "" } = block
  const known = [...files.values()].flat()
  const all = known.map(squeezed).join("\n")
  const fresh = block.lines.filter((line) => !all.includes(squeezed(line)))
  const [first] = fresh
  if (first === undefined || isCommand(block)) return undefined
  if (target?.doubtful === true && /^[A-Z_]+$|\./.test(target.path))
    return `It is not clear whether ${target.path} names a file. If it does, write ./${target.path}, and if not, leave it out.`

  const language = languageOf(tag)
  const readAs = language === undefined ? [] : [`block${Languages.all[language].extensions[0]}`]
  const paths =
    tag === "" ? [...new Map([...files.keys()].map((path) => [NodePath.extname(path), path])).values()] : readAs
  const defines = paths.some((path) =>
    definitions(path, block.lines)?.some(
      ({ kind, first, last, word }) =>
        block.lines.slice(first, last + 1).some((line) => fresh.includes(line)) &&
        (kind !== "value" || known.some((line) => line.startsWith(`${word} =`)) || /^[A-Z_]+$/.test(word))
    )
  )
  const isNamed = target !== undefined && target.doubtful !== true && files.has(target.path)
  const inItsLanguage = isNamed && language !== undefined && language === languageOf(NodePath.extname(target.path))
  const varies =
    (language !== undefined || isNamed) &&
    fresh.slice(0, 20).some((line) => known.some((other) => likeness(line, other) >= 0.7))
  return defines || inItsLanguage || varies || ORDERS.test(caption)
    ? `The code block with ${quote(first)} is not an edit, and no file has that line. If it is a change: ${FORMS} If not, leave it out.`
    : undefined
}
