/** Orders in a reply that are no block: the DELETE line, which is obeyed, and those that are refused. */
import * as Either from "effect/Either"
import { FORMS, quote, syntaxKind } from "./markers.js"
import { type Exists, pathOnLine } from "./paths.js"

/** `DELETE src/old.py`, or `**DELETE FILE:** src/old.py`. */
const DELETE = /^[\s*#`]*DELETE(?: FILE)?\**:?\**\s+(.+)$/
/** Nearly the DELETE line, or its like for another act: `RENAME a.py to b.py`. An item of a list in lower case is only advice. */
const ORDER =
  /^(?:[\s*#`\d.-]*(?:DELETE|REMOVE|RENAME|MOVE)\b|[\s*#]*(?<![*] )(?:Delete|Rename|Move)(?: (?:the )?file)?:? \S+(?: (?:to|->) \S+)?$)/
/** `rm old.py`, or `$ git mv a.py b.py`. */
const SHELL = /^\s*(?:\$ )?(?:(?:git )?(?:rm|mv)|cp|sed -i|perl -p?i|tee|(?:echo|printf|cat) .*>)/
/** `cat > new.py <<EOF`, or `touch new.py`. */
const HEREDOC = /^\s*(?:\$ )?(?:(?:cat|tee)\b(?=.*<<).*(?:>|tee)|(?:echo|printf) .*> ?[\w./-]+\.\w+\s*$|touch \S)/
/** An argument of an editing tool, in XML or JSON. */
const ARGUMENT =
  /(?:<(?:parameter(?: name)?="?)?|")(?:(?:old|new)_(?:str|string|text)|file_text|code_edit)"?[>:]|"(?:file_?)?path":.*"(?:content|diff)":|^\s*"(?:content|diff|patch)": "|^\s*<(?:old|search|find)(?:_\w+)?>/
/** The lead-in to a step that the reader may leave out, or must: "If you no longer need it:". */
const HEDGE =
  /\b(?:(?:^|(?<=[.!] ))\W*(?:do not|don['’]t|never)|if you|optional(?:ly)?|you (?:could|may|might))\b[^.]*:\W*$/i

const namesFile = (line: string, exists: Exists): boolean =>
  line.split(/[\s`*"'>]+/).some((word) => exists(word.replace(/^\.\/|[.,:;]$/g, "")))

/** The file that a line deletes. `DELETE /users/1` is a request to a server. */
export const deletion = (line: string, exists: Exists): string | undefined => {
  const path = pathOnLine(DELETE.exec(line)?.[1] ?? "", exists)
  return path === undefined || (!exists(path) && /^\/[^.]*$/.test(path)) ? undefined : path
}

/** Fails for a deletion that its lead-in leaves to the reader. */
export const meant = (path: string, caption: string): Either.Either<void, string> =>
  HEDGE.test(caption.slice(-300))
    ? Either.left(
        `It is not clear whether ${path} is to be deleted. Write its DELETE line with no lead-in, or leave it out.`
      )
    : Either.void

/** Fails for a line outside every edit that asks for a change, which would otherwise be lost. */
export const harmless = (whole: string, exists: Exists): Either.Either<void, string> => {
  const line = whole.slice(0, 1000)
  // The end of a tool call asks for nothing, and a quotation may show where an excerpt has a gap.
  if (syntaxKind(line) !== -1 && !/^\s*(?:\[|<\/)/.test(line))
    return Either.left(`${quote(line)} is not part of a complete edit. ${FORMS}`)
  if (ORDER.test(line) && namesFile(line, exists)) {
    return Either.left(
      `${quote(line)} is not an edit. To delete a file, write DELETE and its path alone on a line. To rename one, write the new file too.`
    )
  }
  if ((SHELL.test(line) && namesFile(line, exists)) || HEREDOC.test(line) || ARGUMENT.test(line))
    return Either.left(`Commands and tool calls are not run: ${quote(line)}. ${FORMS}`)
  return Either.void
}
