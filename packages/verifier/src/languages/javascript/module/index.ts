import { syntax } from "@coder/syntax/JavaScript"
import * as Effect from "effect/Effect"
import * as path from "node:path"
import { programRunner } from "../../../internal/testing/program.js"
import type { Module } from "../../module.js"
import { solutionImport, solutionPath, withoutExtension } from "./names.js"
import { prepare } from "./runner.js"

const TYPE_SYNTAX =
  /^\s*(import type |(export )?(interface \w+.*\{|type \w+.*=))|\b(const|let) \w+: \w|\w: (string|number|boolean|unknown|any)(\[\])?\s*[,)=]|\bas (const|any|unknown)\b/m

export const moduleOf = ({ typescript }: { readonly typescript: boolean }): Module => ({
  sign: /^(import\b[^;]*?["']|(const|let|var) [^;]*?\brequire\(|(describe|test|it)(\.\w+)?\(\s*["'`])/m,
  accepts: (tests) => typescript === (TYPE_SYNTAX.test(syntax.masked(tests)) || /\.[cm]?ts["']/.test(tests)),
  solution: (suite) => {
    const specifier = solutionImport(suite) ?? suite.solutionName ?? "solution"
    const file = path.posix.basename(solutionPath(specifier, typescript))
    return { name: withoutExtension(file), file }
  },
  version: Effect.succeed(`node ${process.versions.node}`),
  prepare: (suite) => programRunner(suite, prepare(suite, typescript))
})
