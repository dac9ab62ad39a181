/** How Rust reads, and how its files find each other. */
import { captures } from "@coder/host/Text"
import { posix } from "node:path"
import type { Definition } from "./languages/definition.js"
import type { Navigation } from "./languages/navigation.js"
import { DEFINITION } from "./languages/others.js"
import { forms } from "./languages/rust/forms.js"
import { rules } from "./languages/rust/rules.js"
import { signs } from "./languages/rust/signs.js"
import { declarations, syntax } from "./languages/rust/syntax.js"

/** `impl<T> Show for Cart<T>` counts as a part of `Cart`, so that its methods are found and shown with it. */
const IMPL = /^\s*(?:unsafe )?impl(?:<.*?>)? +(?:.* for +)?(?:&(?:'\w+ )?(?:mut )?)?(?:\w+::)*(\w+)/

export const navigation: Navigation = {
  imports:
    ({ endingIn }) =>
    (path, text) => {
      const names = captures(text, /\b(?:use|mod) +([^;"]{1,400});/g).flatMap(
        (tree) => tree.match(/\b[a-z_][a-z\d_]*\b/g) ?? []
      )
      const files = [...new Set(names)].flatMap((name) => [`${name}.rs`, `${name}/mod.rs`, `${name}/src/lib.rs`])
      return [...files, "src/lib.rs"].flatMap((file) => endingIn(file, path))
    },
  definition: new RegExp(`${IMPL.source}|${DEFINITION.source}`),
  foreign: /\/rustc\/|\/\.cargo\//,
  facade: /(^|\/)(mod|lib)\.rs$/,
  folderFile: "mod",
  testsBy: "anywhere",
  moduleName: (path) => posix.basename(path.replace(/(\/mod)?\.rs$/, ""))
}

export { syntax }

export const rust: Definition = { extensions: [".rs"], navigation, declarations, forms, rules, signs, syntax }
