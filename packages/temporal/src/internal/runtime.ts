/** Installs Temporal's SDK into the cache. A client needs only a small part of what a worker does. */
import { EvalError } from "@coder/evals/EvalError"
import * as Host from "@coder/host/Host"
import * as Npm from "@coder/host/Npm"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { createHash } from "node:crypto"
import { createRequire } from "node:module"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { WORKFLOW_SOURCE } from "../assets.js"
import type { Modules } from "./sdk.js"

const VERSION = "1.28.0"

const CLIENT = { "@temporalio/client": VERSION, "@temporalio/envconfig": "1.24.0" }

const PACKAGES = {
  client: CLIENT,
  worker: { ...CLIENT, "@temporalio/activity": VERSION, "@temporalio/worker": VERSION, "@temporalio/workflow": VERSION }
}

type Role = keyof typeof PACKAGES

export const fault = (message: string): EvalError => new EvalError({ reason: "temporal", message })

/** An error's message with those of its causes, since the SDK's own often says only what it was doing. */
export const reasons = (error: unknown): string =>
  error instanceof Error ? error.message + (error.cause ? `: ${reasons(error.cause)}` : "") : String(error)

const folderOf = (role: Role): string => `temporal-${role}-${VERSION}-${process.platform}-${process.arch}`

const install = (role: Role) => (directory: string) =>
  Effect.gen(function* () {
    const npm = yield* Host.which("npm")
    if (Option.isNone(npm)) return yield* fault("npm is needed once, to install Temporal's SDK. Put it on PATH.")
    yield* Effect.logInfo(`Installing Temporal's SDK ${VERSION} into ${directory}, once.`)
    const { exitCode, stderr } = yield* Npm.install(npm.value, directory, PACKAGES[role])
    if (exitCode === 0) return
    const cause = stderr.trim().split("\n").slice(0, 4).join("; ")
    return yield* fault(`npm could not install Temporal's SDK (${cause}). Check npm's network settings.`)
  })

export type Load = <Name extends keyof Modules>(name: Name) => Effect.Effect<Modules[Name], EvalError>

export const open = (role: Role): Effect.Effect<Load, EvalError, FileSystem> =>
  Effect.mapBoth(Host.cached(folderOf(role), install(role)), {
    onFailure: ({ message }) => fault(message),
    onSuccess:
      (directory): Load =>
      (name) =>
        Effect.try({
          try: () => createRequire(Path.join(directory, "package.json"))(`@temporalio/${name}`),
          catch: (error) =>
            fault(`cannot load Temporal's SDK (${reasons(error)}). Delete ${directory} to reinstall it.`)
        })
  })

/** The path of the workflow's bundle. It is built once, beside the SDK, which our own build does not have. */
export const bundle = (sdk: Modules["worker"]): Effect.Effect<string, EvalError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const source = yield* fs.readFileString(fileURLToPath(WORKFLOW_SOURCE))
    const name = `workflow-${createHash("sha256").update(source).digest("hex").slice(0, 12)}`
    const folder = yield* Host.cached(Path.join(folderOf("worker"), name), (directory) =>
      Effect.gen(function* () {
        const workflowsPath = Path.join(directory, "workflow.js")
        yield* fs.writeFileString(workflowsPath, source)
        const logger = new sdk.DefaultLogger("ERROR")
        const { code } = yield* Effect.tryPromise(() => sdk.bundleWorkflowCode({ workflowsPath, logger }))
        yield* fs.writeFileString(Path.join(directory, "bundle.js"), code)
      })
    )
    return Path.join(folder, "bundle.js")
  }).pipe(Effect.mapError((error) => fault(`cannot bundle the workflow: ${reasons(error)}`)))
