/** Asks each language what its programs need in the copies of one repository. */
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import type { Project, Tools } from "../../languages/project.js"
import { projects } from "../../Runners.js"
import type { VerifierError } from "../../Verifier.js"
import type { Location } from "./location.js"
import type { Survey } from "./survey.js"

export interface Opened extends Tools {
  readonly language: Project
}

export const open = (location: Location, { files, shared }: Survey): Effect.Effect<Array<Opened>, VerifierError> =>
  Effect.forEach(
    projects,
    (language) =>
      Effect.gen(function* () {
        const dependencies = shared.filter(({ owner }) => owner === language)
        const tools = yield* language.open({ ...location, files, shared, dependencies })
        return { ...tools, language, readable: (tools.readable ?? []).filter((path) => Fs.existsSync(path)) }
      }),
    { concurrency: "unbounded" }
  )
