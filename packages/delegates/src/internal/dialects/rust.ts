/** The dialect of Rust. */
import { captures, escapeRegExp } from "@coder/host/Text"
import { mask } from "@coder/syntax/Fragments"
import * as Languages from "@coder/syntax/Languages"
import { descendants, sourceOf } from "@coder/syntax/Syntax"
import { continueBraces, type Grammar, readBraces } from "./braces.js"
import { type Context, type Dialect, type Reader, type Statement, undefinedNames } from "./dialect.js"

const LIBRARY = new Map(
  Object.entries({
    "std::collections": "BTreeMap BTreeSet BinaryHeap HashMap HashSet LinkedList VecDeque",
    "std::cmp": "Ordering Reverse max min",
    "std::cell": "Cell RefCell",
    "std::rc": "Rc",
    "std::sync": "Arc Mutex RwLock",
    "std::str": "FromStr",
    "std::hash": "Hash Hasher",
    "std::fmt": "Display Formatter",
    "std::ops": "Add Div Index IndexMut Mul Neg Sub",
    std: "cmp fmt io iter mem"
  }).flatMap(([home, names]) => names.split(" ").map((name) => [name, `use ${home}::${name};\n`]))
)

const ITEM =
  /^(?:pub(?:\([^)]*\))?\s+)?(?:(?:const|async|unsafe|extern\s+"_*")\s+)*(?:fn|struct|enum|trait|type|const|static(?:\s+mut)?|mod|union|macro_rules!)\s+(\w+)/
const ATTRIBUTES = /^(?:\s*#\[.*\])*\s*/
const IMPL = /^(?:unsafe\s+)?impl\b\s*(?:<[^{]*?>\s)?\s*(?:([^{]+?)\s+for\s+)?&?(\w+)/

const describer =
  (ownCrate: RegExp, keepsMain: boolean): Grammar["describe"] =>
  (node, code) => {
    const masked = mask(sourceOf(code, node), "rust")
    const item = masked.replace(ATTRIBUTES, "")
    if (/^#\[(?:cfg\(test\)|(?:\w+::)?test\b)/.test(masked)) return { role: "test" }
    if (ownCrate.test(item)) return { role: "noise" }
    if (/^(?:pub )?use\b/.test(item)) {
      const bound = descendants(node).filter(({ name }) => name === "BoundIdentifier")
      const selves = captures(item, /(\w+)::\{[^{}]*\bself\b/g)
      return { role: "import", defines: [...bound.map((name) => sourceOf(code, name)), ...selves], uses: new Set() }
    }
    const [, trait, type] = IMPL.exec(item) ?? []
    if (type !== undefined) {
      // Two plain `impl`s of a type are the same one, corrected, only if they start with the same function.
      const key = trait ?? /\bfn\s+(\w+)/.exec(item)?.[1] ?? ""
      return {
        role: "definition",
        defines: [`${type}::${key}`],
        extends: [type, ...(trait === undefined ? [] : [trait])]
      }
    }
    const name = ITEM.exec(item)?.[1]
    if (name === "main") return { role: keepsMain ? "guarded" : "test" }
    if (name !== undefined) return { role: "definition", defines: [name] }
    return { role: /^(?:let\b|(?:print|assert|dbg)\w*!|\w+\()/.test(item) ? "noise" : "action" }
  }

/** Makes public an item that the tests name, or the methods and fields of it that they use. */
const published = (
  { text, defines, role }: Statement,
  wanted: ReadonlySet<string>,
  members: ReadonlySet<string>
): string => {
  if (role !== "definition") return text
  const masked = mask(text, "rust")
  const start = ATTRIBUTES.exec(masked)?.[0].length ?? 0
  const item = masked.slice(start)
  const places = defines.some((name) => wanted.has(name)) && !/^(?:pub|macro_rules)\b/.test(item) ? [start] : []
  const impl = IMPL.exec(item)
  const isStruct = /^(?:pub\s+)?struct\b/.test(item) && defines.some((name) => wanted.has(name))
  const member =
    impl !== null && impl[1] === undefined
      ? /(?<=[{};\]]\s*)(?:(?:const|async) )?fn (\w+)/g
      : isStruct
        ? /(?<=[{,]\s*)\b(\w+)\s*:(?!:)/g
        : undefined
  for (const { 1: name = "", index } of member === undefined ? [] : masked.matchAll(member)) {
    const depth = masked.slice(0, index).split("{").length - masked.slice(0, index).split("}").length
    if (depth === 1 && members.has(name)) places.push(index)
  }
  return places.reduceRight((code, at) => `${code.slice(0, at)}pub ${code.slice(at)}`, text)
}

const reader = ({ task, tests, solutionName }: Context): Reader => {
  const crate = escapeRegExp(solutionName.replaceAll("-", "_"))
  const grammar: Grammar = {
    language: "rust",
    start:
      /^(?:#!?\[|use \w+::|(?:pub(?:\(\w+\))? )?(?:(?:async |const )?fn \w+|(?:struct|enum|trait|mod) \w+.*[{;]|(?:const|static|type) \w+.*=)|impl[ <]|macro_rules!)/,
    use: /^(?:Identifier|TypeIdentifier|ScopeIdentifier)$/,
    binder: /^BoundIdentifier$/,
    describe: describer(new RegExp(`^(?:use ${crate}::|(?:extern crate|mod) ${crate};)`), tests === undefined)
  }
  const read = (text: string, loose: boolean) => readBraces(text, loose, grammar)
  const maskedTests = mask(tests ?? "", "rust")
  const paths = captures(maskedTests, new RegExp(`\\b(?:${crate}|super|crate)::(\\{[^;]*\\}|\\w+)`, "g"))
  const ownNames = new Set(captures(maskedTests, /\b(?:fn|struct|enum|mod)\s+(\w+)/g))
  const mentioned = descendants(Languages.all.rust.syntax.parse(tests ?? ""))
    .filter(({ name }) => grammar.use.test(name))
    .map((node) => sourceOf(tests ?? "", node))
  const wanted = new Set([
    ...paths.flatMap((path) => path.match(/\w+/g) ?? []),
    ...mentioned.filter((name) => !ownNames.has(name))
  ])
  const members = new Set(captures(maskedTests, /(?:\.|::|[{,]\s*(?=\w+\s*:[^:]))(\w+)/g))
  return {
    read,
    wanted,
    continued: (text) => continueBraces(task, text, /^(?:pub )?fn .*\{[ \t]*$/gm, grammar),
    finish: (kept) => {
      const code = kept.map((statement) => published(statement, wanted, members)).join("")
      const masked = mask(code, "rust")
      if (/\buse std::.*\*/.test(masked)) return code
      // A name after `::` or `.` is qualified already, and one in `derive` is a macro.
      const bare = masked.replace(/#\[.*\]/g, "")
      const isBare = (name: string) =>
        new RegExp(`(?<![\\w.]|::)${name}${/^[a-z]/.test(name) ? "(?:::|\\()" : "\\b"}`).test(bare)
      const lines = [...undefinedNames(kept)].flatMap((name) =>
        LIBRARY.has(name) && isBare(name) ? (LIBRARY.get(name) ?? []) : []
      )
      if (lines.length === 0) return code
      const head = /^(?:\s*(?:\/\/!|#!\[).*\n)*/.exec(code)?.[0] ?? ""
      return `${head}${lines.sort().join("")}\n${code.slice(head.length).trimStart()}`
    }
  }
}

export const rust: Dialect = {
  title: "Rust",
  fileNote: () => ", with `pub` on what the tests use",
  testsFile: (name) => `${name}_test.rs`,
  testsNote: (name) => `as #[test] functions at the top level, after \`use ${name}::*;\``,
  tests: { start: /^\s*#\[(?:\w+::)?test\b/, title: /fn (?<title>\w+)/ },
  tags: ["rust"],
  keywords: ["pub", "fn"],
  reader
}
