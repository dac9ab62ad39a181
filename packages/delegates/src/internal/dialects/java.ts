/** The dialect of Java. Replies give a block to each class, and a solution is one file with one public type. */
import { captures } from "@coder/host/Text"
import { mask } from "@coder/syntax/Fragments"
import { importsOf, packageOf } from "@coder/syntax/Java"
import { sourceOf } from "@coder/syntax/Syntax"
import { type Grammar, readBraces } from "./braces.js"
import { type Context, type Dialect, type Reader, type Statement, undefinedNames } from "./dialect.js"

const LIBRARY = new Map(
  Object.entries({
    "java.util": `ArrayDeque ArrayList Arrays BitSet Collection Collections Comparator Deque EnumMap EnumSet HashMap HashSet
      Iterator LinkedHashMap LinkedHashSet LinkedList List Locale Map NoSuchElementException Objects Optional PriorityQueue
      Queue Random Set Stack StringJoiner TreeMap TreeSet`,
    "java.util.function": "BiFunction BinaryOperator Consumer Function Predicate Supplier UnaryOperator",
    "java.util.stream": "Collectors IntStream LongStream Stream",
    "java.util.regex": "Matcher Pattern",
    "java.math": "BigDecimal BigInteger RoundingMode",
    "java.time": "DayOfWeek Duration Instant LocalDate LocalDateTime LocalTime"
  }).flatMap(([home, names]) => names.split(/\s+/).map((name) => [name, home]))
)

const TYPE = /\b(?:class|interface|enum|record)\s+(\w+)/
const IMPORT = /\bimport\s+(?:static\s+)?[\w.]+\*?\s*;/g
const TEST = /@(?:\w+\.)*(?:Parameterized|Repeated)?Test\b/

const describer =
  (solutionName: string, keepsMain: boolean): Grammar["describe"] =>
  (node, code) => {
    const masked = mask(sourceOf(code, node), "java")
    if (node.name === "PackageDeclaration") return { role: "import", uses: new Set() }
    if (node.name === "ImportDeclaration") {
      const [path = ""] = importsOf(masked)
      if (/^org\.(?:junit|assertj)\./.test(path)) return { role: "noise" }
      // A class of the reply's own is still to be found, in another block.
      const isOwn = path.split(".", 2).join() === packageOf(code).split(".", 2).join()
      return { role: "import", defines: isOwn ? [] : captures(path, /(\w+)$/g), uses: new Set() }
    }
    const name = TYPE.exec(masked)?.[1]
    if (name === undefined) return { role: node.type.isError ? "action" : "noise" }
    const isDemonstration = !keepsMain && name !== solutionName && /\bvoid\s+main\s*\(/.test(masked)
    return { role: TEST.test(masked) || isDemonstration ? "test" : "definition", defines: [name] }
  }

/** Where the tests look for the solution: where they import it from, else in their own package. */
const packageFor = (tests: string, solutionName: string, chosen: string | undefined): string | undefined => {
  const imports = importsOf(tests)
  const named = imports.find((path) => path.split(".").includes(solutionName))
  if (named !== undefined) return named.replace(/\.[A-Z].*/, "")
  return imports.includes(`${chosen}.*`) ? chosen : packageOf(tests)
}

const withoutPublic = (text: string): string => {
  const masked = mask(text, "java")
  const modifier = /\bpublic\s+/.exec(masked.slice(0, masked.search(TYPE)))
  return modifier ? text.slice(0, modifier.index) + text.slice(modifier.index + modifier[0].length) : text
}

/** The reply's imports, once each and bar those of its own types, and those that it forgot. */
const importLines = (kept: ReadonlyArray<Statement>, tests: string): ReadonlyArray<string> => {
  const own = new Set(kept.flatMap(({ role, defines }) => (role === "import" ? [] : defines)))
  const given = kept
    .filter(({ role }) => role === "import")
    .flatMap(({ text }) => mask(text, "java").match(IMPORT) ?? [])
    .filter((line) => !own.has(/(\w+)\s*;/.exec(line)?.[1] ?? ""))
  const forgotten = [...undefinedNames(kept)].flatMap((name) => {
    const home = LIBRARY.get(name)
    // A name that the tests use and do not import belongs to their package.
    const isTests = new RegExp(`\\b${name}\\b`).test(tests) && !tests.includes(`import ${home}.`)
    return home === undefined || isTests || given.includes(`import ${home}.*;`) ? [] : [`import ${home}.${name};`]
  })
  return [...new Set([...given, ...forgotten.sort()])]
}

const reader = ({ tests, solutionName }: Context): Reader => {
  const grammar: Grammar = {
    language: "java",
    start: /^(?:(?:package|import) [\w. *]+;|@\w+|(?:[a-z-]+ )*(?:class|interface|enum|record) [A-Z]\w*.*[{(])/,
    use: /^(?:TypeName|Identifier)$/,
    binder: /^Definition$/,
    describe: describer(solutionName, tests === undefined)
  }
  const read = (text: string, loose: boolean) => readBraces(text, loose, grammar)
  const maskedTests = mask(tests ?? "", "java")
  const testTypes = read(tests ?? "", false).filter(({ role }) => role !== "import")
  return {
    read,
    wanted: new Set([...undefinedNames(testTypes)].filter((name) => /^[A-Z]/.test(name))),
    continued: () => undefined,
    finish: (kept) => {
      const chosen = kept.flatMap(({ text }) => packageOf(mask(text, "java")) || [])[0]
      const packageName = tests === undefined ? chosen : packageFor(maskedTests, solutionName, chosen)
      const types = kept.filter(({ role }) => role !== "import")
      const main =
        types.find(({ defines }) => defines.includes(solutionName)) ??
        types.find(({ text }) => withoutPublic(text) !== text)
      const body = types.map((type) => (type === main ? type.text : withoutPublic(type.text))).join("")
      const parts = [packageName && `package ${packageName};`, importLines(kept, maskedTests).join("\n"), body.trim()]
      return `${parts.filter(Boolean).join("\n\n")}\n`
    }
  }
}

export const java: Dialect = {
  title: "Java",
  fileNote: () => ", in the package where the tests look for it, with every class in it and at most one public",
  testsFile: (name) => `${name}Test.java`,
  testsNote: (name) => `with JUnit 5 and no package. The solution is the class that the task names, or else ${name}`,
  tests: { start: /^\s*@(?:Parameterized|Repeated)?Test\b/, title: /void (?<title>\w+)/ },
  tags: ["java"],
  keywords: ["public", "class", "import", "package"],
  reader
}
