/** The dialects of JavaScript and TypeScript. */
import { captures, escapeRegExp } from "@coder/host/Text"
import { mask } from "@coder/syntax/Fragments"
import { children, descendants, sourceOf, type SyntaxNode } from "@coder/syntax/Syntax"
import { continueBraces, type Grammar, readBraces } from "./braces.js"
import { type Context, type Dialect, type Reader, type Statement, textOf, undefinedNames } from "./dialect.js"

const START =
  /^(?:import [\w{*"']|export |(?:async )?function[ *]|(?:abstract )?class \w+.*\{|(?:const|let|var) (?:.*=|[{[])|(?:interface|enum) \w+.*\{|type \w+.*=|module\.exports|exports\.|console\.)/
const HEADER = /^(?:export )?(?:(?:async )?function\b.*|(?:const|let) \w+ *=.*(?:=>|\)) *)\{[ \t]*$/gm
const DRIVES = /\bprocess\.(?:stdin|argv|exit)\b|\breadline\.|(?<![\w.])prompt\(/
const SHOWS = /\bconsole\.|(?<![\w.])(?:assert|expect)\b/
const BINDER = /^(?:VariableDefinition|TypeDefinition)$/
const FUNCTION = /^(?:ArrowFunction|FunctionExpression|ClassExpression)$/
const NODE_MODULES = ["assert", "fs", "os", "path", "readline", "util"]

const declared = (node: SyntaxNode, code: string): ReadonlyArray<string> =>
  children(node)
    .flatMap((child) => (/Pattern$|^ImportGroup$/.test(child.name) ? descendants(child) : [child]))
    .filter(({ name }) => BINDER.test(name))
    .map((child) => sourceOf(code, child))

const describer =
  (ownModule: RegExp): Grammar["describe"] =>
  (outer, code) => {
    const exported = outer.name === "ExportDeclaration"
    const node = (exported ? children(outer).find(({ name }) => name.endsWith("Declaration")) : undefined) ?? outer
    const source = sourceOf(code, outer)
    const masked = mask(source, "javascript")
    const defines = declared(node, code)
    const effect = DRIVES.test(masked) ? "drives" : SHOWS.test(masked) ? "shows" : undefined
    if (node.name === "ImportDeclaration" || (!exported && /^(?:const|let|var)\b[^=]*=\s*require\(/.test(masked))) {
      return ownModule.test(source) ? { role: "noise" } : { role: "import", defines }
    }
    if (node.name === "VariableDeclaration") {
      const isFunction = children(node).some(({ name }) => FUNCTION.test(name))
      return { role: isFunction || exported ? "definition" : "binding", defines, effect }
    }
    if (node.name.endsWith("Declaration")) return { role: "definition", defines, effect }
    if (/^(?:module\.)?exports\b/.test(masked)) {
      const inline = /^(?:module\.)?exports\.([\w$]+)\s*=\s*(?![\w$]+;?$)/.exec(masked)?.[1]
      return { role: "definition", defines: inline === undefined ? [] : [inline] }
    }
    if (/^(?:test|it|describe|suite|(?:before|after)\w*)[.(]/.test(masked)) return { role: "test" }
    if (/^if\s*\(.*(?:require\.main|import\.meta)/.test(masked)) return { role: "guarded" }
    return {
      role: "action",
      effect,
      compound: node.name !== "ExpressionStatement",
      callee: /^(?:await )?(?!(?:if|for|while|switch)\b)([\w$]+)\(/.exec(masked)?.[1],
      extends: captures(masked, /^\s*([\w$]+)(?:\.\w+\(|[.[].*[^=!<>]=[^=>])/gm)
    }
  }

/** The names that the tests import by name, and those that they give to the module as a whole. */
const importsOf = (tests: string, path: string) => {
  const clauses = [
    ...captures(tests, new RegExp(`\\bimport\\s+(?:type\\s+)?([^;"']+?)\\s*from\\s*${path}`, "g")),
    ...captures(tests, new RegExp(`(\\{[^{}]*\\}|[\\w$]+)\\s*=\\s*(?:require|await import)\\(\\s*${path}`, "g"))
  ]
  const wholes = clauses.flatMap((clause) => /^(?:\*\s*as\s+)?([\w$]+)/.exec(clause)?.[1] ?? [])
  const named = [
    ...clauses.flatMap((clause) => captures(/\{[^}]*/.exec(clause)?.[0] ?? "", /[{,]\s*(?:type\s+)?([\w$]+)/g)),
    ...wholes.flatMap((whole) => captures(tests, new RegExp(`(?<![\\w./])${escapeRegExp(whole)}\\.([\\w$]+)`, "g"))),
    ...captures(tests, new RegExp(`${path}\\s*\\)\\.([\\w$]+)`, "g"))
  ]
  return { named: [...new Set(named)], wholes }
}

const ESM = /^\s*(?:export\b|import\s*[\w{*"])/m
const COMMONJS = /\bmodule\.exports\b|(?<![\w.])(?:exports\.|require\()/

const reader = ({ task, tests = "", language, solutionName }: Context): Reader => {
  const path = `["'][./]*/${escapeRegExp(solutionName)}(?:\\.[mc]?[jt]s)?["']`
  const grammar: Grammar = {
    language,
    start: START,
    use: /^(?:VariableName|TypeName|PropertyDefinition)$/,
    binder: BINDER,
    describe: describer(new RegExp(path))
  }
  const read = (text: string, loose: boolean) => readBraces(text, loose, grammar)
  const { named, wholes } = importsOf(tests, path)

  const finish = (kept: ReadonlyArray<Statement>): string => {
    const code = textOf(kept)
    const masked = mask(code, "javascript")
    const isModule = ESM.test(masked) || (!COMMONJS.test(masked) && ESM.test(tests))
    const defined = new Set(kept.flatMap(({ defines }) => defines))
    const exported = new Set(
      kept.flatMap(({ text, defines }) => {
        const statement = mask(text, "javascript").trim()
        if (/^export default\b|^module\.exports\s*=\s*[\w$]+;?$/.test(statement)) return []
        const lists = /^export\s*(?:type\s*)?\{|\bexports\b/.test(statement)
        return lists ? (statement.match(/[\w$]+/g) ?? []) : statement.startsWith("export") ? defines : []
      })
    )
    const whole = wholes.find((name) => defined.has(name))
    const missing = named.filter((name) => defined.has(name) && !exported.has(name))
    const lines = missing.map((name) => {
      if (!isModule) return `module.exports.${name} = ${name};`
      return new RegExp(`^(?:interface|type) ${escapeRegExp(name)}\\b`, "m").test(masked)
        ? `export type { ${name} };`
        : `export { ${name} };`
    })
    if (whole !== undefined && !/\bexport default\b|\bas default\b|\bmodule\.exports\s*=/.test(masked)) {
      lines.unshift(isModule ? `export default ${whole};` : `module.exports = ${whole};`)
    }
    const unknown = undefinedNames(kept)
    const imports = NODE_MODULES.filter(
      (name) => unknown.has(name) && new RegExp(`(?<![\\w.])${name}[.(]`).test(masked)
    ).map((name) => (isModule ? `import ${name} from "node:${name}";\n` : `const ${name} = require("node:${name}");\n`))
    return imports.join("") + (lines.length === 0 ? code : `${code.trimEnd()}\n\n${lines.join("\n")}\n`)
  }

  const wanted = named.length + wholes.length > 0 ? new Set([...named, ...wholes]) : undefinedNames(read(tests, false))
  return {
    read,
    wanted,
    runsAsProgram: /\bchild_process\b/.test(tests),
    continued: (text) => continueBraces(task, text, HEADER, grammar),
    finish
  }
}

export const javascript: Dialect = {
  title: "JavaScript",
  fileNote: () => ", exporting what the tests import",
  testsFile: (name) => `${name}.test.js`,
  testsNote: (name) => `with node:test and node:assert/strict, importing from "./${name}.js"`,
  tests: {
    start: /^(?:\s*(?:test|it|describe)(?:\.\w+)?\(|assert\b|class )/,
    title: /(?:test|it)(?:\.\w+)?\((["'`])(?<title>.+?)\1/,
    scaffold: /^(?:class |\s*describe\b)/
  },
  tags: ["javascript", "node", "nodejs", "es6"],
  keywords: ["class", "import", "function", "export"],
  reader
}

export const typescript: Dialect = {
  ...javascript,
  title: "TypeScript",
  testsFile: (name) => `${name}.test.ts`,
  testsNote: (name) => `with node:test and node:assert/strict, importing from "./${name}.ts"`,
  tags: ["typescript"]
}
