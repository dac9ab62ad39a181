/** The variables that a toolchain needs, for a program that must not get the rest of ours. */
export { scrubbed } from "../internal/sandbox/environment.js"
