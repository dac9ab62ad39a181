/** Starting git, for coder's own packages. */
export { ask, unset } from "../internal/workspace/git.js"
