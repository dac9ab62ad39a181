/** Takes a module out of a model's reply. Pure: nothing in the reply is run. */
import { plainLines, squeezed } from "@coder/host/Text"
import * as Either from "effect/Either"
import type { Reply } from "../../Model.js"
import { dialects } from "../dialects/all.js"
import type { Block, Context, Reader, Segment, Statement } from "../dialects/dialect.js"
import { assemble, coverage, type Listing, mainListing } from "./assemble.js"
import { blocks } from "./blocks.js"
import { segments } from "./fences.js"
import { prune, reachable } from "./prune.js"
import { answerOf, tooLong, whyNothing } from "./reasoning.js"
import { extractTests } from "./tests.js"

/** Choosing and completing compare each statement with the others, so their number is bounded. */
const MOST_STATEMENTS = 2000
/** Finding where a block ends may search all the text after it. */
const MOST_BLOCKS = 500

const SHOWN_AS_WRONG =
  /\b(?:original|buggy|old|previous|incorrect|wrong|broken) (?:code|version|function|implementation|attempt|was|one)\b|^\W*(?:before|original|wrong|incorrect|bad|instead of|(?:don't|do not) (?:do|write) this)\W*:/i
const SHOWN_AS_RIGHT = /\b(?:fix|correct|updat|revis|improv|modif|final|new\b|after\b|complete|here is|here's)/i

const isCode = ({ block, statements }: Listing, wanted: ReadonlySet<string>): boolean =>
  statements.some(({ role, defines, broken, effect }) => {
    if (role === "definition") return true
    if (role === "binding" && defines.some((name) => wanted.has(name))) return true
    if (block.foreign || broken === true) return false
    return block.loose ? role === "import" || effect !== undefined : role !== "noise" && role !== "test"
  })

/** The blocks that are code. If none defines what is wanted, one may be the body of the task's stub. */
const codeListings = (
  found: ReadonlyArray<Block>,
  reader: Reader,
  task: ReadonlyArray<Segment>,
  read: (block: Block) => Listing,
  wanted: ReadonlySet<string>
): ReadonlyArray<Listing> => {
  const listings = (reader.joined?.(found) ?? found).map(read)
  const answers = ({ role, defines, placeholder }: Statement) =>
    role === "definition" && placeholder !== true && defines.some((name) => wanted.has(name))
  const answered = listings.some(({ statements }) => statements.some(answers))
  return listings
    .map((listing) => {
      const text = answered || listing.block.foreign ? undefined : reader.continued(listing.block.text, task)
      const body = text === undefined ? undefined : read({ ...listing.block, text, loose: false })
      return body?.statements.some(answers) === true ? body : listing
    })
    .filter((listing) => isCode(listing, wanted))
}

/** The module, or why there is none. */
export const extract = (reply: Reply, rawContext: Context): Either.Either<string, string> => {
  const excess = tooLong(reply)
  if (excess !== undefined) return Either.left(excess)
  if (rawContext.draftTests === true) return extractTests(reply, rawContext)
  if ((reply.text.match(/`{3,}|~{3,}/g) ?? []).length > 2 * MOST_BLOCKS)
    return Either.left(`the reply has over ${MOST_BLOCKS} blocks: write the module once`)
  const tests = rawContext.tests === undefined ? undefined : plainLines(rawContext.tests)
  const context = { ...rawContext, task: plainLines(rawContext.task), tests }
  const { language, task, previous = "" } = context
  const reader = dialects[language].reader(context)
  const answer = answerOf(reply, language)
  const shown = squeezed(task + previous)
  const read = (block: Block): Listing => ({
    block,
    statements: reader.read(block.text, block.loose),
    quoted:
      (SHOWN_AS_WRONG.test(block.caption) && !SHOWN_AS_RIGHT.test(block.caption)) ||
      shown.includes(squeezed(block.text))
  })
  const given = [...blocks(previous, language), ...blocks(task, language)].map(read)
  const stubs = given.flatMap(({ statements }) => statements).filter(({ placeholder }) => placeholder === true)
  const wanted = tests === undefined ? new Set(stubs.flatMap(({ defines }) => defines)) : reader.wanted

  const listings = codeListings(blocks(answer, language), reader, segments(task, language), read, wanted)
  if (listings.reduce((sum, { statements }) => sum + statements.length, 0) > MOST_STATEMENTS)
    return Either.left(`the reply has over ${MOST_STATEMENTS} top-level statements: write each definition once`)
  const main = mainListing(listings, wanted)
  const nothing = Either.left(whyNothing(reply, answer, "code"))
  if (main === undefined) return nothing

  const isProgram = tests === undefined || (reader.runsAsProgram === true && coverage(main, wanted) === 0)
  const cut = main.block.open && (reply.truncated === true || !main.block.loose)
  const trim = (statements: ReadonlyArray<Statement>) =>
    isProgram ? statements.filter(({ role }) => role !== "noise") : prune(statements, wanted, cut)
  const kept = assemble(main, listings, given, wanted, trim)
  if (!isProgram && !trim(main.statements).some(({ role }) => role !== "import" && role !== "guarded")) {
    if (!main.statements.some(({ defines }) => defines.some((name) => wanted.has(name)))) {
      const names = [...wanted].slice(0, 5).join(", ")
      return reply.truncated === true || names === ""
        ? nothing
        : Either.left(`the reply held no code that defines ${names}`)
    }
  }

  if (reply.truncated === true) {
    const needed = reachable(wanted, kept)
    const unfinished = ({ defines, broken, placeholder }: Statement) =>
      (broken === true || placeholder === true) && defines.some((name) => needed.has(name))
    // With no tests, nothing later would notice that the end is missing.
    if (isProgram ? main.block.open : coverage(main, wanted) === 0 || (cut && kept.some(unfinished))) return nothing
  }
  const code = reader.finish(kept)
  const untouched = code === main.block.text && code.endsWith("\n")
  return Either.right(untouched ? code : `${code.replace(/^\s*\n/, "").trimEnd()}\n`)
}
