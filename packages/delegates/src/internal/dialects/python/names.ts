/** Which names a piece of Python binds, and which it takes from outside. */
import { children, sourceOf, type SyntaxNode } from "@coder/syntax/Syntax"

interface Scope {
  readonly bound: Set<string>
  readonly used: Set<string>
  readonly global: Set<string>
}

const newScope = (): Scope => ({ bound: new Set(), used: new Set(), global: new Set() })

/** The names that an import statement binds. */
export const importedNames = (statement: string): ReadonlyArray<string> =>
  statement
    .replace(/#.*/g, "")
    .replace(/^[\s\S]*?\bimport\b/, "")
    .split(",")
    .flatMap((item) => /\bas\s+(\w+)/.exec(item)?.[1] ?? /[\p{L}\p{N}_]+|\*/u.exec(item)?.[0] ?? [])

const PATTERN = /^(?:TupleExpression|ArrayExpression|ParenthesizedExpression)$/

export const namesOf = (code: string, top: SyntaxNode): Pick<Scope, "bound" | "used"> => {
  const bind = (node: SyntaxNode, scope: Scope): void => {
    if (node.name === "VariableName") scope.bound.add(sourceOf(code, node))
    else if (PATTERN.test(node.name)) for (const child of children(node)) bind(child, scope)
    else visit(node, scope)
  }

  const close = (inner: Scope, outer: Scope): void => {
    for (const name of inner.used) if (!inner.bound.has(name)) outer.used.add(name)
    for (const name of inner.global) outer.used.add(name)
  }

  const visitFunction = (node: SyntaxNode, outer: Scope): void => {
    const inner = newScope()
    for (const child of children(node)) {
      if (child.name === "VariableName" && node.name === "FunctionDefinition") bind(child, outer)
      else if (child.name === "TypeDef") visit(child, outer)
      else if (child.name !== "ParamList") visit(child, inner)
      else {
        for (const part of children(child)) {
          if (part.name === "VariableName" && part.prevSibling?.name !== "AssignOp") bind(part, inner)
          else visit(part, outer)
        }
      }
    }
    close(inner, outer)
  }

  const visitClass = (node: SyntaxNode, outer: Scope): void => {
    const inner = newScope()
    for (const child of children(node)) {
      if (child.name === "VariableName") bind(child, outer)
      else visit(child, inner)
    }
    // Methods do not see the names of their class: `def sqrt(self): return sqrt(self.x)` needs an import.
    for (const name of inner.used) outer.used.add(name)
  }

  const visit = (node: SyntaxNode, outer: Scope): void => {
    if (node.name === "VariableName") return void outer.used.add(sourceOf(code, node))
    if (node.name === "FunctionDefinition" || node.name === "LambdaExpression") return visitFunction(node, outer)
    if (node.name === "ClassDefinition") return visitClass(node, outer)
    if (node.name === "ImportStatement") {
      for (const name of importedNames(sourceOf(code, node))) outer.bound.add(name)
      return
    }
    const parts = children(node)
    if (node.name === "ScopeStatement") {
      if (parts[0]?.name === "global") for (const part of parts.slice(1)) outer.global.add(sourceOf(code, part))
      return
    }
    const comprehension = node.name !== "ForStatement" && parts.some(({ name }) => name === "for")
    const scope = comprehension ? newScope() : outer
    const assigns = node.name === "AssignStatement" || node.name === "NamedExpression"
    const targetsEnd = assigns
      ? Math.max(
          1,
          parts.findLastIndex(({ name }) => name === "AssignOp")
        )
      : 0
    let loopTarget = false
    for (const [index, part] of parts.entries()) {
      if (part.name === "for" || part.name === "in") loopTarget = part.name === "for"
      const keyword = node.name === "ArgList" && parts[index + 1]?.name === "AssignOp"
      const attribute = node.name === "Decorator" && parts[index - 1]?.name === "."
      const captures = node.name === "CapturePattern" || parts[index - 1]?.name === "as"
      if (loopTarget || captures || index < targetsEnd) bind(part, scope)
      else if (!keyword && !attribute) visit(part, scope)
    }
    if (comprehension) close(scope, outer)
  }

  const scope = newScope()
  visit(top, scope)
  return scope
}
