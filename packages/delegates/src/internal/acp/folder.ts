/** The throwaway folder in which an agent writes one module. */
import { temporaryFolder } from "@coder/host/Disk"
import type { Request } from "@coder/ladder/Proposer"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { PlatformError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Path from "node:path"
import { isInside } from "../agent/paths.js"
import { dialects } from "../dialects/all.js"
import { sourcePrompt } from "../prompts/module.js"
import { sections } from "../prompts/sections.js"
import type { Subject } from "../subject.js"

/** Lays out the tests, their support and the code to repair, so that the agent can run them. */
export const make = (
  subject: Subject,
  previous: string | undefined
): Effect.Effect<string, PlatformError | VerifierError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const directory = yield* temporaryFolder("acp")
    const own = [
      { path: dialects[subject.language].testsFile(subject.solutionName), content: subject.tests },
      { path: subject.file, content: previous }
    ]
    for (const { path, content } of [...subject.support, ...own]) {
      if (content === undefined) continue
      const wanted = Path.resolve(directory, path)
      const target = isInside(directory, wanted) ? wanted : Path.join(directory, Path.basename(path))
      yield* fs.makeDirectory(Path.dirname(target), { recursive: true })
      yield* fs.writeFileString(target, content)
    }
    return directory
  })

export const prompt = (subject: Subject, request: Request<string>, tokens: number): string =>
  sections(
    ...sourcePrompt(subject, request, tokens).flatMap(({ role, content }) => (role === "user" ? [content] : [])),
    `Save it as ${subject.file} in your working folder. Only that file is kept` +
      (subject.draftTests
        ? ". "
        : ", so it must stand alone, and changing the tests does nothing. Solve the general problem: never hard-code expected values. ") +
      "Nobody can answer questions. If you may not write files, reply with the whole file in one code block."
  )
