/** How Java reads, and how its files find each other. */
import { posix } from "node:path"
import type { Definition } from "./languages/definition.js"
import { forms } from "./languages/java/forms.js"
import { importsOf, packageOf, qualified } from "./languages/java/outline.js"
import { rules } from "./languages/java/rules.js"
import { signs } from "./languages/java/signs.js"
import { declarations, syntax } from "./languages/java/syntax.js"
import type { Navigation } from "./languages/navigation.js"

/** `a/b/C.java` for `a.b.C`, `a.b.C$Inner` and `a.b.C.member`. */
const pathOf = (name: string): string => `${name.replace(/(\b[A-Z]\w*)[.$].*/, "$1").replaceAll(".", "/")}.java`

/** The file of a test with an id such as `a.b.CTest::adds`. `named` gives the files that have some name. */
export const fileOfId = (id: string, named: (name: string) => ReadonlyArray<string>): string | undefined => {
  const type = /^([\w.$]+)::/.exec(id)?.[1]
  if (type === undefined) return undefined
  const path = pathOf(type)
  return named(posix.basename(path)).find((file) => `/${file}`.endsWith(`/${path}`))
}

export const navigation: Navigation = {
  imports: (repository) => (path, text) => {
    const imports = importsOf(text)
    // A package's tests and its sources lie in different folders, and see each other with no import.
    const open = [packageOf(text), ...imports.filter((name) => name.endsWith(".*")).map((name) => name.slice(0, -2))]
    const isOpen = (file: string) => open.includes(packageOf(repository.texts.get(file) ?? ""))
    const mentioned = [...new Set(text.match(/\b[A-Z]\w*/g))].flatMap((name) =>
      open.flatMap((packageName) => repository.endingIn(pathOf(qualified(packageName, name)), path).filter(isOpen))
    )
    const imported = imports.flatMap((name) => repository.endingIn(pathOf(name), path))
    return [...new Set([...imported, ...mentioned])].filter((file) => file !== path)
  },
  definition:
    /^\s*(?:@\w+\s+)*(?:[a-z-]+\s+)*(?:class|interface|enum|record)\s+(\w+)|^\s*(?:@\w+\s+)*(?!(?:return|new|throw|else|assert|yield)\b)[\w<][\w.<>[\]?, ]*[\w>\]] +(\w+)\s*\([^;]*$/,
  foreign: /(^|\/)\.(m2|gradle)\//,
  testFile: (id, repository) => fileOfId(id, repository.named),
  testName: (id) => /^(?:\w+\.)*[A-Z][\w$]*::(\w+)[([{]/.exec(id)?.[1],
  moduleName: (path) => posix.basename(path, ".java")
}

export { syntax }
export * from "./languages/java/outline.js"

export const java: Definition = { extensions: [".java"], navigation, declarations, forms, rules, signs, syntax }
