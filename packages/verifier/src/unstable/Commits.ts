/** The user's commits as snapshots, for coder's own packages. Any release may change what is under `unstable/`. */
export * from "../internal/workspace/history.js"
export * from "../internal/workspace/versions.js"
