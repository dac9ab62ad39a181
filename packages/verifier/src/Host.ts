/** Runs trusted programs. It lives in `@coder/host`. */
export * from "@coder/host/Host"
