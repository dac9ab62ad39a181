// Fixes a repository from an Effect program. The model is scripted, so this runs anywhere. For a real one, use
// `OpenAi.model({ url, model })`, and add `apply: true` to write the patch.
import { Scripted } from "@coder/delegates"
import { Fix } from "@coder/jobs"
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Console, Effect } from "effect"

const reply = "cart.mjs\n<<<<<<< SEARCH\nitem.price, 0)\n=======\nitem.price * item.quantity, 0)\n>>>>>>> REPLACE\n"

const program = Effect.gen(function* () {
  const model = yield* Scripted.model({ replies: [reply] })
  const result = yield* Fix.run({ directory: "examples/cart", commands: ["node --test"] }, { model })
  yield* result.passed === true ? Console.log(result.patch) : Effect.fail(result.note)
})

program.pipe(Effect.provide(NodeContext.layer), NodeRuntime.runMain)
