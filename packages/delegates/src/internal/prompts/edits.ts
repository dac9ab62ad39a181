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
import { oneLine, rejectedSection, sections, taskSection, userMessages } from "./sections.js"
import { triedSection } from "./tried.js"
import { updateSection } from "./update.js"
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

/** The first briefing, and the one that is up to date with the patch under repair. For a draft they are the same. */
export interface Briefings {
  readonly first: Briefing
  readonly current: Briefing
}

/** Providers cache no less than about a thousand tokens, and a small model does best with each file shown once. */
const LEAST_SHARED_TOKENS = 2000

const UPDATED =
  'The last attempt is already applied, and your edits go on top of it. Undo any part of it that is wrong. "# Files" shows the project before it, so where it changed a line, copy SEARCH text from the line as it is now. Only the failures listed after it remain.'

export const sizeOf = (messages: ReadonlyArray<Message>): number =>
  estimateTokens(messages.map(({ content }) => content).join(""))

/**
 * The prompt within `room` tokens. It starts with the first briefing, word for word, so that a provider's cache serves
 * that. Where this leaves too little room, or a repair's news are about as long, the current briefing takes its place.
 */
export const editsPrompt = (
  { first, current }: Briefings,
  request: Request<Patch>,
  recalled: ReadonlyArray<Answer>,
  room: number
): Prompt => {
  const task = request.task.trim() === first.unit.goal.trim() ? "" : taskSection(request.task, room * 0.15)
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
    first.draftTests === true ? [DRAFT_SYSTEM, DRAFT_INSTRUCTION] : [SYSTEM, instruction(current), approach(request)]
  const prompt = (shared: ReadonlyArray<string>, own: ReadonlyArray<string>, files: ReadonlyArray<File>): Prompt => ({
    messages: [{ role: "system", content: system }, ...userMessages(shared, sections(...own, ...closing))],
    files
  })

  const pack = fitBriefing(first, room - estimateTokens(system + task))
  const shared = [sections(task, pack.text), asked]
  const fits = (news: string) => estimateTokens(system + shared.join("") + news) <= room
  if (current === first || request.parent === undefined) {
    const news = feedback(pack.files)
    if (news + asked === "" || fits(news)) return prompt(shared, [news, startingPoint(request)], pack.files)
  } else {
    const { candidate, verdict } = request.parent
    const changed = candidate.changes.map(({ path }) => path)
    const update = updateSection(pack.files, current.files, changed, verdict.failures)
    const news = sections(update.text, feedback(current.files))
    const size = estimateTokens(pack.text)
    const saves = size >= LEAST_SHARED_TOKENS && estimateTokens(update.text) < size / 2
    if (saves && fits(news)) return prompt(shared, [news, UPDATED], update.files)
  }
  const { text, files } = fitBriefing(current, room - estimateTokens(system + task + asked + feedback(current.files)))
  return prompt([], [task, text, asked, feedback(files), startingPoint(request)], files)
}
