import * as Effect from "effect/Effect"
import { programRunner } from "../../../internal/testing/program.js"
import type { Module } from "../../module.js"
import { packageName } from "./names.js"
import { prepare } from "./runner.js"
import { installation } from "./toolchain.js"

export const module: Module = {
  sign: /^package \w+[ \t]*(\/\/.*)?\r?$/m,
  solution: (suite) => ({ name: packageName(suite), file: `${packageName(suite)}.go` }),
  version: Effect.map(installation, ({ version }) => `go ${version}`),
  prepare: (suite) => programRunner(suite, prepare(suite))
}
