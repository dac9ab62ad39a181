/** Turns a command for a copy into one for the sandbox. */
import { attempt, ensureDirectory, lstat, orUndefined, parents, remove, within } from "@coder/host/Disk"
import { lentFromHome } from "@coder/host/Environment"
import type * as Sandbox from "@coder/host/Sandbox"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import type { VerifierError } from "../../Verifier.js"
import type { Slot } from "./checkOut.js"
import { translate } from "./dependencies.js"
import type { Ran, RunOptions } from "./handles.js"
import { watch } from "./opened.js"
import type { Origin } from "./origin.js"
import { withWritablePackages } from "./unshare.js"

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

/** The withheld files and folders, or what lies in them, that the user names as readable. A folder above one lends nothing. */
const lent = ({ location, withheld }: Origin, { readable = [] }: Sandbox.Options): Slot["mounts"] =>
  readable.flatMap((given) => {
    const named = Path.resolve(given)
    const folder = orUndefined(() => Fs.realpathSync(Path.dirname(named))) ?? Path.dirname(named)
    const path = Path.relative(location.root, Path.join(folder, Path.basename(named)))
    const isWithheld = [...parents(path), path].some((step) => withheld.includes(step))
    const source = isWithheld ? orUndefined(() => Fs.realpathSync(named)) : undefined
    return source === undefined ? [] : [{ path, at: path, source }]
  })

/** An earlier command may have put a link where a mount goes, to send it elsewhere. */
const mendMountPoints = (slot: Slot, mounts: Slot["mounts"]): void => {
  for (const { source, at } of mounts) {
    const isFile = lstat(source)?.isFile()
    const folder = isFile ? parents(at).at(-1) : at
    if (folder !== undefined) ensureDirectory(slot.top, folder)
    if (!isFile || lstat(Path.join(slot.top, at))?.isFile()) continue
    remove(Path.join(slot.top, at))
    Fs.writeFileSync(Path.join(slot.top, at), "", { flag: "wx" })
  }
}

const link = (slot: Slot, { source, at }: Slot["mounts"][number]): void => {
  if (at.includes("/")) ensureDirectory(slot.top, Path.dirname(at))
  remove(Path.join(slot.top, at))
  Fs.symlinkSync(source, Path.join(slot.top, at))
}

/** A language may move the home folder into the copy's cache. What is lent from the user's must then be found there. */
const lendToHome = (slot: Slot, home: string | undefined, sandbox: Sandbox.Options): void => {
  if (home === undefined || !within(slot.cache, home)) return
  for (const path of lentFromHome(sandbox)) {
    const at = Path.relative(slot.cache, Path.join(home, path))
    if (lstat(Path.join(slot.cache, at))) continue
    ensureDirectory(slot.cache, Path.dirname(at))
    Fs.symlinkSync(Path.join(Os.homedir(), path), Path.join(slot.cache, at))
  }
}

/** Makes the copy ready for a command, and says it in the sandbox's terms. */
const commandIn = (
  origin: Origin,
  slot: Slot,
  sandbox: Sandbox.Options,
  argv: ReadonlyArray<string>,
  options: Options
): Effect.Effect<Sandbox.Command, VerifierError> =>
  attempt("prepare a copy", () => {
    const files = lent(origin, sandbox)
    const mounts = [...slot.mounts, ...(slot.mounted ? files : [])]
    mendMountPoints(slot, mounts)
    if (!slot.mounted) for (const file of files) link(slot, file)
    const env = environment(origin, slot, sandbox, options.env)
    lendToHome(slot, env["HOME"], sandbox)
    const { onLine } = options
    const present = mounts.filter((mount) => orUndefined(() => Fs.statSync(mount.source)))
    return {
      argv: argv.map((word) => translate(slot, word)),
      cwd: Path.join(slot.seenAt, origin.location.prefix),
      writable: [slot.cache, ...(slot.mounted ? [] : [slot.top]), ...(options.writable ?? [])],
      readable: [...slot.readable, ...(options.readable ?? [])],
      mounts: slot.mounted
        ? [
            { source: slot.top, target: slot.root, writable: true },
            ...present.map((mount) => ({
              source: mount.source,
              target: Path.join(slot.root, mount.at),
              scratch: mount.scratch
            }))
          ]
        : [],
      env,
      timeout: options.timeout,
      merged: options.merged,
      services: options.services,
      traceFiles: options.traceFiles,
      onLine: onLine && ((line, stream) => onLine(asInOriginal(slot, line), stream))
    }
  })

const forUser = (slot: Slot, outcome: Sandbox.Outcome): Sandbox.Outcome => {
  const output = asInOriginal(slot, outcome.output)
  const shrinkage = Buffer.byteLength(outcome.output) - Buffer.byteLength(output)
  return { ...outcome, output, outputBytes: outcome.outputBytes - shrinkage }
}

export const run = (
  origin: Origin,
  slot: Slot,
  sandbox: Sandbox.Service,
  argv: ReadonlyArray<string>,
  options: Options
): Effect.Effect<Ran, VerifierError> =>
  Effect.gen(function* () {
    const command = yield* commandIn(origin, slot, sandbox.options, argv, options)
    const opened = yield* attempt(
      "watch a copy",
      () => options.watch && watch(slot, origin.location.prefix, options.watch)
    )
    const reports = (options.isCheck && options.writable) || []
    const outcome = forUser(slot, yield* withWritablePackages(origin, slot, sandbox, reports, sandbox.run(command)))
    return { ...outcome, ...(opened && { opened: opened() }) }
  })

export const serve = (
  origin: Origin,
  slot: Slot,
  sandbox: Sandbox.Service,
  argv: ReadonlyArray<string>,
  options: Options & { readonly port: number }
): Effect.Effect<Sandbox.Served | Sandbox.Outcome, VerifierError, Scope.Scope> =>
  commandIn(origin, slot, sandbox.options, argv, options).pipe(
    Effect.flatMap((command) => sandbox.serve(command, options.port)),
    Effect.map((started) => ("socket" in started ? started : forUser(slot, started)))
  )
