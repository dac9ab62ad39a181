/** The syntax in a job's sources that a runner must be set up for. */
import { syntax } from "@coder/syntax/JavaScript"
import { descendants } from "@coder/syntax/Syntax"
import type { SyntaxNode } from "@lezer/common"

const FUNCTIONS = new Set(["ArrowFunction", "FunctionExpression", "FunctionDeclaration", "MethodDeclaration"])

export const isFunction = (node: SyntaxNode): boolean =>
  FUNCTIONS.has(node.name) || (node.name === "Property" && node.getChild("ParamList") !== null)

/** The nodes round this one, innermost first. */
export const enclosing = ({ parent }: SyntaxNode): ReadonlyArray<SyntaxNode> =>
  parent === null ? [] : [parent, ...enclosing(parent)]

export const awaitsAtTop = (source: string): boolean =>
  source.includes("await") &&
  descendants(syntax.parse(source)).some((node) => node.name === "await" && !enclosing(node).some(isFunction))

export const hasDecorators = (source: string): boolean =>
  syntax.matches(source, /@[\w(]|\baccessor\s+[#\w]/g).length > 0

/** Decorators as they were before TypeScript 5 take a property's key or descriptor, and the later ones a context. */
const areLegacy = (code: string): boolean =>
  !/DecoratorContext\b|\baccessor\s+[#\w]|\baddInitializer\b/.test(code) &&
  /\b(PropertyDescriptor|descriptor|propertyKey|(Method|Property|Parameter)Decorator)\b|\(\s*\w+\s*:\s*\w+,\s*\w+\s*:\s*string\b|[(,]\s*@\w/.test(
    code
  )

/** A `tsconfig.json` for sources with decorators. The user's own, if it names their kind, settles that. */
export const decoratorConfig = (sources: ReadonlyArray<string>, usersConfig: string): string => {
  const stated = /^(?:(?!\/[/*]).)*"experimentalDecorators"\s*:\s*(true|false)/m.exec(usersConfig)?.[1]
  const legacy = stated === undefined ? areLegacy(sources.map(syntax.masked).join("\n")) : stated === "true"
  return JSON.stringify({
    compilerOptions: { target: "es2022", experimentalDecorators: legacy, useDefineForClassFields: !legacy }
  })
}
