/** The prompt for one module. What every generation shares comes first, so that servers can cache it. */
import { fenced } from "@coder/host/Text"
import type { Judged } from "@coder/ladder/Attempt"
import type { Request } from "@coder/ladder/Proposer"
import { mask } from "@coder/syntax/Fragments"
import type { Language } from "@coder/syntax/Languages"
import type { Failure } from "@coder/verifier/Verdict"
import type { Begun, Message } from "../../Model.js"
import { estimateTokens } from "../ask.js"
import { OFFER } from "../contradiction.js"
import { dialects } from "../dialects/all.js"
import type { Subject } from "../subject.js"
import { clip, fitTests } from "./fit.js"
import { failureSection, oneLine, rejectedSection, sections, taskSection, userMessages } from "./sections.js"
import { approach } from "./variation.js"

/** The share of the room that is kept from the tests and support files, for attempts and their failures. */
const FEEDBACK_SHARE = 0.4

/**
 * Code of up to this many lines is repaired by another method: asked what must change, a small model often says it and
 * then copies the code as it was. Longer code is mended, since a model would rewrite all of it for one wrong line.
 */
const SHORT_LINES = 40

const attemptSection = (heading: string, attempt: Judged<string>, language: Language, tokens: number): string => {
  const { passed, failed } = attempt.verdict.tests
  const code = clip(attempt.candidate, tokens * 0.8)
  return sections(
    `# ${heading}\n${fenced(code, language)}`,
    passed > 0 ? `It passes ${passed} of ${passed + failed} tests. It fails here:` : "It fails here:",
    failureSection(attempt.verdict.failures, Math.min(1500, tokens - estimateTokens(code)))
  )
}

/** The one case that a fresh draft is asked to work out. Code that never ran, or broke a rule, failed no such case. */
const lesson = ({ failures = [] }: Request<string>): Failure | undefined =>
  failures.find(({ kind }) => kind !== "load" && kind !== "guard")

const feedbackSection = (request: Request<string>, language: Language, tokens: number): string => {
  const { parent, references } = request
  if (parent !== undefined) return attemptSection("A wrong attempt", parent, language, tokens)
  const failure = lesson(request)
  if (failure !== undefined)
    return `# An earlier attempt failed here\n${failureSection([failure], Math.min(500, tokens))}`
  // Fewer attempts shown whole teach more than many in pieces.
  const needed = (attempt: Judged<string>) => estimateTokens(attempt.candidate) + 200
  const shown = references.slice(0, 3)
  while (shown.length > 1 && shown.some((attempt) => needed(attempt) > tokens / shown.length)) shown.pop()
  return sections(
    ...shown.map((attempt, index) =>
      attemptSection(`Failed attempt ${index + 1}`, attempt, language, tokens / shown.length)
    )
  )
}

const supportSection = ({ support }: Subject, tokens: number): string => {
  const shown = support.slice(0, Math.floor(tokens / 100))
  return sections(
    ...shown.map(({ path, content }) => {
      return `# ${oneLine(path)} (already there)\n${fenced(clip(content, tokens / shown.length - 20))}`
    })
  )
}

const testsSection = ({ tests, language }: Subject, request: Request<string>, tokens: number) => {
  if (tests === undefined) return ""
  const { parent, references } = request
  const failures =
    request.failures ?? (parent === undefined ? references : [parent]).flatMap(({ verdict }) => verdict.failures)
  const { text, omitted } = fitTests(tests, dialects[language].tests, failures, tokens)
  return `# Tests (already written)\n${fenced(text, language)}${omitted > 0 ? `\n${omitted} more are not shown.` : ""}`
}

const instruction = (subject: Subject, request: Request<string>, isBegun: boolean): string => {
  const { task, parent, references } = request
  const { tests, language, solutionName } = subject
  const { fileNote, omit } = dialects[language]
  const file = subject.file + fileNote(solutionName)
  // Copying a stub's docstring can be most of a small model's reply.
  const documents = /docstring|doctest|__doc__|\bdocument/i.test(task + (tests ?? ""))
  const bare = omit === undefined || documents ? "" : `, without ${omit}`
  // A begun reply has no room for thoughts, and every draft of it shares the whole prompt.
  if (isBegun) return `Write ${parent === undefined ? "" : "the corrected "}${file}. Reply with its code only${bare}.`
  const steered = (text: string) => sections(text, approach(request))
  if (parent !== undefined) {
    return steered(
      parent.candidate.trimEnd().split("\n").length <= SHORT_LINES
        ? "Where that code fails, its method is wrong. Say in one sentence which other method would work. " +
            `Then write the whole of ${file} with that method${bare}.`
        : "Say in one sentence what must change to get the expected result. Keep what works. " +
            `Then write the whole corrected ${file}${bare}.`
    )
  }
  if (lesson(request) !== undefined) {
    return (
      "Work out by hand, in a few short lines, how the task gives the expected result in this case. " +
      `Then write ${file}${bare}.`
    )
  }
  return steered(
    references.length > 0
      ? `Keep what these attempts get right and avoid their mistakes. Write ${file}.`
      : `Write ${file}. Reply with its code only${bare}.`
  )
}

const draftPrompt = (subject: Subject, request: Request<string>, room: number): ReadonlyArray<Message> => {
  const { language, solutionName, file } = subject
  const { title, testsNote } = dialects[language]
  const { parent } = request
  const earlier =
    parent === undefined
      ? ""
      : sections(
          `# An earlier draft, which was not used\n${fenced(clip(parent.candidate, room * 0.15), language)}`,
          failureSection(parent.verdict.failures, room * 0.1)
        )
  return [
    {
      role: "system",
      content:
        `You are an expert ${title} programmer. You write only tests: someone else will write the solution. ` +
        "Give the complete test file, with its imports, in one code block."
    },
    ...userMessages(
      [sections(supportSection(subject, room * 0.15), taskSection(request.task, room * 0.45))],
      sections(
        earlier,
        rejectedSection(request.rejected, Math.min(600, room / 20)),
        "Do not solve the task. Write tests for it: one short test for each example that it gives, and for each rule " +
          "that it states. Assert nothing that the task leaves open.",
        `Write ${file} ${testsNote(solutionName)}. Do not define what is tested.`
      )
    )
  ]
}

/** A reply that opens with the code, and ends with it. What a program prints may be its job, unless tests import it. */
export const begunModule = ({ language, tests, draftTests }: Subject): Begun => {
  const text = `\`\`\`${language}\n`
  const { afterCode, reader } = dialects[language]
  const isImported =
    tests !== undefined && !draftTests && reader({ task: "", tests, language, solutionName: "" }).runsAsProgram !== true
  return {
    text,
    isWhole: (reply) => {
      const code = mask(reply.slice(text.length), language)
      return !/"""|'''/.test(code) && (/^```/m.test(code) || (isImported && afterCode?.test(code) === true))
    }
  }
}

/** The messages for one generation, within `room` tokens. */
export const sourcePrompt = (
  subject: Subject,
  request: Request<string>,
  room: number,
  isBegun = false
): ReadonlyArray<Message> => {
  if (subject.draftTests) return draftPrompt(subject, request, room)
  const { language } = subject
  // The shared part is sized without regard to the feedback, or it would differ from one generation to the next.
  const task = taskSection(request.task, room * 0.6)
  const shared = (room - estimateTokens(task)) * (1 - FEEDBACK_SHARE)
  const support = supportSection(subject, Math.max(shared / 3, shared - estimateTokens(subject.tests ?? "")))
  // The task comes last, because a small model tends to copy out whatever it has just read.
  const prefix = sections(support, testsSection(subject, request, shared - estimateTokens(support)), task)
  const rejected = rejectedSection(request.rejected, Math.min(600, room / 20))
  const feedback = feedbackSection(request, language, room - estimateTokens(prefix + rejected))
  return [
    {
      role: "system",
      content:
        `You are an expert ${dialects[language].title} programmer. Give the complete file, with its imports, in one ` +
        "code block. Leave out tests and usage examples. Solve the general problem: never hard-code expected values." +
        (subject.tests === undefined || isBegun ? "" : ` ${OFFER}`)
    },
    ...userMessages([prefix], sections(feedback, rejected, instruction(subject, request, isBegun)))
  ]
}
