/**
 * Code under test shares a process with its runner, and can make every test pass by replacing part of it. This knows
 * the plain ways to write that. It cannot know them all.
 */
import { belongsToTests } from "./FileKinds.js"
import * as Languages from "./Languages.js"

/** The first line by which a source file newly reaches into the test runner or its assertions. */
export const tampering = (path: string, before: string, after: string): string | undefined => {
  const language = Languages.ofPath(path)
  if (language === undefined || belongsToTests(path)) return undefined
  const { tampering: rule, runnerImports = () => [] } = language.rules.content
  const suspects = (source: string): ReadonlyArray<string> =>
    language.syntax
      .uncommented(source)
      .split("\n")
      .map((line) => line.trim())
      .filter((line) => rule?.lines.some((pattern) => pattern.test(line)) === true)
  const now = [...runnerImports(after), ...suspects(after)]
  if (now.length === 0 || runnerImports(before).length > 0 || rule?.plugin?.test(before) === true) return undefined
  const old = new Set(suspects(before))
  return now.find((line) => !old.has(line))?.slice(0, 200)
}
