/** All that prompts, extraction and agents know of a language. */
import type { Language } from "@coder/syntax/Languages"

/** One language. */
export interface Dialect {
  /** Its name in a prompt. */
  readonly title: string
  /** What the prompt adds after "Write FILE". */
  readonly fileNote: (solutionName: string) => string
  /** What the prompt asks the model to leave out, unless the task is about documentation. */
  readonly omit?: string
  /** The name of the test file in an agent's folder. */
  readonly testsFile: (solutionName: string) => string
  /** How drafted tests are to be written, so that they run with nothing installed and reach the solution. */
  readonly testsNote: (solutionName: string) => string
  /** How to cut a test file that is too long for the prompt. */
  readonly tests: {
    /** A line that starts a test or a helper, or is an attribute of one. */
    readonly start: RegExp
    /** Its group `title` is the name of a test or a helper. */
    readonly title: RegExp
    /** Classes, fixtures and helpers, without which the tests that are shown make no sense. */
    readonly scaffold?: RegExp
  }
  /** The tags of its code fences, besides its file extensions. */
  readonly tags: ReadonlyArray<string>
  /** Words that show a fence's own line to be code, rather than an info string. */
  readonly keywords: ReadonlyArray<string>
  /** A project's file with the standard imports that its new `text` needs, and in Go without those that nothing does. */
  readonly withImports?: (source: string, text: string) => string
  /** In a module that is being written, the start of what follows its code: tests, or a demonstration. */
  readonly afterCode?: RegExp
  readonly reader: (context: Context) => Reader
}

/** What a reply answers. */
export interface Context {
  readonly task: string
  readonly tests: string | undefined
  readonly language: Language
  readonly solutionName: string
  /** The code that the model was asked to repair. */
  readonly previous?: string | undefined
  /** It was asked for the tests, and not the solution. */
  readonly draftTests?: boolean | undefined
}

/** One top-level statement. The texts of a block's statements add up to the block. */
export interface Statement {
  /** With the comments and blank lines before it. */
  readonly text: string
  /**
   * `binding`: a variable. `action`: runs when the module loads. `guarded`: runs only when the file is a program.
   * `test`: declares a test or a demonstration. `noise`: prose, printed output, or an import of the module itself.
   */
  readonly role: "import" | "definition" | "binding" | "action" | "guarded" | "test" | "noise"
  readonly defines: ReadonlyArray<string>
  /** Names that it adds to, as a method does to its type. */
  readonly extends: ReadonlyArray<string>
  /** Names that it takes from outside itself. */
  readonly uses: ReadonlySet<string>
  /** `shows`: it prints or asserts. `drives`: it reads input, exits or starts a test runner. */
  readonly effect?: "shows" | "drives" | undefined
  /** The function that it calls, when that call is the whole statement. */
  readonly callee?: string | undefined
  /** It starts a test runner. */
  readonly runsTests?: boolean | undefined
  /** It has statements inside it. */
  readonly compound?: boolean | undefined
  /** Its body is left to be written, or elided. */
  readonly placeholder?: boolean | undefined
  /** The parser found an error. Parsers lag behind languages, so this alone never condemns a statement. */
  readonly broken?: boolean | undefined
}

/** Reads the replies to one task. */
export interface Reader {
  /** `loose` text had no fence, and may have prose round the code. */
  readonly read: (text: string, loose: boolean) => ReadonlyArray<Statement>
  /** The names that the tests take from the module. It may hold built-in names too. */
  readonly wanted: ReadonlySet<string>
  /** The tests may run the module as a program, whose prints are then the point. */
  readonly runsAsProgram?: boolean
  /** The task's unfinished function with `text` as its body, if `text` looks like one. */
  readonly continued: (text: string, task: ReadonlyArray<Segment>) => string | undefined
  /** Rejoins a definition that the reply breaks off in one block and goes on with in the next. */
  readonly joined?: (blocks: ReadonlyArray<Block>) => ReadonlyArray<Block>
  /** Adds what the model forgot, such as imports and exports. */
  readonly finish: (statements: ReadonlyArray<Statement>) => string
}

export const textOf = (statements: ReadonlyArray<Statement>): string => statements.map(({ text }) => text).join("")

/** The names that some statement uses and none defines. */
export const undefinedNames = (statements: ReadonlyArray<Statement>): ReadonlySet<string> => {
  const defined = new Set(statements.flatMap(({ defines }) => defines))
  return new Set(statements.flatMap(({ uses }) => [...uses]).filter((name) => !defined.has(name)))
}

/** A stretch of a reply, with what surrounds it. */
export interface Block {
  readonly text: string
  /** It had no fence. */
  readonly loose: boolean
  /** It runs to the end of the reply, with no closing fence. */
  readonly open: boolean
  /** The last line of prose before it, and its info string. */
  readonly caption: string
  /** Its tag names some other language, perhaps by mistake. */
  readonly foreign: boolean
}

/** A stretch of a reply. */
export interface Segment {
  readonly kind: "prose" | "fence"
  readonly text: string
  /** What follows the opening fence. */
  readonly info: string
  /** False for a fence that the reply never closes. */
  readonly closed: boolean
  readonly start: number
  readonly end: number
}
