import { programRunner } from "../../../internal/testing/program.js"
import type { Module } from "../../module.js"
import { placement } from "./names.js"
import { prepare } from "./runner.js"
import { version } from "./toolchain.js"

export const module: Module = {
  sign: /^\s*(#\[(test|cfg\(test\))\]|use \w+(::.*|( as \w+)?;)|extern crate )/m,
  solution: (suite) => ({ name: placement(suite).crate, file: "lib.rs" }),
  version,
  prepare: (suite) => programRunner(suite, prepare(suite))
}
