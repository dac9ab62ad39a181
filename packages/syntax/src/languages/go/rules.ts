import { captures } from "@coder/host/Text"
import { posix } from "node:path"
import type { Rules } from "../rules.js"
import { syntax } from "./syntax.js"

export const rules: Rules = {
  paths: { tests: [], config: [/^(go\.(mod|sum|work|work\.sum|env)|\.golangci\..+)$/] },
  commands: {
    files: (program, args) =>
      program === "go" && args[0] === "run" ? args.filter((word) => !word.startsWith("-")).slice(1, 2) : [],
    isFiltered: ({ argv }) => argv.some((word) => /^-(run|skip)(=|$)/.test(word))
  },
  content: {
    skip: /\b[tb]\.Skip/,
    objection: ({ path, before, after }) =>
      before === undefined && path.endsWith("_test.go") && /\bfunc\s+(TestMain|init)\s*\(/.test(syntax.masked(after))
        ? "is protected: a new TestMain or init in a test file configures the runner"
        : undefined
  },
  failures: {
    thrown: /^(?<type>panic): (?:runtime error: )?(?<text>[^[\n]*)/gm,
    missing: [/: undefined: (?:\w+\.)?(\w+)/g, /has no field or method (\w+)/g, /: unknown field '?(\w+)/g],
    otherError: /\.go:\d+:\d+: (?!undefined: |.* has no field or method |unknown field |too many errors)/
  },
  tests: {
    declared: (source) => captures(syntax.masked(source), /^func (Test\w*)\(\w+ \*testing\.T\)/gm),
    skips: /skip/i,
    mayNotRun: ({ path, source }) =>
      /_(windows|darwin|\w+bsd|plan9|js|wasm|arm\w*|386)_test\.go$/.test(path) ||
      /^\/\/ ?(go:build|\+build)/m.test(source),
    filesOf: ({ file = "" }, _, paths) =>
      paths.filter((path) => path.endsWith("_test.go") && posix.dirname(path) === posix.normalize(file))
  }
}
