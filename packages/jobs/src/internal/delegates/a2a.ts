/** A remote agent that speaks A2A. */
import type * as A2a from "@coder/delegates/A2a"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as Errors from "../../Errors.js"
import { Amount, expecting, oneOf, Text, variable, Word } from "../../Values.js"
import { checkUrl, type DelegateType, ignored, naming, shownUrl, unsetVariable, urlRisks } from "./definition.js"

const maybe = <A, I>(value: Schema.Schema<A, I>) => Schema.optionalWith(value, { nullable: true })

const schema = Schema.Struct({
  ...naming,
  type: Schema.Literal("a2a"),
  url: Text,
  auth: Schema.optional(
    Schema.Struct({
      scheme: maybe(oneOf("bearer", "apiKey", "").annotations(expecting("bearer or apiKey"))),
      token: maybe(Word),
      credentialsEnv: maybe(Text)
    })
  ),
  poll_timeout_s: Schema.optional(Amount),
  env: ignored,
  env_remove: ignored
})
type Config = typeof schema.Type

const tokenOf = ({ auth }: Config): Effect.Effect<string | undefined> =>
  auth?.token?.trim() || !auth?.credentialsEnv
    ? Effect.succeed(auth?.token?.trim() || undefined)
    : variable(auth.credentialsEnv)

const clientOptions = (config: Config): Effect.Effect<A2a.Options> =>
  Effect.map(tokenOf(config), (token) => ({
    name: config.name,
    url: config.url,
    token,
    scheme: config.auth?.scheme || undefined,
    timeoutSeconds: config.poll_timeout_s
  }))

const client = Effect.promise(() => import("@coder/delegates/A2a"))
const proposers = Effect.promise(() =>
  Promise.all([import("@coder/delegates/Source"), import("@coder/delegates/Edits")])
)

export const a2a: DelegateType<Config> & { readonly schema: typeof schema } = {
  schema,
  validate: (config) =>
    Effect.gen(function* () {
      const { name, url, auth } = config
      yield* checkUrl(config, "http://127.0.0.1:8080/a2a")
      const { username, password } = new URL(url)
      if (username || password) return yield* Errors.config(`the url of ${name} holds a login. Give it as auth.`)
      const token = yield* tokenOf(config)
      if (token === undefined && auth?.credentialsEnv)
        return yield* unsetVariable(name, "auth.credentialsEnv", auth.credentialsEnv)
      if (/[^ -~]/.test(token ?? "")) return yield* Errors.config(`the token of ${name} must be one line of ASCII.`)
    }),
  open: (config) =>
    Effect.map(Effect.all([client, clientOptions(config), proposers]), ([A2a, options, [Source, Edits]]) => ({
      source: (subject) => Source.proposer({ ...subject, model: A2a.model(options) }),
      patch: (work) => Edits.proposer({ ...work, model: A2a.model(options) })
    })),
  describe: ({ name, url }) => `the agent ${name} at ${shownUrl(url)}`,
  identity: ({ type, name }) => ({ type, name }),
  secrets: (config) => Effect.all([tokenOf(config)]),
  status: (config) => Effect.flatMap(client, ({ status }) => Effect.flatMap(clientOptions(config), status)),
  risks: ({ url, auth }) =>
    urlRisks(url, Predicate.hasProperty(auth, "credentialsEnv") ? auth.credentialsEnv : undefined),
  needsPrice: false
}
