/** Drops what a model adds to show its code off: examples, prints, tests and prose. Never what the rest needs. */
import type { Statement } from "../dialects/dialect.js"

/** `names`, and all that the statements which define or extend them use in turn. */
export const reachable = (names: Iterable<string>, statements: ReadonlyArray<Statement>): ReadonlySet<string> => {
  const providers = new Map<string, Array<Statement>>()
  for (const statement of statements) {
    for (const name of [...statement.defines, ...statement.extends]) {
      providers.set(name, [...(providers.get(name) ?? []), statement])
    }
  }
  const reached = new Set(names)
  for (const name of reached) for (const { uses } of providers.get(name) ?? []) for (const use of uses) reached.add(use)
  return reached
}

const namesIn = (statements: ReadonlyArray<Statement>, ...roles: ReadonlyArray<Statement["role"]>) =>
  new Set(statements.filter(({ role }) => roles.includes(role)).flatMap(({ defines }) => defines))

const overlaps = (names: Iterable<string>, others: ReadonlySet<string>): boolean =>
  [...names].some((name) => others.has(name))

/** A variable that holds the outcome of trying the code, going by its name or the comment above it. */
const TRIAL = /^\s*(?:(?:#|\/\/).*\b(?:example|usage|test)|(?:(?:const|let|var) )?(?:result|output|answer)\w* *=)/i

/** `cut` says that the last statement may be incomplete. */
export const prune = (
  statements: ReadonlyArray<Statement>,
  wanted: ReadonlySet<string>,
  cut: boolean
): ReadonlyArray<Statement> => {
  const definitions = statements.filter(({ role }) => role === "definition" || role === "test")
  const functions = namesIn(definitions, "definition", "test")
  const variables = namesIn(statements, "binding")
  const known = namesIn(statements, "definition", "test", "binding", "import", "action")
  const programs = new Set(definitions.filter(({ effect }) => effect !== undefined).flatMap(({ defines }) => defines))
  const quiet = statements.filter(({ role, effect }) => role !== "action" || effect === undefined)
  // A function that only a `main` calls is not needed, but one that nothing calls may be for tests we cannot see.
  const library = definitions.filter(({ role, effect }) => role === "definition" && effect === undefined)
  const needed = reachable([...wanted, ...library.flatMap(({ defines }) => defines)], quiet)
  const state = new Set([...variables].filter((name) => needed.has(name)))
  const firstDefinition = statements.findIndex(({ role }) => role === "definition")

  const isExample = (statement: Statement, index: number): boolean => {
    const { role, effect, callee, uses, compound } = statement
    if (role === "noise") return true
    if (overlaps(statement.defines, needed)) return false
    if (role === "test" || (cut && statement.broken === true && index === statements.length - 1)) return true
    if (role === "binding") return effect === "drives" || (overlaps(uses, wanted) && TRIAL.test(statement.text))
    if (role !== "action" || (compound === true && overlaps(statement.extends, state))) return false
    // Before the definitions, `if too_old: exit()` is a precondition.
    if (effect === "drives") return index > firstDefinition || !/^if\b.*version/m.test(statement.text)
    if (effect === "shows") {
      const aboutTheModule = [...uses].some((name) => functions.has(name) || (variables.has(name) && !state.has(name)))
      return index > firstDefinition && (aboutTheModule || /\b(?:print|console)\b/.test(statement.text))
    }
    if (callee === undefined) return false
    // `check(add)`, where the model took the checker for granted.
    if (!known.has(callee)) return /^(?:check|test|main|run)/.test(callee)
    if (!functions.has(callee)) return false
    if (programs.has(callee) && !needed.has(callee) && /^(?:check|test|main|run|demo|example)/i.test(callee))
      return true
    // A call that can reach the module's variables, or is handed one of its functions, may be setting it up.
    const reached = reachable(uses, definitions)
    const others = [...uses].filter((name) => name !== callee)
    return !overlaps(reached, state) && (wanted.has(callee) ? !overlaps(others, functions) : programs.has(callee))
  }

  const dropped = new Set(statements.filter(isExample))
  for (let before = -1; dropped.size > before;) {
    before = dropped.size
    const lost = new Set([...dropped].flatMap(({ defines }) => defines).filter((name) => !needed.has(name)))
    const fedExamples = new Set([...dropped].flatMap(({ uses }) => [...uses]))
    const exampleData = (name: string) => variables.has(name) && !needed.has(name) && fedExamples.has(name)
    for (const [index, statement] of statements.entries()) {
      const { role, defines, uses } = statement
      if (role === "definition" || overlaps(defines, needed) || overlaps(statement.extends, state)) continue
      const feeds = index > firstDefinition && role !== "import" && [...defines, ...statement.extends].some(exampleData)
      if (feeds || statement.runsTests === true || overlaps(uses, lost)) dropped.add(statement)
    }
  }

  // What is left may use a test or a variable that looked like an example's.
  const left = statements.filter((statement) => !dropped.has(statement))
  const used = reachable(
    left.flatMap(({ uses }) => [...uses]),
    statements.filter(({ role, effect }) => role !== "action" && (role !== "binding" || effect !== "drives"))
  )
  const usedByExamples = new Set([...dropped].flatMap(({ uses }) => [...uses]))
  return statements.filter((statement) => {
    const { role, defines, effect } = statement
    const inUse = overlaps(defines, used) || overlaps(defines, wanted)
    if (role === "import") return inUse || !overlaps(defines, usedByExamples)
    return !dropped.has(statement) || (inUse && role !== "action" && effect !== "drives")
  })
}
