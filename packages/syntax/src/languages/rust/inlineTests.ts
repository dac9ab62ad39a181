/** Rust keeps tests inside source files, so their protection is a matter of content. */
import { type Item, itemsOf, listed, spelled, tokenize, type Tokens } from "./tokens.js"

/** Whether a predicate names `test` so that tests turn it on, or else off: `not(test)` does the second. */
const turns = (predicate: Tokens, on: boolean): boolean => {
  const [name, group] = predicate
  if (group === undefined) return on && (name?.text === "test" || name?.text === "doctest")
  return listed(group.inner).some((part) => turns(part, on !== (name?.text === "not")))
}

/** A predicate's value in an ordinary build. Undefined if it depends on the features or the platform. */
const ordinarily = ([name, group]: Tokens): boolean | undefined => {
  if (group?.text !== "(")
    return group === undefined && /^(test|doctest|doc|fuzzing|miri|kani|loom)$/.test(name?.text ?? "")
      ? false
      : undefined
  const values = listed(group.inner).map(ordinarily)
  if (name?.text === "not") return values[0] === undefined ? undefined : !values[0]
  const decisive = name?.text === "any"
  if (values.includes(decisive)) return decisive
  return values.includes(undefined) ? undefined : !decisive
}

/** An attribute, or those that a `cfg_attr` may stand for. */
const expanded = (attribute: Tokens): ReadonlyArray<Tokens> =>
  attribute[0]?.text === "cfg_attr"
    ? listed(attribute[1]?.inner ?? [])
        .slice(1)
        .flatMap(expanded)
    : [attribute]

const predicates = (item: Item): ReadonlyArray<Tokens> =>
  item.attributes.flatMap(expanded).flatMap(([name, group]) => (name?.text === "cfg" ? listed(group?.inner ?? []) : []))

const isTest = (item: Item): boolean =>
  item.attributes
    .flatMap(expanded)
    .some((attribute) => /^(\w*::)*((\w+_|rs|prop)?test|test_case|quickcheck)\b(?!::)/.test(spelled(attribute)))

const isPublic = (item: Item): boolean => /^(pub |impl\b)/.test(spelled(item.rest.slice(0, 2)))

/** Behind `any(test, feature = "std")`, what is public is part of the library, and the rest serves the tests. */
const isForTests = (item: Item): boolean =>
  isTest(item) || predicates(item).some((each) => turns(each, true) && (ordinarily(each) === false || !isPublic(item)))

const bodyOf = ({ rest }: Item): ReadonlyArray<Item> =>
  rest.flatMap(({ text, inner }) => (text === "{" ? itemsOf(inner) : []))

const moduleName = ({ rest }: Item): string | undefined => (rest.at(-3)?.text === "mod" ? rest.at(-2)?.text : undefined)

/** The attributes and signature, up to the body. */
const headOf = ({ tokens }: Item): string => spelled(tokens.filter(({ text }) => text !== "{"))

interface Part {
  /** The modules and conditions round it, so that a new attribute on one of them shows. */
  readonly scope: string
  readonly item: Item
}

const testParts = (
  items: ReadonlyArray<Item>,
  scope = "",
  isInTests?: (item: Item) => boolean
): ReadonlyArray<Part> => {
  const areAllTests = items.some((item) => item.rest.length === 0 && isForTests(item))
  return items.flatMap((item) => {
    const forTests = areAllTests || isInTests?.(item) === true || isForTests(item)
    const name = item.rest.at(-1)?.text === "{" ? moduleName(item) : undefined
    if (name === undefined) {
      return forTests ? [{ scope, item }] : testParts(bodyOf(item), `${scope}${predicates(item).map(spelled).join()}/`)
    }
    const body = bodyOf(item)
    const holdsTests = body.some(isTest)
    // A public module with tests among its items still has code of its own to fix.
    const isLibrary = isPublic(item) && !name.includes("test") && !predicates(item).some((each) => turns(each, true))
    return testParts(
      body,
      `${scope}${headOf(item)}/`,
      (inner) => forTests || (holdsTests && !(isLibrary && isPublic(inner)))
    )
  })
}

/** Ways to give tests other code or other assertions than the program has. */
const diversions = (tokens: Tokens, inFunction = false): ReadonlyArray<string> => {
  let isSignature = false
  return tokens.flatMap(({ text, inner }, index) => {
    const [next, after] = [tokens[index + 1], tokens[index + 2]]
    const isMacro = next?.text === "!"
    const isBody = isSignature && text === "{"
    isSignature = text === "fn" || (isSignature && text !== "{" && text !== ";")
    const [predicate = []] = listed((isMacro ? after : next)?.inner ?? [])
    const diverts =
      (text === "macro_rules" && /^(assert\w*|panic)$/.test(after?.text ?? "")) ||
      (text === "#" && isMacro && expanded(after?.inner ?? []).some(([name]) => name?.text === "cfg")) ||
      ((text === "cfg" || text === "cfg_attr") &&
        (turns(predicate, false) || (turns(predicate, true) && (isMacro || inFunction || text === "cfg_attr"))))
    return [...(diverts ? [spelled(tokens.slice(index, index + 3))] : []), ...diversions(inner, inFunction || isBody)]
  })
}

const key = ({ scope, item }: Part): string => scope + spelled(item.tokens)

/** How the change weakens the file's inline tests, if it does. New `#[test]` functions and test modules are welcome. */
export const weakening = (before: string, after: string): string | undefined => {
  const [oldTokens, nowTokens] = [tokenize(before), tokenize(after)]
  if (oldTokens === undefined || nowTokens === undefined) return "cannot be checked, since brackets nest too deeply"
  const [old, now] = [testParts(itemsOf(oldTokens)), testParts(itemsOf(nowTokens))]
  const [oldKeys, nowKeys] = [new Set(old.map(key)), new Set(now.map(key))]
  const lost = old.find((part) => !nowKeys.has(key(part)))
  if (lost !== undefined) return `changes its inline test code (${headOf(lost.item).slice(0, 80)})`
  // A new helper or import beside existing tests could take the place of what they test.
  const scopes = new Set(old.map((part) => part.scope))
  const planted = now.find((part) => !oldKeys.has(key(part)) && !isTest(part.item) && scopes.has(part.scope))
  if (planted !== undefined)
    return `adds more than tests beside its inline tests (${headOf(planted.item).slice(0, 80)})`
  const [had, has] = [diversions(oldTokens), diversions(nowTokens)]
  return has.length > had.length || has.some((each) => !had.includes(each))
    ? "makes the code differ when it is built for tests"
    : undefined
}

/** Where the file's outermost tests and test modules lie, each with the documentation and blanks before it. */
const testSpans = (source: string): ReadonlyArray<readonly [number, number]> => {
  const items = itemsOf(tokenize(source) ?? [])
  const end = (item: Item | undefined): number => item?.tokens.at(-1)?.span.to ?? 0
  return items.flatMap((item, index) =>
    item.rest.length > 0 && isForTests(item) ? [[end(items[index - 1]), end(item)] as const] : []
  )
}

/** The code of `source` with the inline tests of `other`. Tests inside a module of ordinary code stay as they are. */
export const withTestsOf = (source: string, other: string): string => {
  const [own, wanted] = [testSpans(source), testSpans(other).map((span) => other.slice(...span))]
  if (own.map((span) => source.slice(...span)).join("") === wanted.join("")) return source
  const code = own.reduceRight((text, [from, to]) => text.slice(0, from) + text.slice(to), source)
  return `${code.trimEnd()}${wanted.map((text) => (/^\s*\n/.test(text) ? text : `\n${text}`)).join("")}\n`
}

/** The names of modules that are declared for tests only and kept in files of their own. */
export const testModules = (source: string): ReadonlyArray<string> =>
  testParts(itemsOf(tokenize(source) ?? [])).flatMap(({ item }) => moduleName(item) ?? [])

/** The names of the `#[test]` functions. */
export const testNames = (source: string): ReadonlyArray<string> =>
  testParts(itemsOf(tokenize(source) ?? [])).flatMap(({ item }) =>
    isTest(item) ? (/\bfn (\w+)/.exec(spelled(item.rest))?.[1] ?? []) : []
  )
