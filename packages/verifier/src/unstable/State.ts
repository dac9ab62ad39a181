/** The user's state folder. */
export { stateDirectory } from "../internal/state.js"
