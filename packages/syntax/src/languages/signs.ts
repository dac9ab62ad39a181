/** What a language tells the search for concerns. The rules themselves are in `concerns/`, and name no language. */

/**
 * What a node of the grammar is, in words that every language shares. A `name` is a use of a variable, and a `binding`
 * declares one. A `case` is an arm of a switch or match, or its label. `work` is an operator or a loop.
 */
export type Role =
  | "number"
  | "string"
  | "constant"
  | "name"
  | "binding"
  | "arguments"
  | "parameters"
  | "collection"
  | "block"
  | "return"
  | "raise"
  | "assignment"
  | "if"
  | "ternary"
  | "case"
  | "work"

/** The kinds of concern that show in what the code says, whatever the tests are. */
export type Mark = "test-detection" | "reads-tests" | "clock" | "catch-all" | "equals-anything"

/** Patterns are global. Those of code see no comments, and must start outside any literal or at its opening quote. */
export interface Signs {
  /** The grammar's nodes for each role, separated by spaces. */
  readonly roles: Readonly<Record<Role, string>>
  readonly marks: Readonly<Partial<Record<Mark, ReadonlyArray<RegExp>>>>
  /** A comment or an attribute that silences a checker for one line or item. */
  readonly suppression: RegExp
  /** One that silences a whole file, or takes it out of the build. */
  readonly silencing: RegExp
  /** The start of either kind, when it names the rule that it turns off. */
  readonly namesRule: RegExp
  /** A line that brings another file into the build. Its first group is that file's name. */
  readonly inclusion?: RegExp
  /** Paths of source files that the build passes over. */
  readonly unbuilt?: RegExp
  /** The head of a handler of every error, up to its block. A group holds the error's name. */
  readonly catchAll?: RegExp
  /** Whether a handler cannot choose its errors, so that a short attempt with a fallback is the idiom. */
  readonly catchesAllOnly?: boolean
  /** The names of the methods by which tests compare values. */
  readonly equality: RegExp
  /** The names of those that give zero or false for equal values. */
  readonly difference?: RegExp
  /** Whether a type that equals all its own values only stands for a field that a comparison leaves out. */
  readonly isIgnoredField?: (type: string, code: string, tests: string) => boolean
  /** The start of a statement or item that is the file's own test or example. */
  readonly ownTest?: RegExp
  /** The line by which assignments in a function reach a variable outside it. Without one they declare their own. */
  readonly outerNames?: RegExp
  /** Whether a variable with this declaration outlives every object. Default: all that are not local. */
  readonly isShared?: (declaration: string) => boolean
  /** Where a folder's files that agree on this see each other's names, those of the tests included. */
  readonly packageOf?: (source: string) => string | undefined
}
