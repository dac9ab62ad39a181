/** How a model says that a unit has nothing left to do. Advice or a question holds no edit either, and says no such thing. */

export const DONE_RULE =
  "If the files already do all that the goal asks, change nothing, and reply with one line: ALREADY DONE."

const MARK = /^[ \t>#*_`-]*ALREADY DONE\b/m
const IN_OTHER_WORDS = /\b(?:already|nothing (?:\w+ )?to|no (?:\w+ )?(?:change|edit|update)s?)\b/i
const LONGEST_PARAPHRASE = 300

/** The line that was asked for, or a short statement to that effect. */
export const saysDone = (text: string): boolean =>
  MARK.test(text) || (text.trim().length <= LONGEST_PARAPHRASE && !text.includes("?") && IN_OTHER_WORDS.test(text))
