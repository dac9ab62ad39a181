/** The line to one warm worker. assets/python/coder_pytest/worker.py is the other end. */
import { fromJson } from "@coder/host/Decode"
import type { Policy } from "@coder/host/JailPolicy"
import type { Tree } from "@coder/host/ProcessTree"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { createInterface } from "node:readline"
import { WorkerDied } from "./launch.js"

const Answer = Schema.Union(
  Schema.Struct({
    id: Schema.Number,
    code: Schema.Number,
    stopped: Schema.NullOr(Schema.String),
    report: Schema.String
  }),
  Schema.Struct({ id: Schema.Number, error: Schema.String })
)
type Answer = typeof Answer.Type
const decode = fromJson(Answer)

const STOP_MS = 10_000

/** A confined child of the worker. */
export interface Child {
  readonly isAlive: () => boolean
  /** Tells it that its folder holds a job. */
  readonly run: Effect.Effect<void>
  /** Comes once its whole tree is gone. */
  readonly answer: Effect.Effect<Answer, WorkerDied>
  readonly stop: Effect.Effect<void>
}

export interface Connection {
  /** Whether the worker came up. */
  readonly ready: Effect.Effect<boolean>
  readonly isAlive: () => boolean
  /** With `warm`, the child spends its wait on work that makes its run quicker. */
  readonly fork: (policy: Policy, warm: boolean) => Effect.Effect<Child>
}

export const open = (tree: Tree): Effect.Effect<Connection> =>
  Effect.map(Deferred.make<boolean>(), (ready) => {
    const waiting = new Map<number, Deferred.Deferred<Answer, WorkerDied>>()
    let alive = true
    let forks = 0

    const settle = (id: number, result: Effect.Effect<Answer, WorkerDied>): void => {
      const receiver = waiting.get(id)
      waiting.delete(id)
      if (receiver !== undefined) Deferred.unsafeDone(receiver, result)
    }
    tree.stderr.resume()
    tree.stdout.once("close", () => {
      alive = false
      Deferred.unsafeDone(ready, Effect.succeed(false))
      for (const id of waiting.keys()) settle(id, Effect.fail(new WorkerDied()))
    })
    createInterface({ input: tree.stdout }).on("line", (line) => {
      if (line === "ready") return Deferred.unsafeDone(ready, Effect.succeed(true))
      const answer = decode(line)
      if (answer !== undefined) settle(answer.id, Effect.succeed(answer))
    })
    const send = (request: object): void => void tree.stdin.write(`${JSON.stringify(request)}\n`)

    const fork = (policy: Policy, warm: boolean): Effect.Effect<Child> =>
      Effect.map(Deferred.make<Answer, WorkerDied>(), (answer) => {
        const id = ++forks
        waiting.set(id, answer)
        if (alive) send({ id, do: "fork", policy, warm })
        else settle(id, Effect.fail(new WorkerDied()))
        return {
          isAlive: () => waiting.has(id),
          run: Effect.sync(() => send({ id, do: "run" })),
          answer: Deferred.await(answer),
          stop: Effect.suspend(() => {
            if (!waiting.has(id)) return Effect.void
            send({ id, do: "stop" })
            // A worker that does not answer is stuck. Its children die with it.
            const timer = setTimeout(() => Effect.runFork(tree.kill), STOP_MS)
            return Effect.andThen(Effect.ignore(Deferred.await(answer)), () => clearTimeout(timer))
          })
        }
      })

    return { ready: Deferred.await(ready), isAlive: () => alive, fork }
  })
