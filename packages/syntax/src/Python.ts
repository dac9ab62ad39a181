/** How Python reads, and how its files find each other. */
import { captures } from "@coder/host/Text"
import { posix } from "node:path"
import type { Definition } from "./languages/definition.js"
import type { Navigation } from "./languages/navigation.js"
import { forms } from "./languages/python/forms.js"
import { rules } from "./languages/python/rules.js"
import { signs } from "./languages/python/signs.js"
import { declarations, syntax } from "./languages/python/syntax.js"

export const modulesIn = (text: string): ReadonlyArray<string> => [
  ...captures(text, /^[ \t]*import +([\w., ]+)/gm).flatMap((list) =>
    list.split(",").map((name) => name.trim().split(" ")[0] ?? "")
  ),
  ...[...text.matchAll(/^[ \t]*from +([\w.]+) +import +(\([^)]*\)|.*)/gm)].flatMap(([, module = "", names = ""]) => [
    module,
    ...(names.match(/\w+/g) ?? []).map((name) => `${module.replace(/(?<=\w)$/, ".")}${name}`)
  ])
]

export const navigation: Navigation = {
  imports:
    ({ texts, endingIn }) =>
    (path, text) =>
      modulesIn(text).flatMap((module) => {
        const dots = /^\.*/.exec(module)?.[0].length ?? 0
        const stem = module.slice(dots).replaceAll(".", "/")
        const files = [`${stem}.py`, posix.join(stem, "__init__.py")]
        if (dots === 0) return files.flatMap((file) => endingIn(file, path))
        return files.map((file) => posix.join(path, "../".repeat(dots), file)).filter((file) => texts.has(file))
      }),
  definition: /^\s*(?:def|class|async def) +(\w+)|^([A-Za-z_]\w*)(?:: [^=]+)? = /,
  foreign: /(site|dist)-packages\/|\/lib\/python\d/,
  facade: /(^|\/)__init__\.py$/,
  folderFile: "__init__"
}

export { syntax }

export const python: Definition = { extensions: [".py", ".pyi"], navigation, declarations, forms, rules, signs, syntax }
