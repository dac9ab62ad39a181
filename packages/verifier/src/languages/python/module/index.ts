import type { Module } from "../../module.js"
import { fingerprint } from "./fingerprint.js"
import { solutionName } from "./names.js"
import { prepare } from "./runner.js"

export const module: Module = {
  sign: /^([ \t]*>>> |from [\w.]+ import |import [\w.]+( as \w+)?(, [\w.]+)*[ \t]*(#.*)?\r?$|(async )?def \w+\(|class \w+.*:\s*$|assert )/m,
  solution: (suite) => ({ name: solutionName(suite), file: `${solutionName(suite)}.py` }),
  prepare,
  fingerprint
}
