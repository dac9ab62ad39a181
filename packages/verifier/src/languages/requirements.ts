/** How to tell a dependency that is not installed from a mistake in an import. */

export interface Requirements {
  /** Matches the paths of files that declare dependencies. */
  readonly manifests: RegExp
  /** The package that a failure says cannot be found. */
  readonly missing: (failure: string) => string | undefined
  /** What a manifest says of it: the project's `own`, `required`, or `optional`, so that source may have to do without. */
  readonly standing: (name: string, manifest: { readonly path: string; readonly text: string }) => Standing | undefined
  /** Whether a file of the project would be found under that name. */
  readonly provides?: (name: string, path: string) => boolean
  /** How to install what is declared. */
  readonly cure: (files: ReadonlyArray<string>) => string
}

export type Standing = "own" | "required" | "optional"
