/** Whether a test plainly survives in another. A "no" is only a reason to run them both, so this errs that way. */
import { binds, flat, type Shape, wordsOf } from "./shape.js"

/** Words by which an inserted statement may keep the old ones from checking: `return`, `t.Skip()`, `vi.spyOn(...)`. */
const INTERFERES = /^(return|break|continue|goto|defer|exit|_exit|xfail|setattr)$|skip|mock|patch|spy|stub/i

const assignedIn = (statement: Shape): ReadonlyArray<string> =>
  flat(statement).flatMap((part) => {
    const isSetter = /^(Assign|Update)(?!Op)/.test(part.node.type) || (part.node.role !== "assignment" && binds(part))
    return isSetter ? wordsOf(part.parts[0] ?? part).flatMap(({ label }) => (label === "self" ? [] : [label])) : []
  })

/** `later` are the old statements that follow it. */
const isHarmless = (statement: Shape, later: ReadonlyArray<Shape>, isInLoop: boolean): boolean => {
  if (later.length === 0 && !isInLoop) return true
  const used = new Set(later.flatMap(wordsOf).map(({ label }) => label))
  return (
    !wordsOf(statement).some(({ label, literal }) => literal === undefined && INTERFERES.test(label)) &&
    !assignedIn(statement).some((name) => used.has(name))
  )
}

/** A row of a table of cases, as against one more value or field. */
export const isRow = (shape: Shape): boolean =>
  flat(shape).some(({ node }) => node.role === "collection" || node.role === "arguments")

/** The count of assertions that a call such as `t.plan(3)` announces. It rises with each one that is added. */
const plannedIn = ({ key }: Shape): number =>
  Number(
    /^CallExpression\(MemberExpression\(\w+ \. (?:plan|assertions)\) ArgList\((\d+)\)\)$/.exec(
      key.length < 99 ? key : ""
    )?.[1]
  )

interface Place {
  readonly isAssertion: (shape: Shape) => boolean
  /** In an assertion, one more element is one more value that is allowed or expected. */
  readonly inAssertion: boolean
  /** In a decorator or the head of a loop, any element is a case. */
  readonly inCases: boolean
  readonly inLoop: boolean
}

const keepsAt = (old: Shape, now: Shape, outer: Place): boolean => {
  if (old.key === now.key || plannedIn(old) <= plannedIn(now)) return true
  if (old.label !== now.label || now.parts.length < old.parts.length) return false
  const { role, type } = now.node
  const isLoop = /^(For|While|Loop|EnhancedFor)/.test(type)
  const place = {
    ...outer,
    inAssertion: role !== "block" && (outer.inAssertion || outer.isAssertion(old)),
    inCases: role !== "block" && (outer.inCases || isLoop || /^(Decorator|Annotation)$/.test(type)),
    inLoop: outer.inLoop || isLoop
  }
  let next = 0
  const extras: Array<{ readonly part: Shape; readonly later: ReadonlyArray<Shape> }> = []
  for (const part of now.parts) {
    const wanted = old.parts[next]
    if (wanted !== undefined && keepsAt(wanted, part, place)) next++
    else extras.push({ part, later: role === "block" ? old.parts.slice(next) : [] })
  }
  if (next < old.parts.length) return false
  if (extras.length === 0 || type === "StructBody") return true
  if (role === "block") return extras.every(({ part, later }) => isHarmless(part, later, place.inLoop))
  const isList = role === "collection" || type === "ElementValueArrayInitializer"
  return isList && !place.inAssertion && (place.inCases || extras.some(({ part }) => isRow(part)))
}

/** Whether `now` is `old`, with at most more statements that leave its checks alone and more rows in its tables. */
export const keeps = (old: Shape, now: Shape, isAssertion: Place["isAssertion"]): boolean =>
  keepsAt(old, now, { isAssertion, inAssertion: false, inCases: false, inLoop: false })
