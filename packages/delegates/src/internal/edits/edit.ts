/** The edits that a reply asks for, before any is checked against a file. */

/** Lines to find, and the lines to put in their place. */
export interface Replacement {
  readonly before: ReadonlyArray<string>
  readonly after: ReadonlyArray<string>
  /** Where a diff says that `before` starts, from 0. */
  readonly line?: number | undefined
  /** Lines that come before it in the file, outermost first, as the text after `@@` gives them. */
  readonly anchors?: ReadonlyArray<string> | undefined
  /** It stands at the end of the file. */
  readonly atEnd?: boolean | undefined
  /** What a diff's "No newline at end of file" asks for. */
  readonly finalNewline?: boolean | undefined
}

/** A path as the reply gave it. */
export interface Target {
  readonly path: string
  /** It was only mentioned nearby, so the block may be a quotation and not the file's new content. */
  readonly mentioned?: boolean | undefined
  /** Prose stands between it and the block, which is its content only if the file is new. */
  readonly apart?: boolean | undefined
  /** It may be a heading and no file, as `Output` or `Cart.total` is. */
  readonly doubtful?: boolean | undefined
}

/** The edits that start at some line of a reply, and the line after them. */
export interface Read {
  readonly edits: ReadonlyArray<Edit>
  readonly next: number
}

export type Edit =
  | {
      readonly kind: "whole"
      readonly target?: Target | undefined
      readonly lines: ReadonlyArray<string>
      readonly closed: boolean
      /** The fence's info string, and the last line of prose above it. */
      readonly tag?: string | undefined
      readonly caption?: string | undefined
    }
  /** A block has several `readings` when its text holds a line like the divider, or line numbers. */
  | { readonly kind: "search"; readonly target?: Target | undefined; readonly readings: ReadonlyArray<Replacement> }
  | {
      readonly kind: "diff"
      readonly target?: Target | undefined
      readonly hunks: ReadonlyArray<Replacement>
      readonly creates: boolean
    }
  | { readonly kind: "delete"; readonly target: Target }
  | { readonly kind: "rename"; readonly target: Target; readonly to: string }

export type Of<Kind> = Extract<Edit, { readonly kind: Kind }>

/** Whether the reply plainly offers it as an edit. Any other code block may be a quotation or an example. */
export const isDeclared = (edit: Edit): boolean =>
  edit.kind !== "whole" ||
  (edit.target !== undefined &&
    edit.target.mentioned !== true &&
    edit.target.apart !== true &&
    edit.target.doubtful !== true)
