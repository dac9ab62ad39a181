/** How a person is asked about drafted tests. */
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"

/** Drafted tests, as a person sees them. */
export interface Draft {
  /** A test file, or a diff. */
  readonly text: string
  /** The whole text of each file, by its path, to be edited. */
  readonly files: ReadonlyMap<string, string>
  /** Why it cannot be used, after an edit. It can then only be edited again, or replaced. */
  readonly problem?: string | undefined
}

/** `unanswered` goes on with the last usable tests, which nobody has then accepted. */
export type Answer =
  | { readonly kind: "accept" | "unanswered" }
  | { readonly kind: "edit"; readonly files: Draft["files"] }
  | { readonly kind: "again"; readonly hint: string }

export type Ask = (draft: Draft) => Effect.Effect<Answer, never, FileSystem>

/** Undefined when there is nobody to ask. */
export class Reviewer extends Context.Reference<Reviewer>()("@coder/jobs/Reviewer", {
  defaultValue: (): Ask | undefined => undefined
}) {}
