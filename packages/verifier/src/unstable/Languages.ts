/** The table of languages, for coder's own packages. Any release may change what is under `unstable/`. */
export * from "../languages/all.js"
export type * from "../languages/definition.js"
