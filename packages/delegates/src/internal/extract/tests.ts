/** Takes drafted tests out of a model's reply. Whether they are sound is for their runner to say. */
import { plainLines } from "@coder/host/Text"
import * as Either from "effect/Either"
import type { Reply } from "../../Model.js"
import { dialects } from "../dialects/all.js"
import { type Block, type Context, textOf } from "../dialects/dialect.js"
import { blocks } from "./blocks.js"
import { answerOf, whyNothing } from "./reasoning.js"

/** The test file, or why there is none. */
export const extractTests = (reply: Reply, context: Context): Either.Either<string, string> => {
  const { language } = context
  const dialect = dialects[language]
  const answer = answerOf(reply, language)
  const all = blocks(answer, language).filter(({ foreign }) => !foreign)
  const found = all.every(({ loose }) => loose) ? all : all.filter(({ loose }) => !loose)
  const signs = ({ text }: Block): number => text.match(/test|assert|expect/gi)?.length ?? 0
  // Of two that tie, the later is the model's correction.
  const block = found.toSorted((a, b) => signs(a) - signs(b)).at(-1)
  if (block === undefined || signs(block) === 0) return Either.left(whyNothing(reply, answer, "test"))

  const { read } = dialect.reader(context)
  const stubs = blocks(plainLines(context.task), language)
    .flatMap(({ text, loose }) => read(text, loose))
    .flatMap(({ placeholder, defines }) => (placeholder === true ? defines : []))
  // A copy of what the task asks for would be tested in place of the solution.
  const statements = read(block.text, block.loose).filter(
    ({ role, defines }) => role !== "definition" || !defines.some((name) => stubs.includes(name))
  )
  const whole = block.open && reply.truncated === true ? statements.slice(0, -1) : statements
  const tests = textOf(whole)
    .replace(/^\s*\n/, "")
    .trimEnd()
  return signs({ ...block, text: tests }) === 0
    ? Either.left(whyNothing(reply, answer, "test"))
    : Either.right(`${tests}\n`)
}
