/** A coding agent that speaks the Agent Client Protocol. */
import * as Host from "@coder/host/Host"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import * as Errors from "../../Errors.js"
import { Amount, oneOf, seconds, Text, Word, Words } from "../../Values.js"
import { type DelegateType, ignored, modelKeys, naming, priceOf } from "./definition.js"

const schema = Schema.Struct({
  ...naming,
  type: Schema.Literal("acp"),
  command: Text,
  args: Schema.optional(Words),
  env: Schema.optional(Schema.Record({ key: Schema.String, value: Word })),
  env_pass: Schema.optional(Words),
  env_remove: Schema.optional(Words),
  timeout_s: Schema.optional(Amount),
  permissions: Schema.optional(oneOf("auto", "allowlist", "readonly")),
  allow_kinds: Schema.optional(Words),
  deny_kinds: Schema.optional(Words),
  mode: Schema.optional(Text),
  auth_method: Schema.optional(Text),
  price: modelKeys.price,
  workdir: ignored,
  confirm: ignored,
  manage_git: ignored,
  base_branch: ignored,
  branch_prefix: ignored
})

const KINDS = ["read", "search", "fetch", "think", "edit", "move", "delete", "execute", "switch_mode", "other"]

const kindsOf = (words: ReadonlyArray<string> = []) => words.map((word) => word.toLowerCase())

const client = Effect.promise(() => import("@coder/delegates/Acp"))

export const acp: DelegateType<typeof schema.Type> & { readonly schema: typeof schema } = {
  schema,
  validate: ({ name, confirm, allow_kinds, deny_kinds }) => {
    if (/^(1|true|yes)$/i.test(String(confirm).trim())) {
      return Errors.config(
        `${name} has confirm set, but coder cannot ask before each run of an agent. Remove that key.`
      )
    }
    const unknown = [...kindsOf(allow_kinds), ...kindsOf(deny_kinds)].find((kind) => !KINDS.includes(kind))
    if (unknown === undefined) return Effect.void
    return Errors.config(
      `${name} names ${JSON.stringify(unknown)}, which is no kind of tool call. Use ${KINDS.join(", ")}.`
    )
  },
  withPaths: (config, resolve) =>
    Path.basename(config.command) === config.command ? config : { ...config, command: resolve(config.command) },
  open: ({ name, command, args, env, permissions, mode, ...keys }) => {
    const agent = {
      name,
      command,
      args,
      env,
      permissions,
      mode,
      envPass: keys.env_pass,
      envRemove: keys.env_remove,
      allowKinds: kindsOf(keys.allow_kinds),
      denyKinds: kindsOf(keys.deny_kinds),
      authMethod: keys.auth_method,
      price: priceOf(keys.price),
      timeout: seconds(keys.timeout_s)
    }
    return Effect.map(client, (Acp) => ({
      source: (subject) => Acp.sourceProposer({ ...subject, agent }),
      patch: (work) => Acp.proposer({ ...work, agent })
    }))
  },
  describe: ({ name }) => `the agent ${name}`,
  identity: ({ type, command, permissions }) => ({ type, command, permissions }),
  secrets: ({ env = {} }) =>
    Effect.map(
      Effect.promise(() => import("@coder/host/Mask")),
      (Mask) => Mask.inVariables(env)
    ),
  status: ({ command }) =>
    Effect.map(
      Host.which(command),
      Option.match({
        onSome: (message) => ({ level: "ok", message }),
        onNone: () => ({ level: "fault", message: `${command} was not found. Install it, or correct its command.` })
      })
    ),
  risks: ({ command, args, env, env_pass }) => {
    const environment = env === undefined ? "" : `, with the environment ${JSON.stringify(env)}`
    const passed = env_pass === undefined ? "" : `, with the values of ${JSON.stringify(env_pass)}`
    return [`run ${JSON.stringify([command, args ?? []].flat())} outside the sandbox${environment}${passed}`]
  },
  needsPrice: false
}
