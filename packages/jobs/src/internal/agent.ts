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
