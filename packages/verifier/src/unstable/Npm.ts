/** Installing packages with npm, for coder's own packages. */
export * from "../languages/javascript/npm.js"
