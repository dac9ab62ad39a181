import { posix } from "node:path"
import type { Edit, Rules } from "../rules.js"
import { testModules, testNames, weakening, withTestsOf } from "./inlineTests.js"

const modulePath = (path: string): string => path.replace(/(\/mod)?\.rs$/, "")

/** The files that could declare a file as their module. */
const parents = (path: string): ReadonlyArray<string> => {
  const folder = posix.dirname(modulePath(path))
  return [`${folder}.rs`, ...["lib.rs", "main.rs", "mod.rs"].map((name) => posix.join(folder, name))]
}

const isTestModule = (path: string, related: Edit["related"]): boolean =>
  [...related.values()].some((parent) => testModules(parent).includes(posix.basename(modulePath(path))))

const objection = ({ path, before, after, related }: Edit): string | undefined => {
  if (before === undefined) return undefined
  if (isTestModule(path, related)) return "is protected: it is a test module"
  const how = weakening(before, after)
  return how === undefined ? undefined : `holds protected tests, and the patch ${how}`
}

const isCargo = (runner: string | null): boolean => runner?.includes("cargo") === true

export const rules: Rules = {
  paths: {
    tests: [/(^|\/)tests\/[^/]+\.rs$/],
    config: [/^(cargo\.toml|build\.rs|rust-toolchain(\.toml)?|\.?(clippy|rustfmt)\.toml|nextest\.toml)$/],
    configFolders: /\.cargo/
  },
  commands: {
    isFiltered: ({ argv, runner }) =>
      argv.some((word) => /^--(lib|bins?|test|doc)(=|$)/.test(word)) ||
      (isCargo(runner) && argv.slice(2).some((word) => !word.startsWith("-")))
  },
  content: {
    tampering: { lines: [/\bmacro_rules!\s*(?:assert(?:_eq|_ne)?|panic)\b/] },
    skip: /#\[ignore/,
    hasInlineTests: true,
    related: parents,
    isTestModule,
    withTestsOf,
    objection,
    doctests: {
      examples: /^[ \t]*\/\/[/!] ?```.*\n(?:[ \t]*\/\/[/!](?! ?```).*\n)*[ \t]*\/\/[/!] ?```/gm,
      areRun: (path, baseline) =>
        baseline
          .flatMap(({ tests }) => tests ?? [])
          .some(({ id, file, status }) => (file === path && id.includes("(doc)")) || status === "load-error")
    }
  },
  failures: {
    thrown: /(?<type>panic)ked at .*\n(?<text>(?:attempt to|index out of bounds|byte index|range \w+ index) .*)/g,
    missing: [
      /^error\[E0(?:412|422|425|432|433)\]: [^`\n]*`(?:\w+::)*(\w+)`/gm,
      /^error\[E0(?:560|599|609)\]: .*?(?:named|no field) `(\w+)`/gm
    ],
    otherError: /^error(?!\[E0(412|422|425|432|433|560|599|609)\]|: could not compile|: aborting)/m
  },
  tests: {
    declared: testNames,
    skips: /skip|#\[(cfg_attr\(.*)?ignore|```ignore/i,
    // Tests are protected as text, so only a change to the tree of modules can hide them.
    mayNotRun: ({ source, diff }) =>
      /cfg\((?!test\))/.test(source) || !/^-.*\bmod \w+;|^\+.*#!?\[(cfg|path)/m.test(diff),
    filesOf: ({ file = "" }, runner, paths) => {
      if (!isCargo(runner)) return []
      const crate = file.replace(/(^|\/)(src|tests)\/.*|(^|\/)Cargo\.toml$/, "")
      const folders = ["src/", "tests/"].map((folder) => posix.join(crate, folder))
      return paths.filter((path) => path.endsWith(".rs") && folders.some((folder) => path.startsWith(folder)))
    },
    idPart: (path) => /([^/]+?)(\/mod)?(?<!\b(lib|main))\.rs$/.exec(path)?.[1] ?? ""
  }
}
