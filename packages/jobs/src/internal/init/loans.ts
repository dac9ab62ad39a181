/** What a config can lend to the sandbox, and the sandbox that results. */
import { within } from "@coder/host/Disk"
import * as Sandbox from "@coder/host/Sandbox"
import * as Check from "@coder/verifier/Check"
import * as World from "@coder/verifier/World"
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import type { Argv } from "../../Inputs.js"
import type { Addition } from "./config.js"

export type Loan =
  | { readonly key: "sandbox.env"; readonly name: string }
  | { readonly key: "sandbox.readable"; readonly path: string }
  | { readonly key: "sandbox.ports"; readonly port: number }
  | { readonly key: "sandbox.network" }
  | { readonly key: "verify.setup"; readonly argv: Argv }
  | { readonly key: "verify.services"; readonly argv: Argv; readonly port: number; readonly server: string }

/** Runs an effect in the present sandbox and world, with these added. */
export const lending =
  (loans: ReadonlyArray<Loan>) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.gen(function* () {
      if (loans.length === 0) return yield* effect
      const { options } = yield* Sandbox.Sandbox
      const world = yield* World.World
      const at = <Key extends Loan["key"]>(key: Key) =>
        loans.filter((loan): loan is Extract<Loan, { key: Key }> => loan.key === key)
      const setup = at("verify.setup").map(({ argv }) => argv)
      return yield* Effect.provide(effect, [
        Sandbox.layer({
          ...options,
          env: [...(options.env ?? []), ...at("sandbox.env").map(({ name }) => name)],
          readable: [...(options.readable ?? []), ...at("sandbox.readable").map(({ path }) => path)],
          ports: [...(options.ports ?? []), ...at("sandbox.ports").map(({ port }) => port)],
          network: options.network === true || at("sandbox.network").length > 0
        }),
        World.layer({
          ...world,
          setup: setup.length === 0 ? world.setup : [...(world.setup ?? []), ...setup],
          services: [
            ...(world.services ?? []),
            ...at("verify.services").map(({ argv, port }) => ({ command: argv, port }))
          ]
        })
      ])
    })

/** As a config in `folder` would name it, so that the file also serves a colleague. */
const portable = (folder: string, path: string): string => {
  const isFromHome = within(Os.homedir(), path) && !within(Path.dirname(folder), path)
  if (isFromHome) return Path.join("~", Path.relative(Os.homedir(), path))
  return within(Path.dirname(folder), path) ? Path.relative(folder, path) || "." : path
}

/** A script is easier to read as one word of a list than in a shell's quotes. */
export const written = (argv: Argv): string | Argv =>
  argv.some((word) => /['\n]/.test(word)) ? argv : Check.display(argv)

/** What to add to the config in `folder`, and what that means to the person who is asked. */
export const terms = (loan: Loan, folder: string): Addition & { readonly means: string } => {
  const { key } = loan
  switch (key) {
    case "sandbox.env":
      return { key, value: loan.name, means: `show tested code your variable ${loan.name}, secret or not` }
    case "sandbox.readable": {
      const value = portable(folder, loan.path)
      return { key, value, means: `let tested code read ${value}, with any secret that it holds` }
    }
    case "sandbox.ports":
      return {
        key,
        value: loan.port,
        means:
          `let tested code use, and change the data of, what listens on your port ${loan.port}. ` +
          "`fix` will then need verify.reset, a command that puts that data back"
      }
    case "sandbox.network":
      return { key, value: true, means: "let tested code reach the whole network, your own machine included" }
    case "verify.setup":
      return {
        key,
        value: written(loan.argv),
        means: `run \`${Check.display(loan.argv)}\` in the sandbox, before the checks`
      }
    case "verify.services":
      return {
        key,
        value: { command: written(loan.argv), port: loan.port },
        means: `start a fresh ${loan.server} in the sandbox for each run, on its own port ${loan.port}`
      }
  }
}
