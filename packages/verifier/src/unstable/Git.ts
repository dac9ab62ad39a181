/** Read-only questions to the user's repository, for coder's own packages. */
export { ask } from "../internal/workspace/git.js"
