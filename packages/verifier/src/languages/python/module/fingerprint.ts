/** Equal text for Python sources that differ only in line endings, blank lines and whole-line comments. */

/**
 * Strings are matched so that nothing inside one is taken for a comment or a blank line. The parser is not used,
 * because it would add about as much work in this process as the whole of a warm run.
 */
const TOKEN =
  /("""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\\\n)|\n[ \t]*(?:#[^\n]*)?(?=\n)|(#[^\n]*)/gs

/** Signs that comments or line numbers could matter. */
const READS_SOURCE = /inspect|tokenize|linecache|traceback|lineno|__file__|open\(|read_text|read_bytes|coding[:=]/

const MAX_LENGTH = 200_000

export const fingerprint = (tests: string, candidate: string): string => {
  const exact = candidate.length > MAX_LENGTH || candidate.includes("\0") || READS_SOURCE.test(tests + candidate)
  // From Python 3.12 an f-string may hold its own kind of quote, which only a parser can follow.
  if (exact || /\b(?:r?[ft]|[ft]r)(?:"""|''')/i.test(candidate)) return candidate
  const lines = `\n${candidate.replace(/\r\n?/g, "\n")}\n`
  return lines.replace(TOKEN, (_, text?: string, comment?: string) => text ?? comment ?? "")
}
