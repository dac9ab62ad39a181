/** Asks a model for one function of a repository at a time. A small model can write that, and cannot write an edit. */
import { once } from "@coder/host/Once"
import { plainLines } from "@coder/host/Text"
import type { Proposer, Request } from "@coder/ladder/Proposer"
import * as Planner from "@coder/patch-units/Planner"
import * as Suspects from "@coder/patch-units/Suspects"
import * as Functions from "@coder/syntax/Functions"
import type { Patch } from "@coder/verifier/Patch"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Edits from "./Edits.js"
import { ask, estimateTokens, fitted } from "./internal/ask.js"
import { plainlyEdits } from "./internal/conversation.js"
import { dialects } from "./internal/dialects/all.js"
import { editsAnswer } from "./internal/edits/answer.js"
import * as Document from "./internal/edits/document.js"
import { patchFrom } from "./internal/edits/patch.js"
import { asUnavailable, unusable } from "./internal/errors.js"
import { extractFunction } from "./internal/extract/oneFunction.js"
import { inherited } from "./internal/prompts/edits.js"
import { fileOf } from "./internal/prompts/findings.js"
import { promptRoom } from "./internal/prompts/fit.js"
import { functionPrompt, opening, type Question } from "./internal/prompts/oneFunction.js"
import { temperature } from "./internal/prompts/variation.js"
import type { Model } from "./Model.js"

/** A model that has the edit formats may still slip once. */
const UNUSABLE_EDITS = 2
/** Which suspect each draw is for. The likeliest has half of them. */
const TURNS = [0, 0, 1, 0, 2, 1, 0, 3]

/** One function to ask for, and the version of the project that it goes into. */
interface Target extends Pick<Question, "suspect" | "text" | "symptom"> {
  readonly origin: Snapshot
}

const bytesOf = (snapshot: Snapshot, path: string) =>
  Effect.map(snapshot.read([path]), (files) => Buffer.from(files.get(path) ?? []))

/** The shortest failure says most to a small model. Each further draw for a function is shown another. */
const drawn = (origin: Snapshot, suspects: ReadonlyArray<Suspects.Suspect>, draw: number): Target | undefined => {
  const turn = (at: number) => suspects[(TURNS[at % TURNS.length] ?? 0) % suspects.length]
  const suspect = turn(draw)
  if (suspect === undefined) return undefined
  const earlier = Array.from({ length: draw }, (_, at) => turn(at)).filter((other) => other === suspect).length
  const symptoms = suspect.symptoms.toSorted((a, b) => a.message.length - b.message.length)
  return { origin, suspect, text: suspect.text, symptom: symptoms[earlier % symptoms.length] }
}

const askFor = (model: Model, goal: string, target: Target, heat: number) =>
  Effect.gen(function* () {
    const { suspect, origin } = target
    const { path, language } = suspect
    const start = opening(suspect)
    const isWhole = (text: string): boolean => {
      const code = text.slice(start.length - suspect.head.length)
      return /\n\s*```/.test(text.slice(start.length)) || Functions.end(language, suspect, code) !== undefined
    }
    const isBegun = model.takesBegunReply === true
    // A small model that writes several times as much has lost its way.
    const most = isBegun ? Math.min(model.maxTokens ?? Infinity, 2 * estimateTokens(suspect.text) + 200) : undefined
    const reply = yield* fitted(model, (sized) =>
      ask(sized, {
        messages: functionPrompt({ ...target, goal, isBegun }, promptRoom(sized)),
        temperature: heat,
        maxTokens: most,
        begun: { text: start, isWhole }
      })
    )
    const found = extractFunction(reply, suspect)
    // A model that was not begun may answer with an edit after all.
    if (!isBegun && (Either.isLeft(found) || plainlyEdits(editsAnswer(reply), (named) => named === path))) {
      const files = { base: origin, parent: undefined, candidates: [path], excerpted: new Set([path]), task: goal }
      return yield* origin.patched((yield* patchFrom(reply, files)).diff)
    }
    const text = yield* Either.mapLeft(found, unusable)
    const bytes = yield* bytesOf(origin, path)
    const source = bytes.toString()
    const written = plainLines(Functions.replaced(source, suspect, text))
    const complete = text === suspect.text ? written : (dialects[language].withImports?.(written, text) ?? written)
    const document = Document.rewritten(Document.fromBytes(bytes), complete.replace(/\n$/, "").split("\n"))
    return yield* origin.edited(new Map([[path, yield* Either.mapLeft(Document.toBytes(document, path), unusable)]]))
  })

/**
 * Proposes a patch that replaces one function, if the model is small or its edits have proved unusable. Otherwise, and
 * where no function is to blame, it asks for edits. Each generation draws again or moves on to the next suspect. It builds
 * on a parent only to repair a crash or a compile error, or to go on with findings.
 */
export const proposer = (options: Edits.Options): Proposer<Patch> => {
  const { model, snapshot, briefing } = options
  const edits = Edits.proposer(options)
  if (briefing.draftTests === true) return edits
  const { goal } = briefing.unit
  const stated = goal === Planner.single({ task: "" }).goal ? "" : goal.trim()
  const suspects = once(Suspects.find(snapshot, briefing))
  /** The function that each attempt replaced, by the attempt's id. */
  const targets = new Map<number, Target>()
  let draws = 0

  const building = (request: Request<Patch>) =>
    Effect.gen(function* () {
      const [parent, patch] = [request.parent, inherited(request)]
      if (parent === undefined || patch === undefined) return undefined
      const { failures, findings } = parent.verdict
      const origin = yield* snapshot.patched(patch.diff)
      if (findings !== undefined && findings.after < findings.before) {
        const located = failures.map((failure) => ({ ...failure, file: fileOf(failure) }))
        return drawn(origin, yield* Suspects.find(origin, { ...briefing, failures: located }), request.variation)
      }
      const [last, crash] = [targets.get(parent.id), failures.find(({ kind }) => kind === "load" || kind === "error")]
      if (last === undefined || crash === undefined) return undefined
      const { path, name } = last.suspect
      const now = Functions.of(path, (yield* bytesOf(origin, path)).toString()).find((one) => one.name === name)
      return now && { ...last, text: now.text, symptom: { ...crash, test: "" } }
    })

  return {
    ...edits,
    drawsAgain: model.isSmall,
    propose: (request) =>
      Effect.gen(function* () {
        const isWanted = model.isSmall === true || draws > 0 || (request.rejected?.length ?? 0) >= UNUSABLE_EDITS
        if (!isWanted) return yield* edits.propose(request)
        const built = yield* building(request)
        // The ladder's count includes the draws of a run that this one resumes.
        const draw = model.isSmall === true ? Math.max(draws, request.variation) : draws
        const target = built ?? drawn(snapshot, yield* suspects, draw)
        if (target === undefined) return yield* edits.propose(request)
        if (built === undefined) draws = draw + 1
        targets.set(request.id, target)
        const heat = temperature(model, { ...request, variation: Math.max(draw, request.variation) })
        return yield* snapshot.diff(yield* askFor(model, stated, target, heat))
      }).pipe(Effect.catchTag("VerifierError", asUnavailable))
  }
}
