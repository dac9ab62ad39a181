/** Turns a command for a copy into one for the sandbox. */
import { attempt, ensureDirectory, lstat, orUndefined, parents, remove } from "@coder/host/Disk"
import type * as Sandbox from "@coder/host/Sandbox"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { VerifierError } from "../../Verifier.js"
import type { Slot } from "./checkOut.js"
import { translate } from "./dependencies.js"
import type { Ran, RunOptions } from "./handles.js"
import { watch } from "./opened.js"
import type { Origin } from "./origin.js"

export interface Options extends RunOptions {
  /**
   * Says that the user, not a model, chose the command. If the first copy of a folder is unchanged and runs only such
   * commands, its build caches warm the later copies.
   */
  readonly isCheck?: boolean | undefined
  readonly merged?: Sandbox.Command["merged"]
}

export const searchPath = ({ tools }: Origin, given: string): ReadonlyArray<string> => {
  const entries = given.split(Path.delimiter)
  // What the caller put before the user's entries, such as a check's stand-ins, stays first.
  const usersStart = Math.max(0, entries.indexOf(process.env["PATH"]?.split(Path.delimiter)[0] ?? ""))
  entries.splice(usersStart, 0, ...tools.flatMap(({ programs }) => programs?.before ?? []))
  return [...entries, ...tools.flatMap(({ programs }) => programs?.after ?? [])]
}

const environment = (origin: Origin, slot: Slot, sandbox: Sandbox.Options, given: RunOptions["env"]) => {
  const passed = (name: string) => given?.[name] ?? (sandbox.env?.includes(name) ? process.env[name] : undefined)
  const inCopy = (paths: ReadonlyArray<string>) => paths.map((path) => translate(slot, path)).join(Path.delimiter)
  const env: Record<string, string> = {}
  const lists: Record<string, string> = {
    PATH: inCopy(searchPath(origin, given?.["PATH"] ?? process.env["PATH"] ?? ""))
  }
  for (const tools of origin.tools) {
    if (!sandbox.network) Object.assign(env, tools.language.offlineEnv)
    Object.assign(env, tools.env?.(slot))
    for (const [name, first] of Object.entries(tools.pathLists?.(slot) ?? {})) {
      const paths = [...first, ...(passed(name)?.split(Path.delimiter) ?? [])]
      if (paths.length > 0) lists[name] = inCopy(paths)
    }
  }
  return { ...env, ...given, ...lists }
}

/** Text that names paths as if the command had run in the user's folder. */
const asInOriginal = (slot: Slot, text: string): string =>
  slot.mounted
    ? slot.mounts.reduce(
        (so, { path, at }) => (at === path ? so : so.replaceAll(`${at.slice(path.length)}/`, "/")),
        text
      )
    : text.replaceAll(slot.top, () => slot.root)

/** An earlier command may have put a link where a mount goes, to send it elsewhere. */
const mendMountPoints = (slot: Slot): void => {
  for (const { source, at } of slot.mounts) {
    const isFile = lstat(source)?.isFile()
    const folder = isFile ? parents(at).at(-1) : at
    if (folder !== undefined) ensureDirectory(slot.top, folder)
    if (!isFile || lstat(Path.join(slot.top, at))?.isFile()) continue
    remove(Path.join(slot.top, at))
    Fs.writeFileSync(Path.join(slot.top, at), "", { flag: "wx" })
  }
}

export const run = (
  origin: Origin,
  slot: Slot,
  sandbox: Sandbox.Service,
  argv: ReadonlyArray<string>,
  options: Options
): Effect.Effect<Ran, VerifierError> =>
  Effect.gen(function* () {
    yield* attempt("prepare a copy", () => mendMountPoints(slot))
    const { onLine } = options
    const present = slot.mounts.filter((mount) => orUndefined(() => Fs.statSync(mount.source)))
    const opened = yield* attempt(
      "watch a copy",
      () => options.watch && watch(slot, origin.location.prefix, options.watch)
    )
    const outcome = yield* sandbox.run({
      argv: argv.map((word) => translate(slot, word)),
      cwd: Path.join(slot.seenAt, origin.location.prefix),
      writable: [slot.cache, ...(slot.mounted ? [] : [slot.top]), ...(options.writable ?? [])],
      readable: [...slot.readable, ...(options.readable ?? [])],
      mounts: slot.mounted
        ? [
            { source: slot.top, target: slot.root, writable: true },
            ...present.map((mount) => ({ source: mount.source, target: Path.join(slot.root, mount.at) }))
          ]
        : [],
      env: environment(origin, slot, sandbox.options, options.env),
      timeout: options.timeout,
      merged: options.merged,
      onLine: onLine && ((line, stream) => onLine(asInOriginal(slot, line), stream))
    })
    const output = asInOriginal(slot, outcome.output)
    const shrinkage = Buffer.byteLength(outcome.output) - Buffer.byteLength(output)
    return { ...outcome, output, outputBytes: outcome.outputBytes - shrinkage, ...(opened && { opened: opened() }) }
  })
