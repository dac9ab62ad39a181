/** What holds for every language, and for those that have no definition: Ruby, C, make and the like. */
import { type CommandRules, type PathRules, valuesOf } from "./rules.js"

export const EXTENSIONS: ReadonlyArray<string> =
  ".vue .svelte .java .kt .rb .php .cs .swift .c .h .cc .cpp .hpp .sh .lua .ex .exs".split(" ")

export const paths: PathRules = {
  tests: [
    /(^|\/)(test_[^/]*|[^/]*_tests?|tests?)\.(py|[cm]?[jt]sx?|go|rs|rb|sh|c|cc|cpp|exs|lua|php)$/i,
    /(^|\/)(test-[^/]*|[^/]*[.-](test|test-d)|[^/]*\.(tests|spec|e2e|cy))\.([cm]?[jt]sx?|sh)$/i,
    /(_spec\.(rb|lua)|\.bats|[a-z0-9]Tests?\.(java|kt|cs|php|swift|scala))$/
  ],
  testGlobs: ["*_test.{py,go}", "*.{test,spec}.*"],
  contractGlobs: ["*.{proto,graphql,pyi,d.ts}"],
  fixtures: /\.snap$/,
  config: [
    /\.(lock|mk)$/,
    /^((gnu)?makefile(\.(am|in))?|\.?justfile|taskfile\.ya?ml|rakefile|gemfile|\.rspec|cmakelists\.txt|meson\.build)$/,
    /^(pom\.xml|(build|settings)\.gradle(\.kts)?|gradlew|mvnw|phpunit\.xml(\.dist)?|\.tool-versions|\.?mise\.toml)$/,
    /^(\.?coder\.ya?ml|\.git(ignore|attributes|modules)|\.gitlab-ci\.yml|\.pre-commit-config\.yaml)$/,
    // These hide files from linters. ruff reads `.ignore`.
    /^\.(\w+lint|semgrep)?ignore$/
  ],
  configFolders: /\.github\/(workflows|actions)|\.circleci|\.husky|\.githooks/
}

const recipes = (makefile: string, args: ReadonlyArray<string>): ReadonlyArray<string> => {
  const variables = new Map(Array.from(makefile.matchAll(/^(\w+)\s*[:?]?=\s*(.*)$/gm), (match) => [match[1], match[2]]))
  const text = makefile
    .replaceAll("\\\n", " ")
    .replace(/\$[({](\w+)[)}]/g, (_, name: string) => variables.get(name) ?? name.toLowerCase())
  const rules = Array.from(text.matchAll(/^([\w/-][^:=\n]*):(?!=)(.*)((?:\n\t.*)*)/gm), (match) => ({
    targets: (match[1] ?? "").split(/\s+/),
    needs: (match[2] ?? "").trim(),
    recipe: (match[3] ?? "").replace(/^\t[@+-]*/gm, "")
  }))
  const named = rules.filter((rule) => rule.targets.some((target) => args.includes(target)))
  return (named.length > 0 ? named : rules.slice(0, 1)).flatMap(({ recipe, needs }) =>
    needs === "" ? [recipe] : [recipe, `make ${needs}`]
  )
}

export const commands: CommandRules = {
  wrappers: /^(env|time|timeout|nice|exec|xvfb-run|bundle)$/,
  interpreters: /^(ruby|perl|php|lua|source|\.)$/,
  runners: /^(bats|rspec)$/,
  files: (program, args) => (program === "make" ? valuesOf("-f", args) : []),
  launcher: { programs: /^make$/, files: ["Makefile", "makefile"], lines: recipes },
  isFiltered: ({ argv }) => /^(make|sh|bash)$/.test(argv[0] ?? "") || argv.some((word) => word.includes("::"))
}

/** Signs that a test file skips its own tests. */
export const SKIPS = /skip|\btodo\b|\bx(it|test|describe)\b|^\s*@/im

/** Lines that define a name: `def f`, `func (r R) F`, `const x`, `X = 1`, and a method in a class. */
export const DEFINITION = new RegExp(
  [
    /^[ \t]*(?:[\w()]+ ){0,4}?(?:def|class|function\*?|fn|struct|enum|trait|interface|type|macro_rules!) +([\w$]+)/,
    /^func +(?:\([^)\n]*\) *)?(\w+)/,
    /^(?:export |pub(?:\(\w+\))? )?(?:const|let|var|static) +(?![\w$]+ = require\()([\w$]+)/,
    /^([A-Za-z_]\w*)(?:: [^=\n]+)? = /,
    /^[ \t]{2,4}(?:(?:public|private|protected|static|async|get|set|readonly) )*#?([\w$]+)(?:(?:<[^\n]*>)?\((?:[^\n]*\{)?$|(?:: [^=\n]+)? = (?:async )?[<(])/
  ]
    .map((pattern) => pattern.source)
    .join("|")
)

/** The first line of a list of what a file exports. */
export const EXPORTS = /^(module\.exports = \{|export (default )?\{|__all__ = )/

/** Words that those lines can hold in place of a name. */
export const KEYWORD = /^(if|for|while|switch|catch|return|it|test|describe|expect|self|constructor)$/

export const COMMENTS = /"""[\s\S]*?"""|\/\*[\s\S]*?\*\/|(\/\/|# ).*/g

/** A line above a definition that belongs to it: a comment, a decorator or an attribute. */
export const PREAMBLE = /^\s*(@|#|\/\/|\/?\*)/

/** Which lines lie in a comment or a string that spans lines, or start with `//`. */
export const commentLines = (lines: ReadonlyArray<string>): ReadonlyArray<boolean> => {
  let closer: string | undefined
  return lines.map((line) => {
    if (closer !== undefined) {
      if (line.includes(closer)) closer = undefined
      return true
    }
    if (!/"""|^\s*\/[/*]/.test(line)) return false
    if (line.split('"""').length % 2 === 0) closer = '"""'
    else if (/^\s*\/\*/.test(line) && !line.includes("*/")) closer = "*/"
    return true
  })
}

/** Others' code, as in pip/_vendor/six.py. */
export const VENDORED = /(^|\/)(_?vendor(ed)?|third[_-]?party|deps)\//i

/** Files that a fix seldom changes, whatever words they share with it: others' code, histories, docs and examples. */
export const ANCILLARY: ReadonlyArray<RegExp> = [
  VENDORED,
  // docs/conf.py, but not src/doc/Document.ts or src/main/java/com/example/App.java
  /(?<!(^|\/)src(\/.*)?)(^|\/)(extern(al)?|docs?|examples?|bench(marks?|es)?|locales?)\//i,
  // jquery-3.5.1.js
  /[-.]\d+\.\d+\.\d+\.\w+$/,
  // CHANGES.old
  /(^|\/)(change(s|log)|history|news)(\.(md|rst|txt|old))?$/i
]

/** Files that are installed or generated. */
export const GENERATED =
  /(^|\/)(node_modules|vendor|third_party|dist|\.venv|\.yarn)\/|\.min\.[jc]ss?$|\.(lock|map|sum)$|-lock\.(json|yaml)$/
