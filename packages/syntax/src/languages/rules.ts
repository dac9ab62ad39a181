/** What a language says about a patch: which files judge it, and which changes would get round the tests. */

type Words = ReadonlyArray<string>

/** What rules need to know of a test that ran. */
interface TestResult {
  readonly id: string
  readonly status: string
  readonly file?: string | undefined
}

/** What they need to know of a command that ran. */
interface Result {
  readonly argv: Words
  readonly runner: string | null
  readonly tests: ReadonlyArray<TestResult> | null
}

/** Patterns are tried on every path, whatever its extension. Paths are relative, with `/` between folders. */
export interface PathRules {
  /** Files that a runner collects tests from. Folders with common names, such as `test/`, need no pattern. */
  readonly tests: ReadonlyArray<RegExp>
  /** Globs for the usual names of new tests. */
  readonly testGlobs?: Words
  /** Files that tests depend on, and that must not be rewritten while they run. */
  readonly fixtures?: RegExp
  /** Files that configure a build or a runner. Tried on the file's name, in lower case. */
  readonly config: ReadonlyArray<RegExp>
  /** Folders of such files. Tried on each whole folder name or run of names, in either case. */
  readonly configFolders?: RegExp
  /** Whether a new file at this path would be loaded in place of the runner, or of what the runner needs. */
  readonly shadowsRunner?: (path: string) => boolean
  /** Globs for source files that hold secrets, and for those that only declare types. */
  readonly secretGlobs?: Words
  readonly contractGlobs?: Words
}

/** A program that runs commands which a file holds, as `npm test` does. */
export interface Launcher {
  readonly programs: RegExp
  /** The first of these that exists is read. */
  readonly files: Words
  /** The lines of shell that these arguments run. */
  readonly lines: (text: string, args: Words) => Words
}

/** How to find the files that a command runs. Patterns are tried on a program's name, without its folder. */
export interface CommandRules {
  /** Programs that only start the rest of the command, such as `npx`. */
  readonly wrappers?: RegExp
  /** Programs that run their first operand. */
  readonly interpreters?: RegExp
  /** Programs whose operands are tests. */
  readonly runners?: RegExp
  /** Those of a runner's arguments that are code under test, as in `--cov app.py`. */
  readonly subjects?: (args: Words) => Words
  /** Files that a command runs in some other way, as `go run` does. */
  readonly files?: (program: string, args: Words) => Words
  /** The files that an interpreter's `-m name` may mean. */
  readonly modules?: (name: string) => Words
  readonly launcher?: Launcher
  /** Which configuration files name set-up files, and those that one names, relative to its folder. */
  readonly setup?: { readonly configs: RegExp; readonly files: (text: string) => Words }
  /** Whether a command may run only some of the tests. It is asked about the commands of every language. */
  readonly isFiltered?: (command: Pick<Result, "argv" | "runner">) => boolean
}

export interface Edit {
  readonly path: string
  /** Undefined for a new file. */
  readonly before: string | undefined
  /** Empty for a deleted file. */
  readonly after: string
  /** The files that `related` asked for, as they were before the patch. */
  readonly related: ReadonlyMap<string, string>
}

/** What the language's own source files may not come to hold. Patterns see one line at a time, without comments. */
export interface ContentRules {
  /** Lines by which source reaches into the runner. A file that already matches `plugin` may go on doing so. */
  readonly tampering?: { readonly lines: ReadonlyArray<RegExp>; readonly plugin?: RegExp }
  /** The lines that import the runner. They count as tampering, and a file that already had one as a plugin. */
  readonly runnerImports?: (source: string) => Words
  /** A line that skips the running test. */
  readonly skip?: RegExp
  /** A line that ends the process with success. */
  readonly earlyExit?: RegExp
  /** Whether tests live inside ordinary source files. Naming such a file exactly lifts their protection. */
  readonly hasInlineTests?: boolean
  /** Other files that `objection` has to read. */
  readonly related?: (path: string) => Words
  /** Whether the `related` files say that this one is all tests. */
  readonly isTestModule?: (path: string, related: Edit["related"]) => boolean
  /** The code of one version of a file, with the inline tests of another. */
  readonly withTestsOf?: (source: string, other: string) => string
  /** Why an edit is refused, in words that follow its path: `is protected: ...`. */
  readonly objection?: (edit: Edit) => string | undefined
  /** Examples in documentation (a global pattern), and whether the baseline runs those of a file. */
  readonly doctests?: {
    readonly examples: RegExp
    readonly areRun: (path: string, baseline: ReadonlyArray<Result>) => boolean
  }
}

/** What the language's test files say. It stands in for the ids of tests that could not load before a patch. */
export interface TestRules {
  /** The names of the tests that a file declares. Each must be part of the id of a test that ran. */
  readonly declared: (source: string) => Words
  /** The text of each test, where tests are not the functions that a file declares. */
  readonly bodies?: (source: string) => Words
  /** Signs that a file may skip its own tests. */
  readonly skips: RegExp
  /** Files that may skip any test, with the sign that they do. */
  readonly sharedSkips?: { readonly files: RegExp; readonly sign: RegExp }
  /** Whether a file's tests may rightly not run: a marker, a build constraint, a condition round them. */
  readonly mayNotRun?: (file: { readonly path: string; readonly source: string; readonly diff: string }) => boolean
  /** The files that a result stands for, besides its `file`: a package, a crate. Asked about every runner's results. */
  readonly filesOf?: (test: TestResult, runner: string | null, paths: Words) => Words
  /** What the ids of a file's tests all contain, where two files may declare the same name. */
  readonly idPart?: (path: string) => string
  /** Whether a result with this id shows that its file is a test file. Doctests and inline tests do not. */
  readonly isCollected?: (id: string) => boolean
}

/** How to tell from a failure's text why a test is red. All patterns but `assertion` and `otherError` are global. */
export interface FailureRules {
  /** A check did not hold. Where this is absent, so it is whenever nothing was thrown. */
  readonly assertion?: RegExp
  /** The group `type` is what was thrown, and `text` its message. The last match counts. */
  readonly thrown: RegExp
  /** The first group is a name that the test wants of the code, and that is not there. */
  readonly missing: ReadonlyArray<RegExp>
  /** A compiler's complaint of anything but such a name. */
  readonly otherError?: RegExp
}

export interface Rules {
  readonly paths: PathRules
  readonly commands: CommandRules
  readonly content: ContentRules
  readonly tests: TestRules
  readonly failures: FailureRules
}

/** The values of an option, written as `-f x` or as `-f=x`. */
export const valuesOf = (option: string, args: Words): Words =>
  args.flatMap((word, index) => {
    const [name, attached] = word.split("=")
    return name === option ? [attached ?? args[index + 1] ?? ""] : []
  })
