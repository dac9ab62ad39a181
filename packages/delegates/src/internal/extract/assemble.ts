/** Builds one module from the blocks of a reply, by what the tests use. */
import { type Block, type Statement, undefinedNames } from "../dialects/dialect.js"

/** A block, read. */
export interface Listing {
  readonly block: Block
  readonly statements: ReadonlyArray<Statement>
  /** The reply shows it as what not to do, or only repeats what the model was given. */
  readonly quoted: boolean
}

const provides = ({ role, defines }: Statement): ReadonlyArray<string> =>
  role === "definition" || role === "binding" ? defines : []

const isWritten = ({ placeholder }: Statement): boolean => placeholder !== true

/** How many of `wanted` the listing really defines. */
export const coverage = ({ statements }: Listing, wanted: ReadonlySet<string>): number =>
  new Set(
    statements
      .filter(isWritten)
      .flatMap(provides)
      .filter((name) => wanted.has(name))
  ).size

const compare = (a: ReadonlyArray<number>, b: ReadonlyArray<number>): number =>
  a.map((value, index) => value - (b[index] ?? 0)).find((difference) => difference !== 0) ?? 0

/** The listing that holds the answer. Among equals it is the last, since a model corrects itself as it goes. */
export const mainListing = (listings: ReadonlyArray<Listing>, wanted: ReadonlySet<string>): Listing | undefined => {
  const rank = (listing: Listing): ReadonlyArray<number> => {
    const { block, statements, quoted } = listing
    const covered = coverage(listing, wanted)
    const definitions = statements.filter(({ role }) => role === "definition")
    const relevant = definitions.filter(({ defines }) => covered === 0 || defines.some((name) => wanted.has(name)))
    const flags = [covered > 0, definitions.length > 0, !quoted, relevant.every(({ broken }) => broken !== true)]
    const size = covered > 0 ? covered : definitions.filter(isWritten).length
    return [...flags, !block.loose, !block.foreign].map(Number).concat(size)
  }
  return listings.toSorted((a, b) => compare(rank(a), rank(b))).at(-1)
}

/** Sets a statement apart from a neighbour that came from elsewhere. */
const spaced = (statement: Statement): Statement => {
  const text = statement.text.replace(/^\s*\n/, "").trimEnd()
  return { ...statement, text: `${statement.role === "import" ? "" : "\n\n"}${text}\n` }
}

const replaced = (statements: ReadonlyArray<Statement>, name: string, by: ReadonlyArray<Statement>) => {
  const isOld = (statement: Statement) => statement.role === "definition" && statement.defines.includes(name)
  const first = statements.findIndex(isOld)
  return statements.flatMap((statement, index) =>
    index === first ? by.map(spaced) : isOld(statement) ? [] : statement
  )
}

const writtenDefinitions = ({ statements }: Listing, name: string): ReadonlyArray<Statement> => {
  const found = statements.filter(({ role, defines }) => role === "definition" && defines.includes(name))
  return found.some((statement) => isWritten(statement) && statement.broken !== true) ? found : []
}

/** Takes in later corrections of single definitions, and the text of those that the main listing only sketches. */
const corrected = (main: Listing, later: ReadonlyArray<Listing>, sources: ReadonlyArray<Listing>) => {
  let statements = main.statements
  for (const name of new Set(statements.filter(({ role }) => role === "definition").flatMap(provides))) {
    const sketched = !statements.some((statement) => statement.defines.includes(name) && isWritten(statement))
    const better = (sketched ? sources : later).map((listing) => writtenDefinitions(listing, name))
    const found = better.find((definitions) => definitions.length > 0)
    if (found !== undefined) statements = replaced(statements, name, found)
  }
  return statements
}

/**
 * The main listing, with what it or the tests need and it lacks: from the reply's other listings, else from `given`,
 * the code that the model was shown.
 */
export const assemble = (
  main: Listing,
  listings: ReadonlyArray<Listing>,
  given: ReadonlyArray<Listing>,
  wanted: ReadonlySet<string>,
  trim: (statements: ReadonlyArray<Statement>) => ReadonlyArray<Statement>
): ReadonlyArray<Statement> => {
  const position = listings.indexOf(main)
  const isOffered = ({ quoted, block }: Listing) => !quoted && !block.loose && !block.foreign
  const later = listings
    .slice(position + 1)
    .filter(isOffered)
    .reverse()
  const parts = [...later, ...listings.slice(0, position).filter(isOffered).reverse()]
  const sources = [...parts, ...given, ...listings.filter((listing) => listing !== main && !isOffered(listing))]
  const body = trim(corrected(main, later, sources))

  const added = new Set<Statement>()
  const defined = new Set(body.flatMap(({ defines }) => defines))
  const names = new Set([...wanted, ...undefinedNames(body), ...defined])
  const add = (statement: Statement) => {
    added.add(statement)
    for (const name of statement.defines) defined.add(name)
    for (const name of [...statement.uses, ...statement.defines]) names.add(name)
  }
  const settings = listings.slice(0, position).filter((listing) => isOffered(listing) && isSettings(listing))
  for (const statement of settings.flatMap(({ statements }) => statements)) add(statement)
  for (const name of names) {
    const origin = defined.has(name) ? undefined : provider(name, sources)
    const statements = origin?.statements ?? []
    for (const statement of statements.filter((one) => supplies(one, name))) add(statement)
    // Methods and `impl`s may stand in any block; statements that fill a variable count only beside it.
    const methods = [...parts.flatMap((part) => part.statements), ...statements].filter(
      ({ role }) => role === "definition"
    )
    const filling = statements.filter(({ role, effect }) => role === "action" && effect === undefined)
    for (const extension of [...methods, ...filling]) {
      const isNew = !added.has(extension) && !extension.defines.some((other) => defined.has(other))
      if (isNew && extension.extends.includes(name) && !isImported(name, statements)) add(extension)
    }
  }
  if (added.size === 0) return body
  return arranged(
    body,
    [...new Set(sources.toReversed().flatMap(({ statements }) => statements))].filter((one) => added.has(one))
  )
}

/** A block that only configures what it imports, as `sys.setrecursionlimit` does. */
const isSettings = ({ statements }: Listing): boolean =>
  statements.some(({ role }) => role === "action") &&
  statements.every(({ role, effect }) => role === "import" || (role === "action" && effect === undefined)) &&
  undefinedNames(statements).size === 0

const supplies = ({ role, defines, effect }: Statement, name: string): boolean =>
  defines.includes(name) && (role === "definition" || (role !== "test" && effect === undefined))

const isImported = (name: string, statements: ReadonlyArray<Statement>): boolean =>
  statements.some(({ role, defines }) => role === "import" && defines.includes(name))

/** The first source that writes `name` out, else the first that imports or sketches it. */
const provider = (name: string, sources: ReadonlyArray<Listing>): Listing | undefined =>
  sources.find(({ statements }) =>
    statements.some((one) => supplies(one, name) && one.role !== "import" && isWritten(one))
  ) ?? sources.find(({ statements }) => statements.some((one) => supplies(one, name)))

/** Imports join the body's own. The rest goes before the body, unless it builds on the body. */
const arranged = (body: ReadonlyArray<Statement>, added: ReadonlyArray<Statement>): ReadonlyArray<Statement> => {
  const start = body.findIndex(({ role }) => role === "definition" || role === "binding")
  const head = body.slice(0, Math.max(0, start))
  const rest = body.slice(head.length)
  const late = new Set(rest.flatMap(({ defines }) => defines))
  const before: Array<Statement> = []
  const after: Array<Statement> = []
  for (const statement of added.filter(({ role }) => role !== "import")) {
    // A plain function looks its names up when it is called, so it can go first whatever it uses.
    const builds = !/^(?:async )?def /m.test(statement.text) || statement.extends.length > 0
    const follows = builds && [...statement.uses, ...statement.extends].some((name) => late.has(name))
    if (follows) for (const name of statement.defines) late.add(name)
    ;(follows ? after : before).push(statement)
  }
  const imports = added.filter(({ role }) => role === "import")
  const ended = (statements: ReadonlyArray<Statement>) =>
    statements.map((one, index) =>
      index === statements.length - 1 ? { ...one, text: `${one.text.trimEnd()}\n` } : one
    )
  const [first, ...others] = rest
  const middle = ended(first === undefined ? [] : [spaced(first), ...others])
  return [...ended(head), ...[...imports, ...before].map(spaced), ...middle, ...after.map(spaced)]
}
