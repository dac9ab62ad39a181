/** Installs tools of coder's own with npm. */
import type { PlatformError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as path from "node:path"
import * as Host from "./Host.js"
import type { VerifierError } from "./VerifierError.js"

const FLAGS = ["--global=false", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]

/** Installs what a folder's `package.json` lists, and runs none of the packages' scripts. */
export const installListed = (
  npm: string,
  directory: string,
  flags: ReadonlyArray<string> = []
): Effect.Effect<Host.Result, VerifierError> =>
  Host.run({ argv: [npm, "install", "--prefix", directory, ...FLAGS, ...flags], cwd: directory, timeout: "20 minutes" })

/** Installs exact versions into an empty folder, and runs none of their scripts. `npm` is the program's path. */
export const install = (
  npm: string,
  directory: string,
  dependencies: Readonly<Record<string, string>>,
  flags: ReadonlyArray<string> = []
): Effect.Effect<Host.Result, VerifierError | PlatformError, FileSystem> =>
  Effect.gen(function* () {
    const manifest = JSON.stringify({ private: true, dependencies })
    yield* (yield* FileSystem).writeFileString(path.join(directory, "package.json"), manifest)
    return yield* installListed(npm, directory, flags)
  })
