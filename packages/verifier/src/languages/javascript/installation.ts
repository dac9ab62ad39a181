import type { Installation } from "../installation.js"

export const installation: Installation = {
  programs: ["node", "npm"],
  managers: { NODENV_ROOT: ".nodenv", VOLTA_HOME: ".volta" },
  libraries: /^node_modules$/,
  enclosing: (folder) => /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0]
}
