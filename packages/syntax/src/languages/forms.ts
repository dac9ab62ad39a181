/** How a language writes tests, and how to write a small fault into its code. The rules that use these name no language. */

export interface Forms {
  /** Where tests are functions: tried on the text from a function's decorators to the end of its name. */
  readonly testFunction?: RegExp
  /** Where tests are calls with a title: tried on the start of a statement. */
  readonly testCall?: RegExp
  /** The start of a call that gathers such tests under a title. */
  readonly groupCall?: RegExp
  /** An assertion that can no longer fail, and still uses its variables. */
  readonly muted: (assertion: string) => string
  readonly negated: (condition: string) => string
  /** An expression with a slightly different value. `signature` is the head of the function that returns it. */
  readonly nudged: (expression: string, signature: string) => string | undefined
  /** The same value as another type, where a loose comparison would not tell them apart. */
  readonly retyped?: (expression: string) => string
  /** A type of error that no test expects. */
  readonly otherError?: string
}

/** For a language with declared types, given what its functions return. */
export const nudgedByType = (expression: string, type: string, text: string): string | undefined => {
  if (/^bool(ean)?$/.test(type)) return `!(${expression})`
  if (/^(u?int\d*|float\d*|long|double|[iu](\d+|size))$/.test(type)) return `(${expression}) + 1`
  if (/^f(32|64)$/.test(type)) return `(${expression}) + 1.0`
  return /^[sS]tring$/.test(type) ? `(${expression}) + ${text}` : undefined
}
