/** How Go reads, and how its files find each other. */
import { captures } from "@coder/host/Text"
import { posix } from "node:path"
import type { Definition } from "./languages/definition.js"
import { forms } from "./languages/go/forms.js"
import { rules } from "./languages/go/rules.js"
import { signs } from "./languages/go/signs.js"
import { declarations, syntax } from "./languages/go/syntax.js"
import type { Navigation } from "./languages/navigation.js"

const imports: Navigation["imports"] = ({ texts, named, inFolder, isTestFile }) => {
  const modules = named("go.mod").map((file) => ({
    name: /^module\s+(\S+)/m.exec(texts.get(file) ?? "")?.[1] ?? "",
    folder: posix.dirname(file)
  }))
  return (path, text) => {
    const imported = captures(text, /^(?:import)?[ \t]+(?:[\w.]+ )?"([^"\n]+)"$/gm).flatMap((specifier) =>
      modules
        .filter(({ name }) => `${specifier}/`.startsWith(`${name}/`))
        .map(({ name, folder }) => posix.join(folder, `.${specifier.slice(name.length)}`))
    )
    return [posix.dirname(path), ...imported]
      .flatMap(inFolder)
      .filter((file) => file.endsWith(".go") && !isTestFile(file))
  }
}

export const navigation: Navigation = {
  imports,
  folderIsPackage: true,
  // The last form is a type inside `type (...)`.
  definition: /^func +(?:\([^)]*\) *)?(\w+)|^(?:type|var|const) +(\w+)|^\t(\w+) +(?:struct|interface) \{$/,
  foreign: /\/pkg\/mod\/|\/go[\d.-]*\/src\//,
  testName: (id) => /\b(?:Test|Example|Fuzz)\w*(?=\/|$)/.exec(id)?.[0]
}

export { syntax }

export const go: Definition = { extensions: [".go"], navigation, declarations, forms, rules, signs, syntax }
