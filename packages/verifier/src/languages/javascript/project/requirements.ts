import type { Requirements } from "../../requirements.js"
import { decodeManifest, MANAGERS } from "./defaults.js"

/** What Node, jest and Vite say. A path within a package does not match: the package may be there. */
const NOT_FOUND =
  /(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?((?:@[\w.-]+\/)?\w[\w.-]*)['" ]/

export const requirements: Requirements = {
  manifests: /(^|\/)package\.json$/,
  missing: (failure) => NOT_FOUND.exec(failure)?.[1],
  standing: (name, { text }) => {
    const { name: own, dependencies = {}, devDependencies = {} } = decodeManifest(text) ?? {}
    if (own === name) return "own"
    if (Object.hasOwn(dependencies, name)) return "required"
    return Object.hasOwn(devDependencies, name) ? "optional" : undefined
  },
  cure: (files) => `Run ${Object.entries(MANAGERS).find(([lock]) => files.includes(lock))?.[1] ?? "npm"} install first.`
}
