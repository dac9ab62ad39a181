/** What counts as red, and the verdict on some results, for coder's own packages. */
export * from "../internal/testing/results.js"
export { canSelect } from "../internal/testing/command/selection.js"
export { canTrace } from "../internal/testing/command/trace.js"
