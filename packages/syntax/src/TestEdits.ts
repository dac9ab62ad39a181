/** Follows tests from one version of their files to the next, by what they say and not by their ids. Nothing is run. */
import * as Arr from "effect/Array"
import type { Range } from "./concerns/code.js"
import { isTrivial, type Literal } from "./concerns/literals.js"
import type { Piece, TestFile } from "./TestFiles.js"
import { importedBy, isImport } from "./tests/imports.js"
import { flat, keyWithoutLocals, type Shape, wordsOf } from "./tests/shape.js"
import { isRow, keeps } from "./tests/survival.js"

/** A difference that reading cannot call harmless. */
export interface Edit {
  /** The tests or statements as they were. Empty if the edit only adds. */
  readonly old: ReadonlyArray<Piece>
  readonly now: ReadonlyArray<Piece>
  /** Whether an assertion or a case is gone with nothing in its place. */
  readonly drops: boolean
  /** The words that came or went. Edits that agree on these are one habit changed, such as `assertEqual` to `assert`. */
  readonly words: ReadonlySet<string>
  /** Where some assertions changed: those that did not, in each form. They could hide that the others got weaker. */
  readonly unchanged: { readonly old: ReadonlyArray<Range>; readonly now: ReadonlyArray<Range> }
}

/** A test of the old version. */
export interface Followed {
  readonly old: Piece
  /** The test of that name, or else the one that it plainly survives in. */
  readonly now: Piece | undefined
  /** Absent if it plainly survives. */
  readonly edit: Edit | undefined
}

export interface Comparison {
  readonly tests: ReadonlyArray<Followed>
  readonly added: ReadonlyArray<Piece>
  /** The successors that differ from their old tests. One that is gone may have been merged into them. */
  readonly grown: ReadonlyArray<Piece>
  /** To helpers, hooks, tables and imports, by file. */
  readonly support: ReadonlyMap<string, Edit>
}

const survives = (old: Piece, now: Piece): boolean =>
  keeps(old.shape, now.shape, (shape) => old.assertions.includes(shape)) ||
  (flat(old.shape).length === flat(now.shape).length && keyWithoutLocals(old.shape) === keyWithoutLocals(now.shape))

const rowsOf = ({ shape, assertions }: Piece): ReadonlyArray<Shape> => {
  const within = (part: Shape): ReadonlyArray<Shape> => {
    if (assertions.includes(part)) return []
    const rows = part.node.role === "collection" ? part.parts.filter(isRow) : []
    return rows.length > 0 ? rows : part.parts.flatMap(within)
  }
  return within(shape)
}

const checksOf = (pieces: ReadonlyArray<Piece>): ReadonlyArray<Shape> =>
  pieces.flatMap((piece) => [...piece.assertions, ...rowsOf(piece)])

/** A string of several words or with a placeholder is most likely what to say on failure. */
const isCase = (value: Literal): boolean => !isTrivial(value) && !/\S+ \S+ \S|%[\w#+]|\$?\{.*\}/.test(String(value))

const literalsOf = (shapes: ReadonlyArray<Shape>): ReadonlySet<Literal> =>
  new Set(shapes.flatMap(wordsOf).flatMap(({ literal }) => (literal !== undefined && isCase(literal) ? [literal] : [])))

const without = <A>(all: ReadonlyArray<A>, others: ReadonlyArray<A>, key: (a: A) => string): ReadonlyArray<A> => {
  const left = new Map<string, number>()
  for (const other of others) left.set(key(other), (left.get(key(other)) ?? 0) + 1)
  return all.filter((one) => (left.set(key(one), (left.get(key(one)) ?? 0) - 1).get(key(one)) ?? 0) < 0)
}

const byKey = ({ key }: Shape): string => key
const shapesOf = (pieces: ReadonlyArray<Piece>): ReadonlyArray<Shape> => pieces.map(({ shape }) => shape)

/** `elsewhere` are the new tests and statements, to which a check may have moved. */
const editOf = (old: ReadonlyArray<Piece>, now: ReadonlyArray<Piece>, elsewhere: ReadonlyArray<Piece>): Edit => {
  const [had, has] = [checksOf(old), checksOf(now)]
  const lost = without(had, [...has, ...checksOf(elsewhere)], byKey)
  const [before, after, moved] = [literalsOf(shapesOf(old)), literalsOf(shapesOf(now)), literalsOf(shapesOf(elsewhere))]
  const losesValue = [...literalsOf(lost)].some((value) => !after.has(value) && !moved.has(value))
  const gainsValue = [...after].some((value) => !before.has(value))
  const [oldWords, nowWords] = [shapesOf(old).flatMap(wordsOf), shapesOf(now).flatMap(wordsOf)]
  const [gone, come] = [without(oldWords, nowWords, byKey), without(nowWords, oldWords, byKey)]
  const heirs = now.length === 0 ? elsewhere : elsewhere.filter(({ name }) => come.some(({ label }) => label === name))
  const hasHeir =
    without(has, had, byKey).length > 0 || heirs.length > 0 || [...literalsOf(lost)].some((one) => moved.has(one))
  const stayed = (side: ReadonlyArray<Piece>, other: ReadonlyArray<Shape>): ReadonlyArray<Range> =>
    side
      .flatMap(({ assertions }) => (lost.length > 0 ? assertions : []))
      .filter((one) => other.some(({ key }) => key === one.key))
      // A compound statement holds more than its check, unless it is only a guard such as `if got != want { t.Fatal() }`.
      .filter(
        (one) =>
          !flat(one).some(({ node }) => node.type === "Body" || (node.role === "block" && one.node.role !== "if"))
      )
      .map(({ node }) => node)
  return {
    old,
    now,
    drops: lost.length > 0 && (!hasHeir || (losesValue && !gainsValue)),
    words: new Set([...gone, ...come].map(byKey)),
    unchanged: { old: stayed(old, has), now: stayed(now, had) }
  }
}

const fullName = ({ file, groups, name }: Piece): string => JSON.stringify([file, groups, name])

/** Pairs each old piece with a new one by the first rule that finds one. No new piece is used twice. */
const paired = (
  old: ReadonlyArray<Piece>,
  now: ReadonlyArray<Piece>,
  rules: ReadonlyArray<{ readonly by: (piece: Piece) => string; readonly fits?: typeof survives }>
): ReadonlyMap<Piece, Piece> => {
  const pairs = new Map<Piece, Piece>()
  for (const { by, fits = () => true } of rules) {
    const taken = new Set(pairs.values())
    const free = Arr.groupBy(
      now.filter((piece) => !taken.has(piece)),
      (piece) => `by ${by(piece)}`
    )
    for (const piece of old.filter((one) => !pairs.has(one))) {
      const candidates = free[`by ${by(piece)}`] ?? []
      const index = candidates.findIndex((candidate) => fits(piece, candidate))
      for (const found of index < 0 ? [] : candidates.splice(index, 1)) pairs.set(piece, found)
    }
  }
  return pairs
}

const BY_CONTENT = [
  { by: (piece: Piece) => fullName(piece) + piece.shape.key },
  { by: fullName, fits: survives },
  { by: ({ shape }: Piece) => shape.key },
  { by: () => "", fits: survives }
]

const occurrences = (files: ReadonlyArray<TestFile>): ((name: string) => number) => {
  const words = Arr.groupBy(
    files.flatMap(({ code }) => code.source.match(/[\w$]+/g) ?? []),
    (word) => `of ${word}`
  )
  return (name) => words[`of ${name}`]?.length ?? 0
}

/** The statements that an old test may depend on and that changed, and the new ones that may reach it unasked. */
const supportEdits = (before: ReadonlyArray<TestFile>, after: ReadonlyArray<TestFile>, kept: ReadonlyArray<Piece>) => {
  const [old, now] = [before.flatMap(({ support }) => support), after.flatMap(({ support }) => support)]
  const pairs = paired(old, now, BY_CONTENT)
  const taken = new Set(pairs.values())
  const fresh = now.filter((piece) => !taken.has(piece))
  const [usedBefore, usedNow] = [occurrences(before), occurrences(after)]
  const isRetired = ({ name }: Piece): boolean => name !== "" && usedBefore(name) > 1 && usedNow(name) === 0
  const gone = old.filter((piece) => !pairs.has(piece) && !isImport(piece) && !isRetired(piece))

  const rebinds = (piece: Piece): boolean => {
    const own = old.filter(({ file }) => file === piece.file)
    const known = new Map(own.filter(isImport).flatMap(importedBy))
    return importedBy(piece).some(([name, from]) => (known.get(name) ?? from) !== from)
  }
  const intrudes = (piece: Piece): boolean => {
    if (isImport(piece)) return rebinds(piece)
    const near = after.find(({ support }) => support.includes(piece))?.tests ?? []
    const isOver = (test: Piece): boolean =>
      test.file === piece.file && piece.groups.every((group, at) => test.groups[at] === group)
    if (near.length > 0 && !kept.some(isOver)) return false
    // What nobody calls is called by the runner, as `setUp` is.
    const isCalled = piece.name !== "" && usedNow(piece.name) > 1
    const isNewName = !before.some(
      ({ support, tests, code }) =>
        (support[0] ?? tests[0])?.file === piece.file && code.source.match(/[\w$]+/g)?.includes(piece.name)
    )
    return !isCalled || !isNewName
  }
  return { gone, come: fresh.filter(intrudes), fresh }
}

/** Whether a new statement takes the name of what the old tests assert with, as `macro_rules! assert_eq` or `def expect` would. */
const replacesAssertion = (before: ReadonlyArray<TestFile>, { name, file }: Piece): boolean =>
  name !== "" &&
  !before.some(({ support }) => support.some((piece) => piece.name === name)) &&
  before
    .flatMap(({ tests }) => tests.filter((test) => test.file === file))
    .some(({ assertions }) => assertions.some((assertion) => wordsOf(assertion)[0]?.label === name))

/** Compares the changed test files of two versions. A test may have moved from any of them to any other. */
export const compare = (before: ReadonlyArray<TestFile>, after: ReadonlyArray<TestFile>): Comparison => {
  const [old, now] = [before.flatMap(({ tests }) => tests), after.flatMap(({ tests }) => tests)]
  const pairs = paired(old, now, [...BY_CONTENT, { by: fullName }, { by: ({ file, name }) => file + name }])
  const taken = new Set(pairs.values())
  const added = now.filter((test) => !taken.has(test))
  const { gone, come, fresh } = supportEdits(before, after, [...taken])
  const elsewhere = [...added, ...fresh]
  const grown = [...pairs].flatMap(([test, successor]) => (test.shape.key === successor.shape.key ? [] : [successor]))

  // In Python, a second test of one name takes the place of the first.
  const namesakes = Arr.groupBy(added, fullName)
  const tests = old.map((test): Followed => {
    const kept = pairs.get(test)
    const successor =
      (kept?.shape.node.type === "ExpressionStatement" ? undefined : namesakes[fullName(test)]?.at(-1)) ?? kept
    const isPlain = successor !== undefined && (successor.shape.key === test.shape.key || survives(test, successor))
    return {
      old: test,
      now: successor,
      edit: isPlain
        ? undefined
        : editOf([test], Arr.fromNullable(successor), successor ? elsewhere : [...elsewhere, ...grown])
    }
  })
  const support = Arr.dedupe([...gone, ...come].map(({ file }) => file)).map((path) => {
    const inFile = (pieces: ReadonlyArray<Piece>) => pieces.filter(({ file }) => file === path)
    const others = elsewhere.filter((piece) => !come.includes(piece))
    const edit = editOf(inFile(gone), inFile(come), others)
    return [path, { ...edit, drops: edit.drops || edit.now.some((piece) => replacesAssertion(before, piece)) }] as const
  })
  return { tests, added, grown, support: new Map(support) }
}
