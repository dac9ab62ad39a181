/** The embedded model. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { count, Text } from "../../Values.js"
import { type DelegateType, modelIdentity, modelKeys, modelSettings, naming } from "./definition.js"

const schema = Schema.Struct({
  ...naming,
  type: Schema.Literal("local"),
  model: Schema.optional(Text),
  context_tokens: Schema.optional(count(256)),
  threads: Schema.optional(count(1)),
  parallel: Schema.optional(count(1)),
  ...modelKeys
})

const client = Effect.promise(() => import("@coder/delegates/Local"))

export const local: DelegateType<typeof schema.Type> & { readonly schema: typeof schema } = {
  schema,
  withPaths: (config, resolve) =>
    config.model === undefined || config.model.startsWith("hf:") ? config : { ...config, model: resolve(config.model) },
  open: (config, listeners) => {
    const { model, context_tokens: contextTokens, threads, parallel } = config
    const options = { ...modelSettings(config), model, contextTokens, threads, parallel, ...listeners }
    return Effect.flatMap(client, (Local) => Local.model(options))
  },
  describe: ({ model }) => `the embedded local model${model === undefined ? "" : ` ${model}`}`,
  identity: modelIdentity,
  secrets: () => Effect.succeed([]),
  status: ({ model }) => Effect.flatMap(client, (Local) => Local.status({ model })),
  risks: () => [],
  needsPrice: false
}
