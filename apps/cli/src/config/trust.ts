/** A cloned repository is not the user: what its config asks for has to be accepted once. */
import * as Sandbox from "@coder/host/Sandbox"
import { TYPES } from "@coder/jobs/DelegateTypes"
import * as Errors from "@coder/jobs/Errors"
import { writeText } from "@coder/jobs/Files"
import type { JobError } from "@coder/jobs/JobError"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { createHash } from "node:crypto"
import * as Path from "node:path"
import { plain } from "../render/style.js"
import { confirm, terminal } from "../terminal.js"
import { type ConfigFile, userFolder } from "./file.js"

const show = (value: unknown): string => JSON.stringify(value)

/** What using this entry would do. One of an unknown type, which a later release may know, is read as an endpoint. */
export const delegateRisks = (entry: Readonly<Record<string, unknown>>): ReadonlyArray<string> =>
  (Object.entries(TYPES).find(([name]) => name === entry["type"])?.[1] ?? TYPES.openai).risks(entry)

/** How the config loosens the sandbox, and what it runs besides the checks. */
export const sandboxRisks = ({ config: { sandbox = {}, verify = {} } }: ConfigFile): ReadonlyArray<string> => {
  const { setup = [], services = [], reset = [] } = verify
  const { network, ports = [], writable = [], readable = [], env = [], isolation = "namespaces" } = sandbox
  const limits = [
    ["memory_mb", Sandbox.defaults.memoryMb],
    ["max_processes", Sandbox.defaults.maxProcesses],
    ["max_file_mb", Sandbox.defaults.maxFileMb],
    ["max_output_kb", Sandbox.defaults.maxOutputKb]
  ] as const
  return [
    ...(network === true ? ["let tested code reach the network"] : []),
    ...ports.map((port) => `let tested code reach this machine's port ${port}`),
    ...services.map(({ command }) => `start the service ${show(command)} in the sandbox`),
    ...[...setup, ...reset].map((command) => `run ${show(command)} in the sandbox, before the checks`),
    ...writable.map((path) => `let tested code write ${show(path)}`),
    ...readable.map((path) => `let tested code read ${show(path)}`),
    ...env.map((name) => `show tested code the variable ${show(name)}`),
    ...(isolation === "namespaces" ? [] : [`weaken isolation to ${isolation}`]),
    ...(sandbox.require === "process" ? ["run tested code with no sandbox, on a machine that has none"] : []),
    ...limits.filter(([key, usual]) => (sandbox[key] ?? 0) > usual).map(([key]) => `raise ${key} to ${sandbox[key]}`)
  ]
}

/** All that accepting the file allows. */
export const risks = (file: ConfigFile): ReadonlyArray<string> => [
  ...(file.config.delegates ?? []).flatMap(delegateRisks),
  ...sandboxRisks(file)
]

export const describe = (file: ConfigFile): string =>
  plain([`${file.path} would:`, ...risks(file).map((risk) => `  - ${risk}`)].join("\n"))

// The path counts too, because relative commands and folders mean something else in another place.
const acceptanceFile = ({ path, text }: ConfigFile): Effect.Effect<string> =>
  Effect.map(userFolder, (folder) =>
    Path.join(folder, "trusted", createHash("sha256").update(`${path}\0${text}`).digest("hex"))
  )

export const accept = (file: ConfigFile): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    const path = yield* acceptanceFile(file)
    yield* Effect.ignore((yield* FileSystem).makeDirectory(Path.dirname(path), { recursive: true }))
    yield* writeText(path, `${file.path}\n`)
  })

/** Lets `inUse`, the risks that this run would take, go ahead only if the user has accepted the file. */
export const ensure = (file: ConfigFile, inUse: ReadonlyArray<string>): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    if (!file.foreign || inUse.length === 0) return
    const fs = yield* FileSystem
    if (yield* Effect.orElseSucceed(fs.exists(yield* acceptanceFile(file)), () => false)) return
    const user = terminal()
    if (Option.isSome(user) && (yield* confirm(user.value, `${describe(file)}\nAccept it?`))) return yield* accept(file)
    return yield* Errors.config(
      `${file.path} would ${inUse.join(", and ")}. If you accept that, run \`coder trust\` in its folder.`
    )
  })
