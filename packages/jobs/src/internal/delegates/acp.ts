/** A coding agent that speaks the Agent Client Protocol. */
import * as Host from "@coder/verifier/Host"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import { Amount, oneOf, seconds, Text, Word, Words } from "../../unstable/Values.js"
import { secretsIn } from "../secrets.js"
import { type DelegateType, ignored, modelKeys, naming } from "./definition.js"

const schema = Schema.Struct({
  ...naming,
  type: Schema.Literal("acp"),
  command: Text,
  args: Schema.optional(Words),
  env: Schema.optional(Schema.Record({ key: Schema.String, value: Word })),
  timeout_s: Schema.optional(Amount),
  permissions: Schema.optional(oneOf("auto", "allowlist", "readonly")),
  allow_kinds: Schema.optional(Words),
  deny_kinds: Schema.optional(Words),
  auth_method: Schema.optional(Text),
  price: modelKeys.price,
  env_remove: ignored,
  workdir: ignored,
  confirm: ignored,
  manage_git: ignored,
  base_branch: ignored,
  branch_prefix: ignored
})

const client = Effect.promise(() => import("@coder/delegates/Acp"))

export const acp: DelegateType<typeof schema.Type> & { readonly schema: typeof schema } = {
  schema,
  withPaths: (config, resolve) =>
    Path.basename(config.command) === config.command ? config : { ...config, command: resolve(config.command) },
  open: ({ name, command, args, env, permissions, price, ...keys }) => {
    const kinds = { allowKinds: keys.allow_kinds, denyKinds: keys.deny_kinds, authMethod: keys.auth_method }
    const agent = { name, command, args, env, permissions, price, ...kinds, timeout: seconds(keys.timeout_s) }
    return Effect.map(client, (Acp) => ({
      source: (subject) => Acp.sourceProposer({ ...subject, agent }),
      patch: (work) => Acp.proposer({ ...work, agent })
    }))
  },
  describe: ({ name }) => `the agent ${name}`,
  identity: ({ type, command, permissions }) => ({ type, command, permissions }),
  secrets: ({ env = {} }) => Effect.succeed(secretsIn(env)),
  status: ({ command }) =>
    Effect.map(
      Host.which(command),
      Option.match({
        onSome: (message) => ({ level: "ok", message }),
        onNone: () => ({ level: "fault", message: `${command} was not found. Install it, or correct its command.` })
      })
    ),
  risks: ({ command, args, env }) => {
    const environment = env === undefined ? "" : `, with the environment ${JSON.stringify(env)}`
    return [`run ${JSON.stringify([command, args ?? []].flat())} outside the sandbox${environment}`]
  },
  needsPrice: false
}
