/** The settings of one ACP agent. */
import type { Price } from "@coder/ladder/Budget"
import type * as Duration from "effect/Duration"

/** How to start an agent, and what to allow it. */
export interface Agent {
  readonly name: string
  /** A program on `PATH`, or a path. */
  readonly command: string
  /** It starts in the candidate's folder, so paths among these must be absolute. */
  readonly args?: ReadonlyArray<string> | undefined
  /** Variables to set. Of ours it gets only those for folders, toolchains and the network, and a known agent's login. */
  readonly env?: Readonly<Record<string, string>> | undefined
  /** More of our variables to give it. A name that ends in `_` stands for all that begin with it. */
  readonly envPass?: ReadonlyArray<string> | undefined
  /** Those of our variables to keep from it, named likewise. */
  readonly envRemove?: ReadonlyArray<string> | undefined
  /** For one generation. Default: 10 minutes. */
  readonly timeout?: Duration.DurationInput | undefined
  /**
   * How its requests for permission are answered. `readonly` grants `read`, `search`, `fetch` and `think`; `allowlist`,
   * the default, also `edit` and `move`; `auto` every kind. None grants a call that names a path outside its folder.
   */
  readonly permissions?: "auto" | "allowlist" | "readonly" | undefined
  /** The only kinds of tool call to grant. It cannot widen `readonly`. */
  readonly allowKinds?: ReadonlyArray<string> | undefined
  /** Kinds to refuse besides. */
  readonly denyKinds?: ReadonlyArray<string> | undefined
  /** The id of the session mode in which it asks before it acts. Default: `default` or `read-only`. */
  readonly mode?: string | undefined
  /** The id of the way to log in, if it asks us to. Default: one whose key is set, else the first that needs no terminal. */
  readonly authMethod?: string | undefined
  /** Prices the tokens that it reports, unless it reports its own cost. */
  readonly price?: Price | undefined
}
