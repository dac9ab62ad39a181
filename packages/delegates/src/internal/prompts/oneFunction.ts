/** The prompt for one function. The failure comes last, so that a model which has read the code need not read it again. */
import { fenced } from "@coder/host/Text"
import type { Suspect, Symptom } from "@coder/patch-units/Suspects"
import type { Message } from "../../Model.js"
import { estimateTokens } from "../ask.js"
import { dialects } from "../dialects/all.js"
import { clip } from "./fit.js"
import { oneLine, sections, userMessages, withoutListings } from "./sections.js"

const SURROUNDINGS_TOKENS = 500
const GOAL_TOKENS = 400
const FAILURE_TOKENS = 200

export interface Question {
  /** Empty if it is only to make the checks pass. */
  readonly goal: string
  readonly suspect: Suspect
  /** The function as it fails. */
  readonly text: string
  readonly symptom: Symptom | undefined
  /** The reply will be begun with the function's head, which need not be read twice. */
  readonly isBegun: boolean
}

/** The start of a reply that can only be the function. */
export const opening = ({ language, head }: Suspect): string => `\`\`\`${language}\n${head}`

const symptomSection = ({ kind, message, test }: Symptom): string => {
  const said = estimateTokens(message) > FAILURE_TOKENS ? withoutListings(message) : message
  const text = sections(clip(test, FAILURE_TOKENS), clip(said.trim().replace(/\n\s*\n/g, "\n"), FAILURE_TOKENS))
  return `${kind === "load" || kind === "finding" ? "The checks say" : "It fails this test"}:\n${fenced(text)}`
}

export const functionPrompt = (question: Question, room: number): ReadonlyArray<Message> => {
  const { goal, suspect, text, symptom, isBegun } = question
  const { path, name, language, head, signature, preamble } = suspect
  let left = Math.min(SURROUNDINGS_TOKENS, room - 2 * estimateTokens(text) - FAILURE_TOKENS)
  const surroundings = suspect.surroundings.filter(
    (part) => estimateTokens(part) <= left && (left -= estimateTokens(part)) >= 0
  )
  const shown = isBegun && text.startsWith(head) ? signature + text.slice(head.length) : text
  const code = sections(...surroundings, [preamble, shown].filter(Boolean).join("\n"))
  return [
    { role: "system", content: `You are an expert ${dialects[language].title} programmer.` },
    ...userMessages(
      [
        sections(
          goal && `Goal: ${clip(goal, Math.min(GOAL_TOKENS, room / 4))}`,
          `${oneLine(path)}:\n${fenced(code, language)}`
        )
      ],
      sections(
        symptom === undefined ? "" : symptomSection(symptom),
        `The function ${oneLine(name)} has a bug. Write it again with the bug fixed, for any input.` +
          (isBegun ? "" : " Reply with that function alone, whole, in one code block.")
      )
    )
  ]
}
