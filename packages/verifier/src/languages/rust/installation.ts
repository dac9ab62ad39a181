import type { Installation } from "../installation.js"

export const installation: Installation = {
  programs: ["cargo", "rustc"],
  variables: ["RUSTUP_TOOLCHAIN"],
  managers: { RUSTUP_HOME: ".rustup" },
  libraries: /^rustlib$/
}
