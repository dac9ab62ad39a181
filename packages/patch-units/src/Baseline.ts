/** How the checks stand before any change. It lives in `@coder/referee`. */
export * from "@coder/referee/Baseline"
