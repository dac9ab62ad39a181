/** The lines that belong to a form of edit, and so never to a file. */

/** Aider's markers, old and new, and Cline's. */
export const SEARCH = /^\s*(?:<{3,} ?(?:SEARCH|[Ss]earch|ORIGINAL)\b|-{3,} ?SEARCH>?\s*$)/
export const DIVIDER = /^\s*={3,9}\s*$/
export const REPLACE = /^\s*(?:>{4,} ?(?:REPLACE|[Rr]eplace|UPDATED)\b|(?:>{3}|\+{3,}) ?REPLACE>?[\s`]*$)/

/** OpenAI's `apply_patch`. */
export const BEGIN_PATCH = /^\s*(?:apply_patch\W+)?\*{3} Begin Patch\s*$/
export const END_PATCH = /^\s*\*{3} End Patch\W*$/
export const FILE_HEADER = /^\s*\*{3} (Add|Delete|Update) File: *(\S.*)$/

const KINDS: ReadonlyArray<RegExp> = [
  SEARCH,
  REPLACE,
  /^\s*(?:<{7}|>{7})(?: |$)/,
  /^\s*\*{3} (?:(?:Begin|End) Patch|(?:Add|Delete|Update) File:|Move to:|End of File)/,
  /^(?:@@ -\d.*@@|@@\s*$|diff --git |\+{3} b\/)/,
  /^:(?:start|end)_line:/,
  /^\s*<\/(?:write_to_file|replace_in_file|apply_diff)>/,
  /^\[\.\.\. (?:cut|lines? [\d-]+ left out) \.\.\.\]$/
]

/** Which kind of edit syntax a line is, or -1. */
export const syntaxKind = (line: string): number => KINDS.findIndex((kind) => kind.test(line))

/** Advice to a model that used a form which is not read. */
export const FORMS =
  "Put the file's path alone on a line, and under it a SEARCH/REPLACE block or the whole file in a code block."

export const CUT =
  "the reply was cut at the token limit in the middle of an edit: use short SEARCH/REPLACE blocks, or raise max_tokens"

/** A line as a message quotes it. */
export const quote = (line: string): string => `"${line.trim().slice(0, 100)}"`

export const isBlank = (line = ""): boolean => line.trim() === ""

export const filled = (lines: ReadonlyArray<string>): ReadonlyArray<string> => lines.filter((line) => !isBlank(line))
