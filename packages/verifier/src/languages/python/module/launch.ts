/** Starting one confined Python process in a folder of its own. */
import { temporaryFolder } from "@coder/host/Disk"
import type * as Sandbox from "@coder/host/Sandbox"
import * as Data from "effect/Data"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { asset } from "../../../assets.js"
import type { VerifierError } from "../../../Verifier.js"
import type { Interpreter } from "./interpreter.js"

export type Exit = Pick<Sandbox.Outcome, "exitCode" | "timedOut" | "stopped">

/** The same request may be made again, on a fresh folder. */
export class WorkerDied extends Data.TaggedError("WorkerDied") {}

/** A process that has yet to run. Fill its folder first. */
export interface Process {
  readonly folder: string
  readonly run: (
    timeout: Duration.Duration,
    onLine: (line: string) => void
  ) => Effect.Effect<Exit, VerifierError | WorkerDied>
}

/** Gives a process whose folder goes with the scope. */
export type Launch = Effect.Effect<Process, VerifierError, Scope.Scope>

export const entryPoint = (): string => asset("python/coder_pytest/__main__.py")

/** A new interpreter each time. */
export const cold = (python: Interpreter, sandbox: Sandbox.Service): Launch =>
  Effect.map(temporaryFolder("pytest"), (folder) => ({
    folder,
    run: (timeout, onLine) => {
      const { executable, readable, env } = python
      const command = { argv: [executable, entryPoint()], cwd: folder, writable: [folder], readable, env }
      return sandbox.run({ ...command, timeout, onLine })
    }
  }))
