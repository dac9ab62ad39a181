/** The package, module and file names that Go tests imply. */
import { entriesIfAny, textIfAny } from "@coder/host/Disk"
import { captures, stem } from "@coder/host/Text"
import { syntax } from "@coder/syntax/Go"
import * as path from "node:path"
import type { Suite } from "../../../Suite.js"

/** The package that the solution must declare. */
export const packageName = (suite: Suite): string =>
  /^package\s+(\w+?)(?:_test)?\b/m.exec(syntax.masked(suite.tests))?.[1] ?? "solution"

export const testsName = ({ testsFile = "solution" }: Suite): string =>
  testsFile.endsWith("_test.go") ? path.basename(testsFile) : `${stem(testsFile).replace(/_test$/, "")}_test.go`

/** The path by which tests in an external `_test` package import the solution. */
export const importPath = (suite: Suite): string | undefined => {
  if (!/^package\s+\w+_test\b/m.test(syntax.masked(suite.tests))) return undefined
  const name = packageName(suite)
  const imports = syntax.matches(suite.tests, /^import\s*(?:\([^)]*\)|.*)/gm).join("\n")
  const isOurs = (candidate: string) =>
    path.posix.basename(candidate.replace(/\/v\d+$/, "")).replace(/[-_]/g, "") === name.replaceAll("_", "")
  return (
    captures(imports, /"([^"]+)"/g).findLast(isOurs) ??
    captures(imports, new RegExp(`(?:\\b${name}|\\.)\\s+"([^"]+)"`, "g"))[0]
  )
}

/** The other `_test.go` files beside the user's, by each name that they declare. The compiler takes those for the solution's. */
export const siblingDeclarations = (testsFile: string | undefined): ReadonlyMap<string, string> => {
  const declared = new Map<string, string>()
  if (testsFile === undefined) return declared
  for (const entry of entriesIfAny(path.dirname(testsFile)).filter(({ name }) => name.endsWith("_test.go"))) {
    const file = path.join(path.dirname(testsFile), entry.name)
    const code = syntax.masked(textIfAny(file))
    for (const name of captures(code, /^(?:var|const|type|func)\s+(\w+)/gm)) declared.set(name, file)
  }
  return declared
}
