/** Finds and reads `coder.yaml`. */
import { decode } from "@coder/host/Decode"
import { ancestors } from "@coder/host/Disk"
import { plainLines } from "@coder/host/Text"
import * as Errors from "@coder/jobs/Errors"
import { LIMITS, readText, textOf } from "@coder/jobs/Files"
import type { JobError } from "@coder/jobs/JobError"
import { variable } from "@coder/jobs/Values"
import * as Commits from "@coder/verifier/Commits"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Os from "node:os"
import * as Path from "node:path"
import { checkFolder } from "../files.js"
import { withoutBlanks } from "./blanks.js"
import { Config } from "./schema.js"
import { SECTIONS, strayKeys } from "./strayKeys.js"

export interface ConfigFile {
  readonly path: string
  readonly text: string
  readonly config: Config
  /** Found by walking up, so it may have come with a cloned repository. */
  readonly foreign: boolean
  /** The next file that has `delegates` or `coder`, if this has neither. Saying how to run checks must not take away a cap. */
  readonly fallback?: ConfigFile | undefined
}

const NAME = "coder.yaml"
const NO_BREAK = " It holds no-break spaces, as text copied from a web page does. Make them ordinary spaces."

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
    const stray = strayKeys(document)
    if (stray.length > 0) return yield* refuse(stray.join(" "))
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

/** A file of the repository as the commit has it. Trust was given to the text on disk, whose line ends may differ. */
const readAt = (commit: Commits.Commit, path: string, foreign: boolean) =>
  Effect.gen(function* () {
    const bytes = yield* Commits.read(commit, path)
    if (bytes === undefined) return undefined
    const stored = yield* Effect.mapError(textOf("config", path, bytes, LIMITS.config), ({ message }) =>
      Errors.config(message)
    )
    const onDisk = yield* Effect.orElseSucceed(readText("config", path, LIMITS.config), () => "")
    const text = plainLines(onDisk) === plainLines(stored) ? onDisk : stored
    return { path, text, foreign, config: yield* parse(`${path} at the base`, text) } satisfies ConfigFile
  })

const saysHowToGenerate = ({ config }: ConfigFile): boolean =>
  config.coder !== undefined || config.delegates !== undefined

/** The file that holds `delegates` and `coder`. */
export const forGenerating = (file: ConfigFile | undefined): ConfigFile | undefined => file?.fallback ?? file

/**
 * The named file; else the nearest above `dir` or the working folder; else the user's own. With a `commit`, a file in
 * its repository counts as the commit has it, so that a change cannot pick its own judge.
 */
export const find = (
  where: { readonly config?: string | undefined; readonly dir?: string | undefined },
  commit?: Commits.Commit
): Effect.Effect<ConfigFile | undefined, JobError, FileSystem> =>
  Effect.gen(function* () {
    if (where.dir !== undefined) yield* checkFolder(where.dir)
    const fs = yield* FileSystem
    /** The path with the links to its folder resolved, if that lies in the commit's repository. */
    const inRepository = (path: string): Effect.Effect<string | undefined> =>
      fs.realPath(Path.dirname(path)).pipe(
        Effect.map((folder) => Path.join(folder, Path.basename(path))),
        Effect.map((real) =>
          commit !== undefined && real.startsWith(Path.join(commit.root, Path.sep)) ? real : undefined
        ),
        Effect.orElseSucceed(() => undefined)
      )
    const stored = (path: string | undefined, foreign: boolean) =>
      commit === undefined || path === undefined
        ? Effect.succeed(undefined)
        : Effect.mapError(readAt(commit, path, foreign), ({ message }) => Errors.config(message))
    if (where.config !== undefined) {
      return (yield* stored(yield* inRepository(where.config), false)) ?? (yield* read(where.config, false))
    }
    const own = Path.join(yield* userFolder, NAME)
    const nearby = [where.dir ?? ".", "."].flatMap((start) => ancestors(Path.resolve(start)))
    const at = (path: string) =>
      Effect.gen(function* () {
        const real = yield* inRepository(path)
        const file = yield* stored(real, path !== own)
        if (file !== undefined || !(yield* Effect.orElseSucceed(fs.exists(path), () => false))) return file
        if (real === undefined) return yield* read(path, path !== own)
        yield* Effect.logWarning(
          `${path} is not in the base, so it does not count. Commit it, or name it with --config.`
        )
        return undefined
      })
    let nearest: ConfigFile | undefined
    for (const path of new Set([...nearby.map((folder) => Path.join(folder, NAME)), own])) {
      const file = yield* at(path)
      if (file !== undefined && saysHowToGenerate(file)) return nearest ? { ...nearest, fallback: file } : file
      nearest ??= file
    }
    return nearest
  })
