/** Finds and reads `coder.yaml`. */
import type { JobError } from "@coder/jobs/JobError"
import * as Errors from "@coder/jobs/unstable/Errors"
import { LIMITS, readText } from "@coder/jobs/unstable/Files"
import { variable } from "@coder/jobs/unstable/Values"
import { decode, near } from "@coder/verifier/unstable/Decode"
import { plainLines } from "@coder/verifier/unstable/Text"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Os from "node:os"
import * as Path from "node:path"
import { checkFolder } from "../files.js"
import { withoutBlanks } from "./blanks.js"
import { CODER_KEYS, Config } from "./schema.js"

export interface ConfigFile {
  readonly path: string
  readonly text: string
  readonly config: Config
  /** Found by walking up, so it may have come with a cloned repository. */
  readonly foreign: boolean
}

const NAME = "coder.yaml"
const NO_BREAK = " It holds no-break spaces, as text copied from a web page does. Make them ordinary spaces."
const SECTIONS = ["delegates", "coder", "verify", "sandbox"]

export const userFolder: Effect.Effect<string> = Effect.gen(function* () {
  const roaming = process.platform === "win32" ? yield* variable("APPDATA") : undefined
  return Path.join((yield* variable("XDG_CONFIG_HOME")) ?? roaming ?? Path.join(Os.homedir(), ".config"), "coder")
})

/** A path from a config: `~` is the home folder, and the rest is relative to the file. */
export const resolvePath = (file: ConfigFile, path: string): string =>
  Path.resolve(
    Path.dirname(file.path),
    path.replace(/^~(?=$|[\\/])/, () => Os.homedir())
  )

const ancestors = (folder: string): ReadonlyArray<string> =>
  Path.dirname(folder) === folder ? [folder] : [folder, ...ancestors(Path.dirname(folder))]

const parse = (path: string, text: string): Effect.Effect<Config, JobError> =>
  Effect.gen(function* () {
    const refuse = (problem: string) => Errors.config(`${path}: ${problem}`)
    const yaml = yield* Effect.promise(() => import("yaml"))
    const document = yield* Effect.try({
      try: (): unknown => yaml.default.parse(plainLines(text), { merge: true, logLevel: "error" }) ?? {},
      // Only the first line: the rest quotes the file, keys included.
      catch: (error) =>
        refuse(
          `not valid YAML. ${String(error)
            .replace(/^\w+: /, "")
            .replace(/:?\n[^]*/, "")}.${text.includes("\u00a0") ? NO_BREAK : ""}`
        )
    })
    if (!Predicate.isRecord(document)) return yield* refuse(`expected sections such as ${SECTIONS.join(", ")}.`)
    for (const key of Object.keys(document).filter((name) => !SECTIONS.includes(name))) {
      if (CODER_KEYS.includes(key)) {
        yield* Effect.logWarning(`${path}: ${key} is ignored at the top level. Indent it under coder:`)
        continue
      }
      const meant = near(
        key,
        SECTIONS.filter((name) => !(name in document))
      )
      if (meant?.[0] === key[0])
        yield* Effect.logWarning(`${path}: the section ${key} is ignored. Did you mean ${meant}?`)
    }
    const ours = Record.map(
      Record.filter(document, (_, key) => SECTIONS.includes(key)),
      withoutBlanks
    )
    return yield* Either.mapLeft(decode(Config, withoutBlanks(ours)), refuse)
  })

const read = (path: string, foreign: boolean): Effect.Effect<ConfigFile, JobError> =>
  Effect.gen(function* () {
    const text = yield* Effect.mapError(readText("config", path, LIMITS.config), ({ message }) =>
      Errors.config(message)
    )
    return { path: Path.resolve(path), text, foreign, config: yield* parse(path, text) }
  })

/** The named file; else the nearest above `dir` or the working folder; else the user's own. */
export const find = (where: {
  readonly config?: string | undefined
  readonly dir?: string | undefined
}): Effect.Effect<ConfigFile | undefined, JobError, FileSystem> =>
  Effect.gen(function* () {
    if (where.dir !== undefined) yield* checkFolder(where.dir)
    if (where.config !== undefined) return yield* read(where.config, false)
    const fs = yield* FileSystem
    const own = Path.join(yield* userFolder, NAME)
    const nearby = [where.dir ?? ".", "."].flatMap((start) => ancestors(Path.resolve(start)))
    const found = yield* Effect.findFirst([...nearby.map((folder) => Path.join(folder, NAME)), own], (path) =>
      Effect.orElseSucceed(fs.exists(path), () => false)
    )
    return Option.isNone(found) ? undefined : yield* read(found.value, found.value !== own)
  })
