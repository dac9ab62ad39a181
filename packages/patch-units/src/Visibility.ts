/** What a model may not be shown, beyond the files that `Policy.isSecret` knows by name. */
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import type { PatchUnit } from "./PatchUnit.js"

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[^]{0,200}?[A-Za-z0-9+/]{40}/

/** A key in a string, or after the headers of an encrypted one, counts too. */
export const holdsPrivateKey = (text: string): boolean => PRIVATE_KEY.test(text)

/** Whether the unit forbids the path for a reason of its own. */
export const isForbidden = (unit: PatchUnit, path: string): boolean =>
  unit.forbidden_files.some((pattern) => !FileKinds.SECRET_GLOBS.includes(pattern) && Glob.forbids(pattern, path))

/** A patch can replace a file that its author never saw, and its diff then quotes that file. `hidden` are more to leave out. */
export const withoutSecretFiles = (diff: string, hidden: ReadonlyArray<string> = []): string =>
  diff
    .split(/^(?=diff --git )/m)
    .map((part) => {
      const path = /^diff --git "?a\/(.+?)"? "?b\/\1"?$/m.exec(part.slice(0, part.indexOf("\n")))?.[1]
      return path !== undefined && (FileKinds.isSecret(path) || hidden.includes(path))
        ? `(the change to ${path} is left out)\n`
        : part
    })
    .join("")
