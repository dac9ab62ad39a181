/** Takes one function out of a reply. Pure. */
import { escapeRegExp, indentOf, squeezed } from "@coder/host/Text"
import type { Suspect } from "@coder/patch-units/Suspects"
import * as Functions from "@coder/syntax/Functions"
import * as Either from "effect/Either"
import type { Reply } from "../../Model.js"
import { blocks } from "./blocks.js"
import { isElision } from "./elision.js"
import { answerOf, tooLong, whyNothing } from "./reasoning.js"

/** From the one line that starts the function, at the depth that it has in its file. */
const fromItsStart = (code: string, { name, signature, language }: Suspect): string | undefined => {
  const own = Functions.ownName({ name })
  const start = squeezed(
    new RegExp(`^[^]*?(?<![\\w$])${escapeRegExp(own)}(?![\\w$])`).exec(signature)?.[0] ?? signature
  )
  const lines = code.split("\n")
  const opening = (at: number): string => squeezed(lines.slice(at, at + signature.split("\n").length).join(""))
  const named = lines.flatMap((line, at) => {
    const text = opening(at)
    return line.trim() !== "" && text.startsWith(start) && !/^[\w$]/.test(text.slice(start.length)) ? [at] : []
  })
  const exact = named.filter((at) => opening(at).startsWith(squeezed(signature)))
  // A begun reply opens with it. Elsewhere, a namesake in another class could be taken for it.
  const [first, ...others] = exact.length > 0 ? exact : named
  if (first === undefined || (first > 0 && others.length > 0)) return undefined
  const [has, wants] = [indentOf(lines[first] ?? ""), indentOf(signature)]
  const rest = lines.slice(first)
  const isInString = (at: number): boolean => Functions.endsInString(language, rest.slice(0, at).join("\n"))
  const moved = (line: string, at: number): string =>
    has !== wants && line.startsWith(has) && line !== "" && !isInString(at) ? wants + line.slice(has.length) : line
  return rest.map(moved).join("\n")
}

/** A begun reply may go on without the space that followed the head, as in `=>a + b`. */
const spaced = (code: string, { head, text }: Suspect): string =>
  text.startsWith(`${head} `) && code.startsWith(head) ? head + code.slice(head.length).replace(/^(?=\S)/, " ") : code

/** The function that is to take the suspect's place, or why the reply has none. */
export const extractFunction = (reply: Reply, suspect: Suspect): Either.Either<string, string> => {
  const { language, name } = suspect
  const excess = tooLong(reply)
  if (excess !== undefined) return Either.left(excess)
  const answer = answerOf(reply, language)
  // A model may quote the old function before it gives the new one.
  const [found] = blocks(answer, language)
    .flatMap(({ text, open }) => {
      const code = fromItsStart(text, suspect)
      if (code === undefined) return []
      const signature = code.startsWith(suspect.signature)
        ? suspect.signature
        : (/^[^]*?[{:](?= *$)/m.exec(code)?.[0] ?? code)
      const end = Functions.end(language, { signature }, code)
      return end === undefined && open && reply.truncated === true ? [] : [code.slice(0, end).trimEnd()]
    })
    .toReversed()
    .toSorted((a, b) => Number(a === suspect.text) - Number(b === suspect.text))
  if (found === undefined) return Either.left(whyNothing(reply, answer, `function ${name}`))
  const gap = found.split("\n").find((line) => isElision(line) && !suspect.text.includes(line.trim()))
  return gap === undefined
    ? Either.right(spaced(found, suspect))
    : Either.left(`The function leaves code out, where it says: ${gap.trim()}`)
}
