/** Runs untrusted commands. It lives in `@coder/host`. */
export * from "@coder/host/Sandbox"
