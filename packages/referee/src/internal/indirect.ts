/** Files that judge a patch although their names do not say so. */
import * as Every from "@coder/syntax/EveryLanguage"
import { isRunnerConfig, isTestFile } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import { commandsIn, scriptsOf, unwrap } from "@coder/syntax/Scripts"
import type { Result } from "@coder/verifier/Check"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { testsOf } from "../Runs.js"

type Argv = ReadonlyArray<string>

const MAX_DEPTH = 4

const LAUNCHERS = Every.commands.flatMap(({ launcher }) => launcher ?? [])

/** The scripts that the commands run, also through a launcher's file or a shell script. */
const reachedScripts = (snapshot: Snapshot, start: ReadonlyArray<Argv>): Effect.Effect<Set<string>, VerifierError> =>
  Effect.gen(function* () {
    const found = new Set<string>()
    let commands = start
    for (let depth = 0; depth < MAX_DEPTH && commands.length > 0; depth++) {
      const scripts = [...scriptsOf(commands)]
        .map((path) => (posix.isAbsolute(path) ? posix.relative(snapshot.directory, path) : path))
        .filter((path) => !found.has(path))
      for (const path of scripts) found.add(path)
      const texts = yield* readText(snapshot, [...LAUNCHERS.flatMap(({ files }) => files), ...scripts])
      const inShell = scripts.filter((path) => /\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(texts.get(path) ?? ""))
      const delegated = commands.map(unwrap).flatMap(([program = "", ...args]) => {
        const launcher = LAUNCHERS.find(({ programs }) => programs.test(program))
        const [text = ""] = launcher?.files.flatMap((file) => texts.get(file) ?? []) ?? []
        if (launcher !== undefined) return launcher.lines(text, args).flatMap(commandsIn)
        return /^(ba|z|da)?sh$/.test(program) && /^-\w*c$/.test(args[0] ?? "") ? commandsIn(args[1] ?? "") : []
      })
      commands = [...delegated, ...inShell.flatMap((path) => commandsIn(texts.get(path) ?? ""))]
    }
    return found
  })

/** Doctests, inline tests and lint plugins report source files, which must stay open to change. */
export const isCollected = (id: string, file: string): boolean =>
  Languages.ofPath(file)?.rules.tests.isCollected?.(id) === true

/** Each such file, with what makes it protected. */
export const protectedFiles = (
  snapshot: Snapshot,
  results: ReadonlyArray<Result>
): Effect.Effect<ReadonlyMap<string, string>, VerifierError> =>
  Effect.gen(function* () {
    const found = new Map<string, string>()
    const commands = results.map((result) => result.argv)
    for (const path of yield* reachedScripts(snapshot, commands)) found.set(path, "run by a verification command")
    const configs = (yield* snapshot.files).map((entry) => entry.path).filter(isRunnerConfig)
    for (const setup of Every.commands.flatMap((rules) => rules.setup ?? [])) {
      for (const [config, text] of yield* readText(
        snapshot,
        configs.filter((path) => setup.configs.test(path))
      )) {
        for (const path of setup.files(text))
          found.set(posix.join(posix.dirname(config), path), `a set-up file that ${config} names`)
      }
    }
    for (const { id, file, status } of testsOf(results)) {
      if (file !== undefined && status !== "load-error" && isCollected(id, file)) found.set(file, "an existing test")
    }
    return found
  })

/** The texts of the tests, of the scripts that the commands run, and of the files that launch those. */
export const checkingTexts = (
  snapshot: Snapshot,
  results: ReadonlyArray<Result>
): Effect.Effect<ReadonlyArray<string>, VerifierError> =>
  Effect.gen(function* () {
    const scripts = yield* reachedScripts(
      snapshot,
      results.map(({ argv }) => argv)
    )
    const tests = (yield* snapshot.files).map(({ path }) => path).filter(isTestFile)
    return [...(yield* readText(snapshot, [...tests, ...scripts, ...LAUNCHERS.flatMap(({ files }) => files)])).values()]
  })
