import type * as Edits from "@coder/delegates/Edits"
import type { Model } from "@coder/delegates/Model"
import type * as Source from "@coder/delegates/Source"
import type { Proposer } from "@coder/ladder/Proposer"
import type { Patch } from "@coder/verifier/Patch"
import type { FileSystem } from "@effect/platform/FileSystem"

/** A delegate that works by its own means, and so brings its own proposer for each kind of candidate. */
export interface Agent {
  readonly source: (subject: Omit<Source.Options, "model">) => Proposer<string, FileSystem>
  readonly patch: (work: Omit<Edits.Options, "model">) => Proposer<Patch, FileSystem>
}

export const isModel = (delegate: Model | Agent): delegate is Model => "complete" in delegate

/** A chat model, or an agent from {@link open}. In a fix, a model with `agent: true` works through the tool loop. */
export type Delegate = (Model & { readonly agent?: boolean | undefined }) | Agent

/** The second argument of every job that generates. */
export interface Delegates {
  readonly model: Delegate
  /** A stronger delegate for the last rung, or several. They are tried in order, `fusionK` generations each. */
  readonly fusion?: Delegate | ReadonlyArray<Delegate> | undefined
}
