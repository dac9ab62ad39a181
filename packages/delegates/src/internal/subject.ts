/** What a module is written against. */
import { detect, type Language, solution } from "@coder/verifier/Language"
import type { Model } from "../Model.js"
import { dialects } from "./dialects/all.js"

export interface Subject {
  readonly tests: string | undefined
  readonly language: Language
  readonly solutionName: string
  /** The file to write. */
  readonly file: string
  /** That file is the tests, and not the solution. */
  readonly draftTests: boolean
  readonly support: ReadonlyArray<{ readonly path: string; readonly content: string }>
}

export const subjectOf = ({ tests, support = [], draftTests = false, ...given }: Omit<Options, "model">): Subject => {
  const language = given.language ?? detect({ tests: tests ?? "" })
  const own = solution({ tests: tests ?? "", language, solutionName: given.solutionName })
  // Tests that are yet to be written cannot say what they call the solution.
  const solutionName = draftTests ? (given.solutionName ?? own.name) : own.name
  const file = draftTests ? dialects[language].testsFile(solutionName) : own.file
  return { tests, language, solutionName, file, draftTests, support }
}

/** Options of {@link proposer}. */
export interface Options {
  readonly model: Model
  /** The source of the test file. The model sees it, so never pass holdout tests. */
  readonly tests?: string | undefined
  /** Default: told from the tests, else `python`. */
  readonly language?: Language | undefined
  /** The module name that the tests import. Default: `solution`. */
  readonly solutionName?: string | undefined
  /** Files that stand beside the tests, to show the model. */
  readonly support?: ReadonlyArray<{ readonly path: string; readonly content: string }> | undefined
  /** Asks for the module's tests, from the task alone, in place of the module. Give no `tests`. */
  readonly draftTests?: boolean | undefined
}
