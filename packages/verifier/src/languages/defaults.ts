/** How a language's config files say what runs the tests. */

/** The folder in which commands start, as a snapshot has it. */
export interface Configured {
  /** Every file beneath it. */
  readonly files: ReadonlyArray<string>
  /** One of {@link Defaults.reads}, with plain line ends. `up` counts folders above, within the repository. */
  readonly text: (name: string, up?: number) => string | undefined
}

export interface Suggestion {
  readonly argv: ReadonlyArray<string>
  /** Where it comes from, such as `package.json`. */
  readonly source: string
  /** No file says so: it is listed, but never run unasked. */
  readonly isGuess?: boolean
}

export interface Defaults {
  /** The names of the files whose text `suggest` needs. */
  readonly reads: ReadonlyArray<string>
  readonly suggest: (folder: Configured) => ReadonlyArray<Suggestion>
}

/** How many folders above are read, since a workspace keeps its settings at its top. */
export const LEVELS_ABOVE = 4
