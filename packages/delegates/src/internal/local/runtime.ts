/** Installs node-llama-cpp into the cache, with this platform's build alone. */
import * as Host from "@coder/host/Host"
import * as Npm from "@coder/host/Npm"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { release } from "node:os"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { asRejected, rejected } from "../errors.js"
import type { Module } from "./llama.js"
import { cacheFault } from "./setup.js"

const VERSION = "3.21.1"

const BUILDS: Readonly<Record<string, string>> = {
  "darwin-arm64": "mac-arm64-metal",
  "darwin-x64": "mac-x64",
  "linux-arm": "linux-armv7l",
  "linux-arm64": "linux-arm64",
  "linux-riscv64": "linux-riscv64",
  "linux-x64": "linux-x64",
  "win32-arm64": "win-arm64",
  "win32-x64": "win-x64"
}

const platform = `${process.platform}-${process.arch}`
const folder = `node-llama-cpp-${VERSION}-${platform}`
const ENTRY = join("node_modules", "node-llama-cpp", "dist", "index.js")
const OTHERWISE = "or use an OpenAI-compatible endpoint"

export const gpu = platform === "darwin-arm64" ? "metal" : false

export const isInstalled: Effect.Effect<boolean, never, FileSystem.FileSystem> = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  return yield* Effect.orElseSucceed(fs.exists(join(yield* Host.cacheDirectory, folder, ENTRY)), () => false)
})

/** What an install needs. */
export const prerequisites: Effect.Effect<{ readonly npm: string; readonly build: string }, ProposerError> = Effect.gen(
  function* () {
    const build = BUILDS[platform]
    if (build === undefined) {
      return yield* rejected(`the embedded model has no build for ${platform}. Use another machine, ${OTHERWISE}`)
    }
    // Darwin 23 is macOS 14.
    if (process.platform === "darwin" && Number.parseInt(release()) < 23) {
      return yield* rejected(`the embedded model needs macOS 14 or later. Update it, ${OTHERWISE}`)
    }
    const npm = yield* Host.which("npm")
    if (Option.isSome(npm)) return { npm: npm.value, build }
    return yield* rejected(`npm is needed once, to install the embedded model's runtime. Put it on PATH, ${OTHERWISE}`)
  }
)

const install = (directory: string) =>
  Effect.gen(function* () {
    const { npm, build } = yield* prerequisites
    yield* Effect.logInfo(`Installing node-llama-cpp ${VERSION} into ${directory}, once`)
    const dependencies = { "node-llama-cpp": VERSION, [`@node-llama-cpp/${build}`]: VERSION }
    // The GPU builds are optional dependencies.
    const { exitCode, stderr } = yield* Npm.install(npm, directory, dependencies, ["--omit=optional"])
    if (exitCode === 0) return
    const cause = stderr.trim().split("\n").slice(0, 4).join("; ")
    return yield* rejected(
      `npm could not install node-llama-cpp (${cause}). Check npm's network settings, ${OTHERWISE}`
    )
  })

export const load: Effect.Effect<Module, ProposerError, FileSystem.FileSystem> = Host.cached(folder, install).pipe(
  Effect.mapError((error) => {
    if (error._tag === "ProposerError") return error
    return error._tag === "VerifierError" ? asRejected(error) : cacheFault(error)
  }),
  Effect.flatMap((directory) =>
    Effect.tryPromise({
      try: () => import(pathToFileURL(join(directory, ENTRY)).href) as Promise<Module>,
      catch: (error) =>
        rejected(`cannot load node-llama-cpp (${String(error)}). Delete ${directory} to reinstall it`, error)
    })
  )
)
