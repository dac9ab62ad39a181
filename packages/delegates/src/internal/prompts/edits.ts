/** The prompt for one reply with edits. */
import type { Request } from "@coder/ladder/Proposer"
import type { Briefing, File } from "@coder/patch-units/Briefing"
import type { Patch } from "@coder/verifier/Patch"
import type { Message } from "../../Model.js"
import { estimateTokens } from "../ask.js"
import { fitBriefing, patchFeedbackSection } from "./briefing.js"
import { oneLine, rejectedSection, sections, taskSection } from "./sections.js"
import { approach } from "./variation.js"

const SYSTEM = `You are an expert programmer. Make the smallest change that reaches the goal. Fix the cause: never hard-code expected values.

To edit a file, give its path, then a block like this:

path/to/file
\`\`\`
<<<<<<< SEARCH
lines copied exactly from the file, enough to match in only one place
=======
the lines that replace them
>>>>>>> REPLACE
\`\`\`

To create a file or rewrite a short one, give its path, then its whole content in a code block, leaving nothing out.
To delete a file, write the line: DELETE path/to/file`

/** The patch that a repair builds on. Not one that broke the unit's bounds, or every repair would break them too. */
export const inherited = ({ parent }: Request<Patch>): Patch | undefined =>
  parent?.verdict.failures.some(({ refused }) => refused === true) === true ? undefined : parent?.candidate

const startingPoint = (request: Request<Patch>, files: ReadonlyArray<File>): string => {
  const { parent, references } = request
  if (parent === undefined) {
    return references.length === 0 ? "" : "None of those attempts is applied. Start from the files as shown above."
  }
  if (inherited(request) === undefined) {
    return "The last attempt broke the rules and was discarded. Start from the files as shown above."
  }
  const stale = files.filter(
    ({ path, truncated }) => truncated && parent.candidate.changes.some((c) => c.path === path)
  )
  return (
    "The last attempt is already applied, and your edits go on top of it. Undo any part of it that is wrong. " +
    (stale.length === 0
      ? "The files above include it."
      : `The files above include it, though the excerpts of ${oneLine(stale.map(({ path }) => path).join(", "))} may not.`)
  )
}

/** The messages within `room` tokens, and the files as they were shown. On a repair, `briefing` has the parent's. */
export const editsPrompt = (
  briefing: Briefing,
  request: Request<Patch>,
  room: number
): { readonly messages: ReadonlyArray<Message>; readonly files: ReadonlyArray<File> } => {
  const task = request.task.trim() === briefing.unit.goal.trim() ? "" : taskSection(request.task, room * 0.15)
  const feedback = sections(
    patchFeedbackSection(request, room * 0.3),
    rejectedSection(request.rejected, Math.min(600, room / 10))
  )
  const { text, files } = fitBriefing(briefing, room - estimateTokens(task + feedback))
  const instruction =
    "Say in a sentence or two what is wrong, and where. Then give the edits, each under its file's path. Leave out files that do not change."
  const content = sections(task, text, feedback, startingPoint(request, files), instruction, approach(request))
  return {
    messages: [
      { role: "system", content: SYSTEM },
      { role: "user", content }
    ],
    files
  }
}
