/** The class and file names that Java tests imply. */
import { captures, stem } from "@coder/host/Text"
import { importsOf, outline } from "@coder/syntax/Java"
import type { Suite } from "../../../Suite.js"

/** Packages of the JDK and of the libraries that coder provides. */
export const PROVIDED = /^(javax?|junit|org\.(junit|assertj|hamcrest|opentest4j|apiguardian)|net\.bytebuddy)(\.|$)/

/** The classes that tests most often construct or call with no import of their own. */
const EVERYDAY =
  /^(Math|String(Builder)?|System|Thread|Objects?|Integer|Long|Double|Boolean|Character|Arrays|Collections|Optional|(Array|Linked|Hash|Tree)?(List|Map|Set)|Assertions|Assumptions|\w*(Exception|Error))$/

export const testsName = ({ tests, testsFile }: Suite): string => {
  const { publicType, topLevel } = outline(tests)
  return `${publicType ?? (testsFile === undefined ? (topLevel[0] ?? "SolutionTest") : stem(testsFile))}.java`
}

export interface Placement {
  readonly name: string
  readonly packageName: string
}

/** The class that the tests are named after if they use it, else the first that they use and nothing provides. */
export const solutionClass = ({ tests, solutionName }: Suite): Placement => {
  const { code, packageName, topLevel, declared } = outline(tests)
  const imports = importsOf(code)
  const importOf = (name: string) => imports.find((path) => path.split(".").includes(name))
  const foreign = imports.filter((path) => !PROVIDED.test(path))
  const subjects = topLevel.map((name) => name.replace(/^Test(?=[A-Z])|(Tests?|TestCase|IT|Spec)$/, ""))
  const words = new Set(code.match(/\w+/g))
  const used = [
    ...captures(code, /(?:\bnew\s+|(?<![\w.@])(?=\w+\s*\.\s*\w+\s*\())([A-Z]\w*[a-z]\w*)/g),
    ...foreign.flatMap((path) => /\.([A-Z]\w*)/.exec(path)?.[1] ?? [])
  ].filter((name) => !EVERYDAY.test(name))
  const name =
    [solutionName ?? "", ...subjects, ...used].find(
      (one) => /^[A-Z]/.test(one) && words.has(one) && !declared.includes(one) && !PROVIDED.test(importOf(one) ?? "")
    ) ?? "Solution"

  const owner = (path: string) => path.split(".", 2).join(".")
  const starred = foreign.find((path) => /^[^A-Z]+\*$/.test(path) && owner(path) === owner(packageName))
  const imported = importOf(name) ?? starred
  return { name, packageName: imported?.replace(/\.[A-Z*].*/, "") ?? packageName }
}
