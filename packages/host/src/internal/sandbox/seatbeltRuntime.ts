/**
 * Installs and loads `@anthropic-ai/sandbox-runtime`. Its manager keeps one policy and a proxy for the whole process, and
 * opens folders of its own, so we call the functions beneath it, which take all as arguments. The version is exact for that.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { pathToFileURL } from "node:url"
import { attempt } from "../../Disk.js"
import * as Host from "../../Host.js"
import * as Npm from "../../Npm.js"
import { once } from "../../Once.js"
import { runnerError, type VerifierError } from "../../VerifierError.js"

const NAME = "@anthropic-ai/sandbox-runtime"
const VERSION = "0.0.78"

export interface Request {
  readonly command: string
  readonly binShell: string
  readonly needsNetworkRestriction: boolean
  readonly readConfig: { readonly denyOnly: ReadonlyArray<string>; readonly allowWithinDeny: ReadonlyArray<string> }
  readonly writeConfig: { readonly allowOnly: ReadonlyArray<string>; readonly denyWithinAllow: ReadonlyArray<string> }
  readonly allowGitConfig: boolean
  /** These three count on macOS alone. Each port is opened on the loopback. */
  readonly allowUnixSockets: ReadonlyArray<string>
  readonly httpProxyPort: number | undefined
  readonly socksProxyPort: number | undefined
}

interface Module {
  readonly wrapCommandWithSandboxMacOS?: (request: Request) => string
  readonly wrapCommandWithSandboxLinux?: (request: Request) => Promise<string>
  readonly cleanupBwrapMountPoints?: () => void
}

export interface Runtime {
  /** Holds a helper that starts inside the sandbox on Linux. */
  readonly folder: string
  /** The shell line that runs a command confined. */
  readonly wrap: (request: Request) => Effect.Effect<string, VerifierError>
  /** Call it once for each line, when that has ended. */
  readonly release: Effect.Effect<void>
}

const install = (directory: string): Effect.Effect<void, VerifierError> =>
  Effect.gen(function* () {
    const npm = yield* Host.which("npm")
    if (Option.isNone(npm)) return yield* runnerError(`npm is needed once, to install ${NAME}. Put it on PATH`)
    yield* Effect.logInfo(`Installing ${NAME} ${VERSION} into ${directory}, once`)
    const manifest = JSON.stringify({ private: true, dependencies: { [NAME]: VERSION } })
    yield* attempt(`write in ${directory}`, () => Fs.writeFileSync(Path.join(directory, "package.json"), manifest))
    const { exitCode, stderr } = yield* Npm.installListed(npm.value, directory)
    if (exitCode !== 0) yield* runnerError(`npm could not install ${NAME} (${stderr.trim().split("\n", 3).join("; ")})`)
  })

export const load: Effect.Effect<Runtime, VerifierError> = once(
  Effect.gen(function* () {
    const folder = Path.join(yield* Host.cached(`sandbox-runtime-${VERSION}`, install), "node_modules", NAME)
    const file = Path.join(
      folder,
      "dist/sandbox",
      `${process.platform === "darwin" ? "macos" : "linux"}-sandbox-utils.js`
    )
    const call = <A>(work: () => Promise<A>) =>
      Effect.tryPromise({ try: work, catch: (error) => runnerError(`${NAME} failed (${String(error)})`, error) })
    const module = yield* call(() => import(pathToFileURL(file).href) as Promise<Module>)
    const wrap = module.wrapCommandWithSandboxMacOS ?? module.wrapCommandWithSandboxLinux
    if (wrap === undefined) return yield* runnerError(`${file} is damaged. Delete ${folder} to install it again`)
    return {
      folder,
      wrap: (request) => call(async () => wrap(request)),
      release: Effect.sync(() => module.cleanupBwrapMountPoints?.())
    }
  })
)
