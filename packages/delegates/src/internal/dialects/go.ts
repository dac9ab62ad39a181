/** The dialect of Go, whose compiler rejects a missing import, an unused one, and the wrong package. */
import { captures } from "@coder/host/Text"
import { mask } from "@coder/syntax/Fragments"
import * as Languages from "@coder/syntax/Languages"
import { sourceOf } from "@coder/syntax/Syntax"
import { continueBraces, type Grammar, readBraces } from "./braces.js"
import { type Context, type Dialect, type Reader, type Statement, textOf, undefinedNames } from "./dialect.js"

const PATHS = `bufio bytes cmp container/heap container/list container/ring context crypto/md5 crypto/sha1 crypto/sha256
  encoding/base64 encoding/binary encoding/csv encoding/hex encoding/json errors fmt hash/fnv io iter log maps math
  math/big math/bits math/cmplx math/rand net/url os path path/filepath reflect regexp runtime slices sort strconv strings
  sync sync/atomic time unicode unicode/utf16 unicode/utf8`.split(/\s+/)

const packageName = (path: string): string => path.replace(/\/v\d+$/, "").replace(/.*\//, "")

const LIBRARY = new Map(PATHS.map((path) => [packageName(path), path]))
const SPEC = /(?:(?<![\w.])(?!import\b)([\w.]+)[ \t]+)?"([^"\n]+)";?/g

const describer =
  (keepsMain: boolean): Grammar["describe"] =>
  (node, code) => {
    const source = sourceOf(code, node)

    if (node.name === "PackageClause") return { role: "import" }
    if (node.name === "ImportDecl") {
      return {
        role: "import",
        defines: Array.from(source.matchAll(SPEC), ([, alias, path = ""]) => alias ?? packageName(path))
      }
    }
    const defines = Languages.all.go
      .declarations(code, node.parent ?? node)
      .flatMap((one) => (one.node.from >= node.from && one.node.to <= node.to ? [one.name] : []))
    // A method's name is `Type.method`.
    if (node.name === "MethodDecl")
      return { role: "definition", defines, extends: captures(defines.join(), /^(\w+)\./g) }
    if (/^func (?:(?:Test|Benchmark|Fuzz)\w*\(\w+ \*testing\.|Example\w*\(\))/.test(source))
      return { role: "test", defines }
    if (source.startsWith("func main()")) return { role: keepsMain ? "guarded" : "test" }
    if (/^(?:func|type|const|var)\b/.test(source)) return { role: "definition", defines }
    // Go has no statements outside functions, so these are an example's.
    return { role: node.type.isError ? "action" : "noise" }
  }

const withSettledImports = (
  kept: ReadonlyArray<Statement>
): { readonly code: string; readonly missing: ReadonlyArray<string> } => {
  const isImport = ({ role, text }: Statement) => role === "import" && /^\s*import\b/.test(mask(text, "go"))
  const rest = kept.filter((statement) => !isImport(statement))
  const qualifiers = new Set(captures(mask(textOf(rest), "go"), /(?<![\w])(?<![^.]\.)([a-z]\w*)\.[A-Z]/g))
  const imported = new Set<string>()
  const settle = (statement: Statement): string => {
    const at = mask(statement.text, "go").indexOf("import")
    const text = statement.text.slice(at).replace(SPEC, (spec, alias: string | undefined, path: string) => {
      const name = alias ?? packageName(path)
      // Only the standard library's packages are sure to be named after their paths.
      const unsure = name === "_" || name === "." || path === "C" || (alias === undefined && path.includes("."))
      const keep = unsure || (qualifiers.has(name) && !imported.has(name))
      imported.add(name)
      return keep ? spec : '""'
    })
    const left = text.replace(/^[ \t]*""[ \t]*(?:\/\/.*)?\n|""/gm, "")
    return left.includes('"') ? statement.text.slice(0, at) + left : ""
  }
  const code = kept.map((statement) => (isImport(statement) ? settle(statement) : statement.text)).join("")
  const unknown = undefinedNames(rest)
  const missing = [...qualifiers].filter((name) => unknown.has(name) && !imported.has(name))
  return { code, missing: missing.flatMap((name) => LIBRARY.get(name) ?? []).sort() }
}

const reader = ({ task, tests, solutionName }: Context): Reader => {
  const testsPackage = /^package\s+(\w+)/m.exec(mask(tests ?? "", "go"))?.[1]?.replace(/_test$/, "")
  const grammar: Grammar = {
    language: "go",
    start: /^(?:package \w+\s*$|import [("]|func [\w(]|type \w+.* \S|(?:var|const) [\w(])/,
    use: /^(?:VariableName|TypeName)$/,
    binder: /^DefName$/,
    describe: describer(testsPackage === undefined || testsPackage === "main")
  }
  const read = (text: string, loose: boolean) => readBraces(text, loose, grammar)
  const qualified = captures(tests ?? "", new RegExp(`\\b${testsPackage}\\.([A-Z]\\w*)`, "g"))
  return {
    read,
    wanted: new Set([...undefinedNames(read(tests ?? "", false)), ...qualified]),
    continued: (text) => continueBraces(task, text, /^func .*\{[ \t]*$/gm, grammar),
    finish: (kept) => {
      const { code, missing } = withSettledImports(kept)
      const imports = missing.map((path) => `\nimport "${path}"`).join("")
      const clause = /^package[ \t]+(\w+)/m.exec(mask(code, "go"))
      const header = `package ${testsPackage ?? clause?.[1] ?? solutionName}${imports === "" ? "" : `\n${imports}`}`
      if (clause === null) return `${header}\n\n${code.trimStart()}`
      return code.slice(0, clause.index) + header + code.slice(clause.index + clause[0].length)
    }
  }
}

export const go: Dialect = {
  title: "Go",
  fileNote: (name) => `, in package ${name}`,
  testsFile: (name) => `${name}_test.go`,
  testsNote: (name) => `in package ${name}, with the standard testing package`,
  tests: { start: /^func /, title: /func (?<title>\w+)/, scaffold: /^func (?!Test)/ },
  tags: ["golang"],
  keywords: ["import", "func"],
  withImports: (source) => {
    const { read, finish } = reader({ task: "", tests: undefined, language: "go", solutionName: "main" })
    return finish(read(source, false))
  },
  afterCode: /^func Test\w*\(\w+ \*testing/m,
  reader
}
