/** Empty for the default package. */
export declare const packageOf: (code: string) => string
/** Such as `java.util.List`, `java.util.*` and `java.lang.Math.abs`. */
export declare const importsOf: (code: string) => ReadonlyArray<string>
export declare const qualified: (packageName: string, name: string) => string
export interface Outline {
  /** The source without its comments and literals. */
  readonly code: string
  readonly packageName: string
  readonly topLevel: ReadonlyArray<string>
  /** The type that the file must be named after, if it has one. */
  readonly publicType: string | undefined
  /** Nested types too. */
  readonly declared: ReadonlyArray<string>
}
export declare const outline: (source: string) => Outline
