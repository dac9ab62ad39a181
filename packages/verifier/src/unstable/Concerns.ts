/** Signs that code which passed may not do the job, for coder's own packages. */
export * from "../internal/concerns/review.js"
export * from "../internal/concerns/verdict.js"
