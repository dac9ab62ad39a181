/** The table of languages, gathered for questions that are put to all of them. */
import * as Languages from "./Languages.js"

const definitions = Object.values(Languages.all)
const rules = [...new Set(definitions.map((definition) => definition.rules))]

export const extensions: ReadonlySet<string> = new Set([
  ...definitions.flatMap((definition) => definition.extensions),
  ...Languages.Others.EXTENSIONS
])
export const paths: ReadonlyArray<Languages.PathRules> = [...rules.map((each) => each.paths), Languages.Others.paths]
export const commands: ReadonlyArray<Languages.CommandRules> = [
  ...rules.map((each) => each.commands),
  Languages.Others.commands
]
export const tests: ReadonlyArray<Languages.TestRules> = rules.map((each) => each.tests)
export const navigations: ReadonlyArray<Languages.Navigation> = [
  ...new Set(definitions.map((definition) => definition.navigation))
]
