/** How JavaScript reads, and how its files find each other. */
import { captures } from "@coder/host/Text"
import { posix } from "node:path"
import type { Definition } from "./languages/definition.js"
import { forms } from "./languages/javascript/forms.js"
import { rules } from "./languages/javascript/rules.js"
import { signs } from "./languages/javascript/signs.js"
import { declarations, syntax } from "./languages/javascript/syntax.js"
import type { Navigation } from "./languages/navigation.js"

const ENDINGS = ["", "/index"].flatMap((index) =>
  ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"].map((extension) => `${index}.${extension}`)
)

const spellings = (stem: string): ReadonlyArray<string> => [
  stem,
  ...ENDINGS.map((ending) => posix.normalize(stem.replace(/\.[cm]?jsx?$|\/$/, "") + ending))
]

const imports: Navigation["imports"] = ({ texts, named, endingIn }) => {
  const packageFolders = new Map(
    named("package.json").map((manifest) => [
      /"name"\s*:\s*"([^"]+)"/.exec(texts.get(manifest) ?? "")?.[1],
      posix.dirname(manifest)
    ])
  )
  const entry = (folder: string, inner: string): ReadonlyArray<string> =>
    ["", "src", "lib", "source"]
      .flatMap((root) => spellings(posix.join(folder, root, inner)))
      .filter((file) => texts.has(file))
      .slice(0, 1)
  return (path, text) =>
    captures(text, /(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']([^"'\n]+)["']/g).flatMap((specifier) => {
      if (specifier.startsWith(".")) return entry(posix.join(posix.dirname(path), specifier), "")
      const [, name, inner = ""] = /^((?:@[\w.-]+\/)?[^/]+)\/?(.*)$/.exec(specifier) ?? []
      const folder = packageFolders.get(name)
      if (folder !== undefined) return entry(folder, inner)
      // What is left is an alias, such as `@/lib/x`, or a package from outside.
      return inner === "" ? [] : spellings(inner).flatMap((suffix) => endingIn(suffix, path))
    })
}

export const navigation: Navigation = {
  imports,
  embeddedIn: /\.(vue|svelte)$/,
  foreign: /node_modules\//,
  facade: /(^|\/)index\.[cm]?[jt]sx?$/,
  folderFile: "index",
  testsBy: "title"
}

export { syntax }
export * from "./languages/javascript/imports.js"

export const javascript: Definition = {
  extensions: [".js", ".jsx", ".mjs", ".cjs"],
  navigation,
  declarations,
  forms,
  rules,
  signs,
  syntax
}

export const typescript: Definition = {
  ...javascript,
  extensions: [".ts", ".tsx", ".mts", ".cts"]
}
