/** Drafts of one module's tests. */
import type { Proposer } from "@coder/ladder/Proposer"
import { all } from "@coder/syntax/Languages"
import * as Language from "@coder/verifier/Language"
import { modules } from "@coder/verifier/Runners"
import { isGreen } from "@coder/verifier/Verdict"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { check } from "../../Check.js"
import { type Subject, verdictOn } from "./drafting.js"

interface Options extends Omit<Language.Options, "tests"> {
  readonly task: string
  readonly language: Language.Language
}

/** A draft is usable if it passes its runner's preflight, and fails on an empty solution. */
export const moduleDrafts = (options: Options, proposer: Proposer<string, FileSystem>): Subject<string> => {
  const { task, language } = options
  const file = `tests${all[language].extensions[0]}`
  const verify = (tests: string) =>
    check("", { ...options, tests }).pipe(
      Effect.map((verdict) =>
        isGreen(verdict) ? "These tests pass with an empty solution, so they check nothing." : undefined
      ),
      Effect.catchIf(
        ({ reason }) => reason === "tests-broken",
        ({ message }) => Effect.succeed(message)
      ),
      Effect.map(verdictOn)
    )
  // A missing toolchain is found before anything is spent.
  const preflight =
    modules[language].version ??
    Language.verifier({ ...options, tests: "" }).preflight?.pipe(
      Effect.catchIf(
        ({ reason }) => reason === "tests-broken",
        () => Effect.void
      )
    )
  return {
    task,
    proposer,
    verifier: { verify, preflight: preflight && Effect.asVoid(preflight) },
    show: (text) => Effect.succeed({ text, files: new Map([[file, text]]) }),
    edited: (tests, files) => Effect.succeed(files.get(file) ?? tests)
  }
}
