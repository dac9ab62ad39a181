/** Finding paths in a reply, and keeping them inside the folder. */
import { captures } from "@coder/host/Text"
import * as Languages from "@coder/syntax/Languages"
import * as Either from "effect/Either"
import * as NodePath from "node:path"
import type { Target } from "./edit.js"

const BARE_NAME = /^(?:(?!Profile)[A-Z][a-z]+file|LICENSE|README|VERSION|NOTICE|AUTHORS|CODEOWNERS|CHANGELOG)$/
const USUAL_EXTENSION =
  /^\.(?:md|rst|txt|json|ya?ml|toml|ini|cfg|conf|xml|html|s?css|csv|sql|in|mod|lock|properties|gradle|proto|pyi|typed)$/
const PATH = /^[^\s<>|*?"`(){}=,;]*(?:\/[^\s<>|*?"`=,;]*[\p{L}\p{N}_]|\.[A-Za-z][\w-]*)$/u
const PATH_WITH_SPACES = /^(?![A-Z][a-z]+ )[^\s<>|*?"`:,]+(?: [^\s<>|*?"`:,]+){1,2}\.\w{1,5}$/

export type Exists = (path: string) => boolean

const isPath = (text: string, exists: Exists): boolean => exists(text) || PATH.test(text) || BARE_NAME.test(text)

/** The path that a line consists of, without the Markdown and labels that models put round it. */
export const pathOnLine = (line: string, exists: Exists): string | undefined => {
  if (line.length > 500) return undefined
  if (exists(line.trim())) return line.trim()
  const path = line
    .replace(/\*\*|[`"]|<!--|-->/g, "")
    .replace(/^\s*(?:#+|\/\/|[-*>]|\d+[.)])\s+/, "")
    .replace(
      /^\s*(?:(?:new |updated |modified )?(?:file(?: ?name| ?path)?|path)\s*:|(?:create|update|edit|modify):?\s)/i,
      ""
    )
    .replace(/(?:\s+\([\w ,]+\))?\s*:?\s*$/, "")
    .trim()
    // Small models copy the prompt's example.
    .replace(/^path\/to\//, "")
  // "fixed calc.py" is a phrase about a file, and not the name of a new one.
  const isPhrase = path.split(" ").some(exists) || (line.trimEnd().endsWith(":") && !line.includes("`"))
  return isPath(path, exists) || (PATH_WITH_SPACES.test(path) && !isPhrase) ? path : undefined
}

/** Whether a name that looks like a path is surely one, unlike `Cart.total` or `os.path`. */
const isSure = (path: string, exists: Exists): boolean => {
  const extension = NodePath.extname(path)
  return (
    exists(path) ||
    path.includes("/") ||
    extension === "" ||
    USUAL_EXTENSION.test(extension) ||
    Languages.ofPath(path) !== undefined ||
    Languages.Others.EXTENSIONS.includes(extension)
  )
}

const PATH_KEY = String.raw`(?:\w+_)?(?:path|file(?:_?(?:name|path))?)`
const PATH_TAG = new RegExp(
  String.raw`^\s*(?:<\w+>)?<(?:${PATH_KEY}>([^<]+)</|(?:file name|\w+ (?:[\w="]+ )?${PATH_KEY})="([^"]+)")`,
  "i"
)

/** The path of a tool call that was written as text: `<path>a.py</path>` or `<edit file="a.py">`. */
export const pathInTag = (line: string): string | undefined => PATH_TAG.exec(line)?.slice(1).join("").trim()

/** The file that a line of prose is about, if it names exactly one. */
export const targetOf = (line: string, exists: Exists): Target | undefined => {
  const path = pathOnLine(line, exists)
  if (path !== undefined) return { path, mentioned: /\(read only\b/.test(line), doubtful: !isSure(path, exists) }
  const [, label, word] = /^[\s#*]*(File(?:name)?:)?[\s*`]*([A-Za-z][\w-]*)[*`\s]*$/.exec(line.slice(0, 200)) ?? []
  if (word !== undefined) return { path: word, doubtful: label === undefined }
  const quoted = captures(line, /`([^`]+)`/g)
  const words = line.split(/[\s`*"'(),]+/).map((word) => word.replace(/[.:]+$/, ""))
  const real = [...quoted, ...words].filter(exists)
  const created = /\b(?:create|new file|add)\b/i.test(line)
    ? quoted.filter((text) => isPath(text, exists) && isSure(text, exists))
    : []
  const [only, ...others] = new Set(real.length > 0 ? real : created)
  return only === undefined || others.length > 0
    ? undefined
    : { path: only, mentioned: real.length > 0, apart: real.length === 0 }
}

/** The path in an info string such as `python:src/a.py` or `ts title="src/a.ts"`. */
export const pathInInfo = (info: string, exists: Exists): string | undefined =>
  [info, /"([^"]+)"/.exec(info)?.[1] ?? "", ...info.split(/[\s:=]+/)].find(
    (word) => !word.includes(":") && isPath(word, exists)
  )

/** The path relative to `directory`, or why it cannot be written. `modes` has each file of the folder. */
export const confined = (
  given: string,
  directory: string,
  modes: ReadonlyMap<string, string>
): Either.Either<string, string> => {
  const slashed = modes.has(given) ? given : given.replaceAll("\\", "/")
  const path = NodePath.posix.normalize(
    slashed.startsWith(`${directory}/`) ? `./${slashed.slice(directory.length)}` : slashed
  )
  const parts = path.split("/")
  if (parts[0] === "" || parts[0] === ".." || parts[0] === "~" || /^[a-z]:/i.test(path)) {
    return Either.left(`${given} is outside the project. Give a path relative to its folder.`)
  }
  if (/\p{Cc}/u.test(path) || parts.some((part) => part.toLowerCase() === ".git")) {
    return Either.left(`${JSON.stringify(given)} is not a path that can be edited.`)
  }
  if (
    path === "." ||
    path.endsWith("/") ||
    (!modes.has(path) && [...modes.keys()].some((other) => other.startsWith(`${path}/`)))
  ) {
    return Either.left(`${given} is a folder. Name a file.`)
  }
  const blocker = parts
    .map((_, index) => parts.slice(0, index + 1).join("/"))
    .find((step) => {
      const mode = modes.get(step)
      return mode !== undefined && (step !== path || !mode.startsWith("100"))
    })
  return blocker === undefined
    ? Either.right(path)
    : Either.left(`${given} cannot be edited, as ${blocker} is not a plain ${blocker === path ? "file" : "folder"}.`)
}
