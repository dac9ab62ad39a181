/** Small effects, for coder's own packages. */
export * from "../internal/once.js"
export * from "../internal/setting.js"
