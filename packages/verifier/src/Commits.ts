/** The user's commits as snapshots. */
export * from "./internal/workspace/history.js"
export * from "./internal/workspace/versions.js"
