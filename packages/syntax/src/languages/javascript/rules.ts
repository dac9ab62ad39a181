import { fromJson } from "@coder/host/Decode"
import { captures } from "@coder/host/Text"
import * as Schema from "effect/Schema"
import { descendants, sourceOf } from "../../Syntax.js"
import { type Rules, valuesOf } from "../rules.js"
import { imports } from "./imports.js"
import { syntax } from "./syntax.js"

const decodeManifest = fromJson(Schema.Struct({ scripts: Schema.Record({ key: Schema.String, value: Schema.String }) }))

const packageScripts = (manifest: string, args: ReadonlyArray<string>): ReadonlyArray<string> => {
  const scripts = decodeManifest(manifest)?.scripts ?? {}
  const name = args.find((word) => !/^(-|run$|run-script$)/.test(word))?.replace(/^t$/, "test")
  return [`pre${name}`, `${name}`, `post${name}`].flatMap((key) => scripts[key] ?? [])
}

const SETUP_SETTING = /\b(?:setupFiles\w*|globalSetup|globalTeardown)["']?\s*[:=]\s*(\[[^\]]*\]|"[^"]*"|'[^']*')/g

const RUNNER = /^(vitest|@vitest\/[\w-]+|chai|expect|@jest\/[\w-]+|node:test)(\/|$)/

const runnerImports = (source: string): ReadonlyArray<string> =>
  imports(source)
    .filter(({ specifier, isTypeOnly }) => RUNNER.test(specifier) && !isTypeOnly)
    .map(({ from }) => /.*/.exec(source.slice(source.lastIndexOf("\n", from) + 1))?.[0].trim() ?? "")

export const rules: Rules = {
  paths: {
    tests: [],
    config: [
      /\.lockb$/,
      /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.pnpmfile\.cjs|\.pnp\..+|\.yarnrc.*)$/,
      /^(vite|vitest|jest|babel|playwright|cypress|karma|ava|eslint|prettier)([.-].+)?\.(config|conf|workspace|projects|setup)(\..+)?$/,
      /^(\.(babel|swc|mocha|nyc|c8|tap|eslint|prettier|oxlint|nvm)rc.*|\.(eslint|prettier)ignore|setup-?tests\..+)$/,
      /^([jt]sconfig.*\.json|(deno|biome|turbo|nx|lerna)\.jsonc?|bunfig\.toml)$/
    ],
    configFolders: /\.yarn|node_modules/
  },
  commands: {
    wrappers: /^(npx|bunx|cross-env|c8|nyc)$/,
    interpreters: /^(node|tsx|ts-node|deno|bun)$/,
    runners: /^(vitest|jest|mocha|ava|tap)$/,
    files: (program, args) => (/^(node|mocha)$/.test(program) ? valuesOf("-r", args) : []),
    launcher: { programs: /^(npm|pnpm|yarn|bun)$/, files: ["package.json"], lines: packageScripts },
    setup: {
      configs: /(^|\/)(vite|jest|package\.json)[^/]*$/,
      files: (text) =>
        captures(text, SETUP_SETTING)
          .flatMap((value) => captures(value, /["']([^"']+)["']/g))
          .map((name) => name.replace("<rootDir>", "."))
    },
    isFiltered: ({ argv }) =>
      /^(npm|pnpm|yarn)$/.test(argv[0] ?? "") ||
      argv.some((word) => /^(-t|--test|--test-?name-?pattern)(=|$)/i.test(word))
  },
  content: {
    tampering: {
      lines: [
        /\b(?:assert(?:\.\w+)+|global(?:This)?(?: as any\))?\.(?:expect|test|it))\s*=(?![=>])|\bexpect\.extend\(/,
        /\brequire\(\s*["'](?:node:)?assert(?:\/strict)?["']\s*\)(?:\.\w+)+\s*=(?!=)/
      ]
    },
    runnerImports,
    skip: /\b(t|ctx|context)\.skip/,
    earlyExit: /^(?:process\.)?exit\(0?\)/
  },
  failures: {
    assertion: /^\s*(AssertionError\b|(\w*Error: )?expect[(.]|expected )/m,
    thrown: /^\s*(?<type>\w*(?:Error|Exception))(?: \[\w+\])?: (?<text>.*)/gm,
    missing: [
      /TypeError: .*?([\w$]+)\)? is not a (?:function|constructor)/g,
      /(?:provide an export named|Named export|has no exported member|TS2339: Property) '([\w$]+)'/g,
      /(?:Cannot find module|Failed to load url) '?[./][^'\s]*?([\w-]+)(?:\.\w+)?['\s]/g
    ],
    otherError: /\bTS(?!2305|2307|2339)\d{4,5}:/
  },
  tests: {
    declared: (source) =>
      syntax
        .matches(source, /(?<=^[ \t]*)(?:it|test)\(\s*(["'])((?:(?!\1)[^\\\n])+)\1/gm)
        .flatMap((match) => match[2] ?? []),
    bodies: (source) =>
      descendants(syntax.parse(source))
        .filter(({ name, parent }) => name === "CallExpression" && parent?.name !== "CallExpression")
        .map((node) => sourceOf(source, node))
        .filter((text) => /^(it|test)\b(?!\.describe)/.test(text)),
    skips: /skip|\btodo\b|runIf|\.only\b|\bx(it|test|describe)\b/i,
    mayNotRun: ({ source }) => /^\s*if\b.*\{\n\s*(it|test|describe)\(/m.test(source),
    isCollected: () => true
  }
}
