import * as Sandbox from "@coder/host/Sandbox"
import * as Errors from "@coder/jobs/Errors"
import * as Worker from "@coder/temporal/Worker"
import * as Pytest from "@coder/verifier/Pytest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { DEFAULT_QUEUE, type FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import type * as usage from "../usage.js"
import { namingDefaults } from "./evalModel.js"
import { delegateSetup } from "./evalPlan.js"

const UNCONFINED =
  "whoever can reach the server can run code on a worker, and this machine has only `process` isolation. " +
  "If it is disposable, as a container may be, set `sandbox: { require: process }` in its coder.yaml."

export const worker = (flags: FlagsOf<typeof usage.worker>): Handler =>
  Effect.gen(function* () {
    const settings = yield* Settings.load(flags)
    // A yes on a terminal was given to the user's own tasks, and not to those of whoever reaches the server.
    if (settings.sandbox.require === undefined) {
      const atBest = yield* Effect.provide(Sandbox.Sandbox, Sandbox.layer({ ...settings.sandbox, require: "process" }))
      if ((yield* atBest.isolation) === "process") return yield* Errors.config(UNCONFINED)
    }
    const serve = Effect.gen(function* () {
      const delegates = yield* Delegates.open(flags, settings, namingDefaults)
      return yield* Worker.run({
        address: flags.temporal,
        queue: flags.queue ?? DEFAULT_QUEUE,
        jobs: flags.jobs ?? 1,
        allowedRepos: flags.allowRepo ?? [],
        machine: { delegates, python: settings.python },
        setup: delegateSetup(delegates.choice),
        ensure: (needs) => Delegates.ensure(delegates, needs)
      })
    })
    return yield* Effect.provide(serve, Layer.provideMerge(Pytest.layer, Settings.layer(settings)))
  })
