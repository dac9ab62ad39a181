/** What the sandbox must show and pass on for a language's programs to start. */
export interface Installation {
  /** Its programs, which a system's `bin` may hold as links to an installation elsewhere. */
  readonly programs?: ReadonlyArray<string>
  /** Variables that choose a toolchain. */
  readonly variables?: ReadonlyArray<string>
  /** Variables that name the folder above a `bin`. */
  readonly prefixes?: ReadonlyArray<string>
  /** Version managers' usual folders beneath the home, by the variable that names another. */
  readonly managers?: Readonly<Record<string, string>>
  /** The same for folders of which only `lib` is shown. */
  readonly userBases?: Readonly<Record<string, string>>
  /** On macOS, the folders beneath the home that are linked into the private one, in place of those defaults. */
  readonly userFoldersOnMac?: ReadonlyArray<string>
  /** Paths that show the parent of a `bin` to be an installation, each with the entries needed beyond the usual. */
  readonly markers?: Readonly<Record<string, ReadonlyArray<string>>>
  /** Names in `lib` that show the same. */
  readonly libraries?: RegExp
  /** The installation that the one at `prefix` was made from. */
  readonly base?: (prefix: string) => string | undefined
  /** A folder to show whole, for a folder of programs that lies within it. */
  readonly enclosing?: (folder: string) => string | undefined
}
