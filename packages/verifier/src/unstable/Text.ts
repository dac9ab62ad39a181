/** Small readers and writers of text, for coder's own packages. */
export * from "../internal/text.js"
