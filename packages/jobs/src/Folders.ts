/** What a job would find in a folder. */
export { withoutFiles } from "./internal/reportFolder.js"
