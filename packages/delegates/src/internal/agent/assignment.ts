/** What an agent is told about its task. Unlike a single reply, it has the files before it and changes them itself. */
import type { Request } from "@coder/ladder/Proposer"
import type { Briefing } from "@coder/patch-units/Briefing"
import type { Patch } from "@coder/verifier/Patch"
import { briefingSection, patchFeedbackSection } from "../prompts/briefing.js"
import { rejectedSection, sections, taskSection } from "../prompts/sections.js"
import { triedSection } from "../prompts/tried.js"
import { approach } from "../prompts/variation.js"

/** What every generation is told, and then what only this one is. */
export type Assignment = readonly [shared: string, own: string]

/** The opening for a change to a repository, within `tokens`. `resumed`: the parent's patch is in the copy. */
export const assignment = (
  briefing: Briefing,
  request: Request<Patch>,
  resumed: boolean,
  tokens: number
): Assignment => [
  sections(
    request.task.trim() === briefing.unit.goal.trim() ? "" : taskSection(request.task, tokens * 0.2),
    briefingSection(briefing, tokens * 0.55)
  ),
  sections(
    triedSection(request, tokens / 10),
    patchFeedbackSection(request, tokens * 0.25),
    rejectedSection(request.rejected, tokens / 20),
    resumed
      ? "That attempt is already applied in your folder, so its files differ from the text above. Read them and go on."
      : "Your folder holds the project as it was before any attempt.",
    briefing.draftTests === true
      ? "Your whole job is those tests. They are accepted when they fail for the right reason, so do not fix the code."
      : approach(request)
  )
]
