/** Adding tests to a file that has some. */
import { plainLines, withoutBom } from "@coder/host/Text"
import { belongsToTests, isTestFile } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import { sourceOf } from "@coder/syntax/Syntax"
import type { PatchUnit } from "./PatchUnit.js"
import * as Policy from "./Policy.js"

/** Whether the unit may add tests to this existing file. Helpers and data hold no test, and stay closed. */
export const mayExtend = (unit: PatchUnit, path: string, source: string): boolean =>
  (isTestFile(path) ||
    (belongsToTests(path) && Languages.ofPath(path)?.rules.tests.declared(source)[0] !== undefined)) &&
  Policy.refusal({ ...unit, verification_commands: [], after_edit: [] }, path, { exists: false }) === undefined

/** What `now` has besides `old`, if it has all of that, in order. */
const extras = (
  old: ReadonlyArray<string>,
  now: ReadonlyArray<string>,
  keeps = (a: string, b: string): boolean => a === b
): ReadonlyArray<string> | undefined => {
  let next = 0
  const added = now.filter((item) => {
    const wanted = old[next]
    const isKept = wanted !== undefined && keeps(wanted, item)
    if (isKept) next++
    return !isKept
  })
  return next === old.length ? added : undefined
}

const linesOf = (text: string): ReadonlyArray<string> => text.split("\n").filter((line) => line.trim() !== "")

const tokensOf = (line: string): ReadonlyArray<string> => line.match(/[\w$]+|\S/g) ?? []

/** A new test may need one more name from an import that is already there. */
const keepsLine = (old: string, now: string): boolean => {
  if (old === now) return true
  const added = /\b(import|require|use)\b/.test(old) ? extras(tokensOf(old), tokensOf(now)) : undefined
  return added?.includes(",") === true && added.every((token) => /^[\w$,{}]+$/.test(token))
}

/** Lines of a table of cases, and no statement. */
const areRows = (lines: ReadonlyArray<string> | undefined): boolean =>
  lines?.every((line) => /[,{([]\s*((#|\/\/).*)?$|^\s*(#|\/\/)/.test(line)) === true

const keepsTest = (old: string, now: string): boolean => areRows(extras(linesOf(old), linesOf(now)))

const bodiesOf = ({ rules, declarations }: Languages.Definition, source: string): ReadonlyArray<string> =>
  rules.tests.bodies?.(source) ??
  declarations(source).flatMap(({ kind, node }) => (kind === "function" ? [sourceOf(source, node)] : []))

/** A second definition of a name would take the place of the first. */
const redefines = ({ declarations }: Languages.Definition, old: string, now: string): boolean => {
  const had = declarations(old).map(({ name }) => name)
  const known = new Set(had)
  return declarations(now).filter(({ name }) => known.has(name)).length > had.length
}

/**
 * Whether `after` is `before` with new tests, or new rows in a table of cases. What is added could still affect what was
 * there, so the file has to pass in its old form too.
 */
export const onlyAdds = (path: string, before: string, after: string): boolean => {
  const [old, now] = [plainLines(withoutBom(before)), plainLines(withoutBom(after))]
  const language = Languages.ofPath(path)
  const added = extras(linesOf(old), linesOf(now), keepsLine)
  if (language === undefined || added === undefined || added.length === 0) return false
  const tests = extras(bodiesOf(language, old), bodiesOf(language, now), keepsTest)
  return tests !== undefined && (tests.length > 0 || areRows(added)) && !redefines(language, old, now)
}
