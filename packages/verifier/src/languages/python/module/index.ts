import type { Module } from "../../module.js"
import { fingerprint } from "./fingerprint.js"
import { prepare } from "./runner.js"

export const module: Module = {
  sign: /^([ \t]*>>> |from [\w.]+ import |import [\w.]+( as \w+)?(, [\w.]+)*[ \t]*(#.*)?\r?$|(async )?def \w+\(|class \w+.*:\s*$|assert )/m,
  solution: ({ solutionName = "solution" }) => ({ name: solutionName, file: `${solutionName}.py` }),
  prepare,
  spanPrefix: "Pytest",
  fingerprint
}
