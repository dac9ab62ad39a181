import type { Installation } from "../installation.js"

export const installation: Installation = {
  programs: ["go"],
  prefixes: ["GOROOT"],
  markers: { "pkg/tool": ["pkg", "src", "api", "misc", "go.env", "VERSION"] }
}
