import * as Effect from "effect/Effect"
import { programRunner } from "../../../internal/testing/program.js"
import type { Module } from "../../module.js"
import { solutionClass } from "./names.js"
import { prepare } from "./runner.js"
import { jdk } from "./toolchain.js"

export const module: Module = {
  sign: /^(package [\w.]+;|import (static )?\w+(\.[\w*]+)+;|(public |final )*class \w+Tests? *\{)/m,
  solution: (suite) => {
    const { name } = solutionClass(suite)
    return { name, file: `${name}.java` }
  },
  version: Effect.map(jdk, ({ version }) => `java ${version}`),
  prepare: (suite) => programRunner(suite, prepare(suite))
}
