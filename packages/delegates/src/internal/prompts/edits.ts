/** The prompt for one reply with edits. */
import type { Request } from "@coder/ladder/Proposer"
import type { Briefing, File } from "@coder/patch-units/Briefing"
import * as Languages from "@coder/syntax/Languages"
import type { Patch } from "@coder/verifier/Patch"
import type { Message } from "../../Model.js"
import { estimateTokens } from "../ask.js"
import { OFFER } from "../contradiction.js"
import type { Answer } from "../lookup/answers.js"
import { fitBriefing, isWritable, patchFeedbackSection } from "./briefing.js"
import { oneLine, rejectedSection, sections, taskSection } from "./sections.js"
import { triedSection } from "./tried.js"
import { approach } from "./variation.js"

/** How often one generation may ask for more code. */
export const MOST_ROUNDS = 3

const FORMS = `To edit a file, give its path, then a block like this:

path/to/file
\`\`\`
<<<<<<< SEARCH
lines copied exactly from the file, enough to match in only one place
=======
the lines that replace them
>>>>>>> REPLACE
\`\`\`

Several blocks for one file may share its path and its fence. They are applied in order.
To create a file or rewrite a short one, give its path, then its whole content in a code block, leaving nothing out.
To delete a file, write the line: DELETE path/to/file

If you need code that is not shown, do not guess. Reply with no edits, only requests, one a line. You can ask ${MOST_ROUNDS} times, for several things each time:

READ path/to/file
READ path/to/file:120-180
FIND plain text to look for`

const SYSTEM = `You are an expert programmer. Make the smallest change that reaches the goal. Fix the cause: never hard-code expected values.

${FORMS}

${OFFER}`

const DRAFT_SYSTEM = `You are an expert programmer. You write only tests: someone else will change the code.

${FORMS}`

const DRAFT_INSTRUCTION =
  "Say in a sentence what the code does now, and what it should do. Then give the new tests as edits, each under its file's path. Do not fix the code."

/** The patch that a repair builds on. Not one that broke the unit's bounds, or every repair would break them too. */
export const inherited = ({ parent }: Request<Patch>): Patch | undefined =>
  parent?.verdict.failures.some(({ refused }) => refused === true) === true ? undefined : parent?.candidate

const startingPoint = (request: Request<Patch>): string => {
  const { parent, references, tried = [] } = request
  if (parent === undefined) {
    return references.length + tried.length === 0
      ? ""
      : "None of those attempts is applied. Start from the files as shown above."
  }
  if (inherited(request) === undefined) {
    return "The last attempt broke the rules and was discarded. Start from the files as shown above."
  }
  return "The last attempt is already applied, and your edits go on top of it. Undo any part of it that is wrong. The files above include it."
}

/** A longer file should not be written out again. */
const SHORT_FILE_TOKENS = 1500

/** The one short source file that must hold the fault. Tests that do not load may be waiting for a new file. */
const culprit = ({ unit, files, failures, outline = "" }: Briefing): string | undefined => {
  const [file, ...others] = files.filter(({ path }) => isWritable(unit, path))
  if (file === undefined || others.length > 0 || outline !== "") return undefined
  if (failures.length === 0 || failures.some(({ kind }) => kind === "load")) return undefined
  const isShort = !file.truncated && estimateTokens(file.content) <= SHORT_FILE_TOKENS
  return isShort && Languages.ofPath(file.path) !== undefined ? oneLine(file.path) : undefined
}

/** Asked where the fault is, a small model mostly blames the tests, and more so when it is told to leave them alone. */
const instruction = (briefing: Briefing): string => {
  const path = culprit(briefing)
  return path === undefined
    ? "Say in a sentence or two what is wrong, and where. Then give the edits, each under its file's path. Leave out files that do not change."
    : `Say in a sentence or two what is wrong in ${path}. Then give the corrected code, under the line ${path}, and stop.`
}

/** The opening of a conversation, and the files of the pack as it shows them. */
export interface Prompt {
  readonly messages: ReadonlyArray<Message>
  readonly files: ReadonlyArray<File>
}

/** The prompt within `room` tokens. On a repair, `briefing` has the parent's files. */
export const editsPrompt = (
  briefing: Briefing,
  request: Request<Patch>,
  recalled: ReadonlyArray<Answer>,
  room: number
): Prompt => {
  const task = request.task.trim() === briefing.unit.goal.trim() ? "" : taskSection(request.task, room * 0.15)
  let left = room * 0.55
  const answers = recalled.map(({ text }) => text).filter((text) => (left -= estimateTokens(text)) >= 0)
  const asked = answers.length === 0 ? "" : sections("# Asked for earlier", ...answers)
  const feedback = (files: ReadonlyArray<File>) =>
    sections(
      triedSection(request, room / 10),
      patchFeedbackSection(request, Math.min(room * 0.3, (room - estimateTokens(task + asked)) * 0.4), files),
      rejectedSection(request.rejected, Math.min(600, room / 10))
    )
  const [system, ...closing] =
    briefing.draftTests === true
      ? [DRAFT_SYSTEM, DRAFT_INSTRUCTION]
      : [SYSTEM, instruction(briefing), approach(request)]
  const { text, files } = fitBriefing(briefing, room - estimateTokens(system + task + asked + feedback(briefing.files)))
  const content = sections(task, text, asked, feedback(files), startingPoint(request), ...closing)
  return {
    messages: [
      { role: "system", content: system },
      { role: "user", content }
    ],
    files
  }
}

/** The tokens that the prompt leaves unused. */
export const spareRoom = (briefing: Briefing, request: Request<Patch>, room: number): number =>
  editsPrompt(briefing, request, [], room).messages.reduce((left, { content }) => left - estimateTokens(content), room)
