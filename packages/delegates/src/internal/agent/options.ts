/** What the code agent is asked to do, and how. */
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import type { Patch } from "@coder/verifier/Patch"
import type { Verifier } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import type { Model } from "../../Model.js"
import * as Tool from "../../Tool.js"

/** Options of {@link make}. */
export interface Options {
  readonly model: Model
  /** Default: `Tool.defaults`. */
  readonly tools?: ReadonlyArray<Tool.Tool> | undefined
  /** False leaves out the tool named `shell`. */
  readonly shell?: boolean | undefined
  /** Default: {@link systemPrompt}. */
  readonly systemPrompt?: string | undefined
  readonly guardrails?: ReadonlyArray<Tool.Guardrail> | undefined
  /** The most calls to the model in one run. Default: 30. */
  readonly maxTurns?: number | undefined
  /** How often in a row it may make the same call, or the same short cycle of calls. Default: 3. */
  readonly maxRepeats?: number | undefined
  /** How often the gate sends it back to work. Default: 3. */
  readonly rounds?: number | undefined
  /** For each command, of the shell or of the unit. Default: 5 minutes. */
  readonly timeout?: Duration.DurationInput | undefined
  /** An objective that tests cannot express. A judge that sees only the diff may withhold completion for it. */
  readonly goal?: string | undefined
  /** The goal's judge. Default: `model`, in a conversation of its own. */
  readonly judge?: Model | undefined
}

/** One piece of work. */
export interface Job {
  readonly task: string
  readonly snapshot: Snapshot
  /** What may change, and the commands that `verify` runs. */
  readonly unit: PatchUnit
  /** Judges the patch in place of "every command exits 0", as when tests that were red may stay red. */
  readonly verifier?: Verifier<Patch, FileSystem> | undefined
  /** Earlier work to go on from. */
  readonly from?: Patch | undefined
  readonly temperature?: number | undefined
}
