/** Reads what linters and compilers print: a place in a file of the repository, with a message. */
import { stripVTControlCharacters } from "node:util"
import { distinct, type Finding } from "./result.js"

const MAX_FINDINGS = 20_000
const MAX_LINE = 1000
const MAX_DETAILS = 4

/** `a.py:3: text`, `a.py:3:7 - text`, `a.ts(3,7): text`, `vet: a.go:3:7: text` */
const BESIDE =
  /^(\s*)(\w+: )?((?:[A-Z]:)?[^\s:][^:]*?)(?::(\d+)(?::\d+)*|\((\d+)(?:,\d+)*\))(?::(?!\d)\s*|(?: -)?\s+)(\S.*)/
/** ` --> a.rs:3:7`, beneath its message */
const BENEATH = /^\s*--> (.+?):(\d+)(?::\d+)?$/
/** `  3:7  error  text`, in a table beneath its file's name */
const ROW = /^\s+(\d+):\d+\s+(\S.*)/

/** `  |   ^^^ expected u8`, `  = note: text`, `help: text`: what a drawing of the code says in words */
const LABEL = /^\s*\|[\s|_]*[\^-]+ (\S.*)|^\s*= (note: .*)|^(help: .*)/
/** A remark on another finding, a frame of a traceback, or a warning of a running program. */
const ASIDE = /^(?:(?:note|help|hint|info|information)(?::| {2})|in (?:\S+$|['`])|\w*(?:Error|Exception)$|\w+Warning: )/
const SEVERITY = /^(error|warning)\b/i

interface Sighting {
  readonly path: string
  readonly line: number
  readonly text: string
  /** The line that names the place, which may have more in it than the text. */
  readonly printed: string
  readonly isDrawn?: boolean
  readonly details: Array<string>
}

const sighting = (printed: string, heading: string, previous: string): Omit<Sighting, "printed" | "details"> | null => {
  const [, drawn, drawnLine] = BENEATH.exec(printed) ?? []
  if (drawn !== undefined) {
    return previous === heading ? { path: drawn, line: Number(drawnLine), text: heading, isDrawn: true } : null
  }
  const [, row, cells] = ROW.exec(printed) ?? []
  if (cells !== undefined) return { path: heading, line: Number(row), text: cells }
  const [, indent, prefix = "", path, line, bracketed, text] = BESIDE.exec(printed) ?? []
  if (path === undefined || text === undefined || ASIDE.test(prefix)) return null
  // Frames, logs and related places are indented too.
  return indent === "" || SEVERITY.test(text) ? { path, line: Number(line ?? bracketed), text } : null
}

interface Options {
  /** The file that a printed path names, if it is one of the repository's. */
  readonly locate: (path: string) => string | undefined
  /** Patterns for the findings after which a tool looks no further. */
  readonly fatal: ReadonlyArray<RegExp>
}

export interface FindingsReport {
  readonly line: (text: string) => void
  /** Errors come before warnings. */
  readonly results: (options: Options) => ReadonlyArray<Finding>
}

export const findingsReport = (): FindingsReport => {
  const sightings: Array<Sighting> = []
  let open: Sighting | undefined
  let heading = ""
  let previous = ""

  const describe = (found: Sighting, printed: string): void => {
    const detail = found.isDrawn ? LABEL.exec(printed)?.slice(1).join("") : printed.trim()
    if (detail && found.details.length < MAX_DETAILS) found.details.push(`  ${detail}`)
  }

  const line = (raw: string): void => {
    if (sightings.length >= MAX_FINDINGS) return
    const printed = stripVTControlCharacters(raw.slice(0, MAX_LINE)).trimEnd()
    const isIndented = /^\s/.test(printed)
    const seen = sighting(printed, heading, previous)
    if (seen !== null && !ASIDE.test(seen.text)) sightings.push((open = { ...seen, printed, details: [] }))
    else if (open && printed !== "" && (isIndented || open.isDrawn)) describe(open, printed)
    else open = undefined
    if (printed !== "" && !isIndented) heading = printed
    previous = printed
  }

  const results = ({ locate, fatal }: Options): ReadonlyArray<Finding> => {
    // A tool that builds a file twice reports its findings twice.
    const once = new Map(sightings.map((each) => [`${each.path}\n${each.printed}\n${each.text}`, each]))
    const findings = [...once.values()].flatMap(({ path, line, text, printed, details }): Array<Finding> => {
      const file = locate(path)
      if (file === undefined) return []
      const said = text.replaceAll(/\s+/g, " ")
      const isFatal = fatal.some((pattern) => pattern.test(printed) || pattern.test(said))
      return [
        {
          id: `${file}: ${said.replaceAll(/(?<=\blines? |\.\w+:)\d+(?::\d+)?/g, "N")}`,
          file,
          line,
          severity: isFatal ? "fatal" : /^warning\b/i.test(said) ? "warning" : "error",
          message: [`${file}:${line}: ${said}`, ...details].join("\n")
        }
      ]
    })
    return distinct(findings).toSorted((a, b) => Number(a.severity === "warning") - Number(b.severity === "warning"))
  }

  return { line, results }
}
