/** What coder keeps on disk, during a run and between runs. */
export { stateDirectory } from "../internal/state.js"
export { isAlive, mark } from "../internal/owner.js"
export { temporaryFolder, within } from "../internal/disk.js"
export { recover } from "../internal/workspace/journal.js"
