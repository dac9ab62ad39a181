/** This file stands at the same depth in the package and in the command's bundle, so that one path serves both. */
export const WORKFLOW_SOURCE = new URL("../assets/workflow.js", import.meta.url)
