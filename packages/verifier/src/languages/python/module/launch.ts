/** Starting one confined Python process in a folder of its own. */
import type * as FileSystem from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { asset } from "../../../assets.js"
import type * as Sandbox from "../../../Sandbox.js"
import type { VerifierError } from "../../../Verifier.js"
import * as Folder from "./folder.js"
import type { Interpreter } from "./interpreter.js"

export interface Exit {
  /** Negative after a signal. */
  readonly code: number
  readonly timedOut: boolean
  /** The limit that the sandbox stopped it at, as in "it used more than 512 MB of memory". */
  readonly stopped?: string | undefined
}

/** A process that has yet to run. Fill its folder first. */
export interface Process {
  readonly folder: string
  readonly run: (timeout: Duration.Duration, onLine: (line: string) => void) => Effect.Effect<Exit, VerifierError>
}

/** Gives a process whose folder goes with the scope. */
export type Launch = Effect.Effect<Process, VerifierError, FileSystem.FileSystem | Scope.Scope>

/** The reason of an error after which the same request may be made again, on a fresh folder. */
export const WORKER_DIED = "worker-died"

export const entryPoint = (): string => asset("python/coder_pytest/__main__.py")

/** A new interpreter each time. */
export const cold = (python: Interpreter, sandbox: Sandbox.Service): Launch =>
  Effect.map(Effect.acquireRelease(Folder.make, Folder.remove), (folder) => ({
    folder,
    run: (timeout, onLine) => {
      const { executable, readable, env } = python
      const command = { argv: [executable, entryPoint()], cwd: folder, writable: [folder], readable, env }
      return Effect.map(sandbox.run({ ...command, timeout, onLine }), ({ exitCode, timedOut, stopped }) => ({
        code: exitCode,
        timedOut,
        stopped
      }))
    }
  }))
