import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Requirements } from "../../requirements.js"
import { MANAGERS } from "./defaults.js"

const Packages = Schema.optional(Schema.Record({ key: Schema.String, value: Schema.String }))

const decodeManifest = Schema.decodeUnknownOption(
  Schema.parseJson(
    Schema.Struct({ name: Schema.optional(Schema.String), dependencies: Packages, devDependencies: Packages })
  )
)

/** What Node, jest and Vite say. A path within a package does not match: the package may be there. */
const NOT_FOUND =
  /(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?((?:@[\w.-]+\/)?\w[\w.-]*)['" ]/

export const requirements: Requirements = {
  manifests: /(^|\/)package\.json$/,
  missing: (failure) => NOT_FOUND.exec(failure)?.[1],
  standing: (name, { text }) => {
    const { name: own, dependencies = {}, devDependencies = {} } = Option.getOrUndefined(decodeManifest(text)) ?? {}
    if (own === name) return "own"
    if (Object.hasOwn(dependencies, name)) return "required"
    return Object.hasOwn(devDependencies, name) ? "optional" : undefined
  },
  cure: (files) => `Run ${Object.entries(MANAGERS).find(([lock]) => files.includes(lock))?.[1] ?? "npm"} install first.`
}
