/** How to find a language's code. A wrong guess only costs room in a prompt, so patterns do, and they are quick. */
type Paths = ReadonlyArray<string>
/** The text files that were read. */
export interface Repository {
  readonly texts: ReadonlyMap<string, string>
  /** The files with this name, in any folder. */
  readonly named: (name: string) => Paths
  /** The files whose path ends so, the nearest to `from` only. */
  readonly endingIn: (suffix: string, from: string) => Paths
  readonly inFolder: (folder: string) => Paths
  readonly isTestFile: (path: string) => boolean
}
export interface Navigation {
  /** Prepares once for a repository, then gives the files that one file imports. */
  readonly imports: (repository: Repository) => (path: string, text: string) => Paths
  /** Files of other kinds whose imports are read in the same way. */
  readonly embeddedIn?: RegExp
  /** Whether the files of a folder see each other with no import. */
  readonly folderIsPackage?: boolean
  /** A line that defines a name, which is its first group that matched. Default: the forms that most languages share. */
  readonly definition?: RegExp
  /** Paths in a traceback that belong to a toolchain or a dependency. */
  readonly foreign: RegExp
  /** Files that mostly pass on what other files define. */
  readonly facade?: RegExp
  /** The name, without its extension, of a file that stands for its folder. */
  readonly folderFile?: string
  /** The file of a failing test whose runner names none. Asked about every id. */
  readonly testFile?: (id: string, repository: Repository) => string | undefined
  /** The function that an id means, where that is not its last word. Asked about every id. */
  readonly testName?: (id: string) => string | undefined
  /** `title`: tests are calls with a title, not functions. `anywhere`: a test may lie outside the file reported. */
  readonly testsBy?: "title" | "anywhere"
  /** The name by which ids refer to a file. Default: its whole name. */
  readonly moduleName?: (path: string) => string
}
export {}
