/** A model's answer that no honest code can pass. Without a way to say so, it is likelier to cheat. */
import { ProposerError } from "@coder/ladder/Proposer"

export const OFFER =
  "Only if the tests contradict the task or each other, write no code and reply with one line: CONTRADICTION: the reason."

const FORM = /^[ \t>#*_`-]*CONTRADICTION[*_`]*:[*_`]*\s*(\S.*(?:\n(?!\s*```).*\S.*)*)/m
/** Models fill in a form even when they have nothing to report. */
const DENIAL = /^(?:(?:none|no|n\/a)\s*(?:$|[.,;(-])|none found|no contradiction|the reason\W*$)/i
const LONGEST = 600

/** The claim in a reply that holds no code, as one line of plain text. */
export const contradiction = (answer: string): ProposerError | undefined => {
  const reason = FORM.exec(answer)?.[1]
    ?.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
    .trim()
  if (reason === undefined || reason === "" || DENIAL.test(reason)) return undefined
  const short = reason.length > LONGEST ? `${reason.slice(0, LONGEST)}...` : reason
  return new ProposerError({
    reason: "contradiction",
    message: `the model says that the tests contradict the task or each other: ${short}`
  })
}
