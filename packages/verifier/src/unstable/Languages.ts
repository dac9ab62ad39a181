/** The table of languages, for coder's own packages. Any release may change what is under `unstable/`. */
export * from "../languages/all.js"
export type { Declaration } from "../languages/declarations.js"
export type * from "../languages/definition.js"
export type * from "../languages/navigation.js"
export * as Others from "../languages/others.js"
export * from "../languages/rules.js"
export { withPython } from "../languages/python/withPython.js"
export { testCommand } from "../languages/testCommand.js"
