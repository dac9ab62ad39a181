/** Turns a command for a copy into one for the sandbox. */
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { asset } from "../../assets.js"
import type * as Sandbox from "../../Sandbox.js"
import type { VerifierError } from "../../Verifier.js"
import type { RunOptions } from "../../Workspace.js"
import { attempt, ensureDirectory, lstat, orUndefined, parents, remove, within } from "../disk.js"
import { mountPoint } from "./loans.js"
import type { Slot } from "./slots.js"
import type { Source } from "./source.js"

export interface Options extends RunOptions {
  /**
   * Says that the user, not a model, chose the command. If the first copy of a folder is unchanged and runs only such
   * commands, its build caches warm the later copies.
   */
  readonly isCheck?: boolean | undefined
}

const redirection = asset("python/coder_redirect")

/** Where a path of the user's project is found by commands in the copy. */
const translate = (slot: Slot, path: string): string =>
  Path.isAbsolute(path) && within(slot.root, path) ? slot.seenAt + path.slice(slot.root.length) : path

const isActivated = (): boolean =>
  Boolean(process.env["VIRTUAL_ENV"] || (process.env["CONDA_PREFIX"] && process.env["CONDA_DEFAULT_ENV"] !== "base"))

/**
 * The project's Python environment comes before the user's `PATH` unless they activated one: the machine's pytest would
 * test the machine's packages. Its other programs come last, to serve where a shell would have found nothing.
 */
const searchPath = ({ loans, project }: Source, slot: Slot, given: string): string => {
  const depth = (path: string) => path.split("/").length + (/(^|\/)\.?venv$/.test(path) ? 0.5 : 0)
  const own = loans
    .filter(({ kind, path }) => kind !== "plain" && within(Path.join(slot.root, path, ".."), project.directory))
    .sort((a, b) => depth(b.path) - depth(a.path))
    .map(({ kind, path }) => ({ kind, bin: Path.join(slot.root, path, kind === "node" ? ".bin" : "bin") }))
  const entries = given.split(Path.delimiter)
  const python = isActivated() ? undefined : own.find(({ kind }) => kind === "python")
  // What the caller put before the user's entries, such as a check's stand-ins, stays first.
  const usersStart = Math.max(0, entries.indexOf(process.env["PATH"]?.split(Path.delimiter)[0] ?? ""))
  if (python !== undefined) entries.splice(usersStart, 0, python.bin)
  return [...entries, ...own.map(({ bin }) => bin)].map((entry) => translate(slot, entry)).join(Path.delimiter)
}

const environment = (source: Source, slot: Slot, sandbox: Sandbox.Options, given: RunOptions["env"]) => {
  const { toolchains, loans } = source
  const passed = (name: string) => given?.[name] ?? (sandbox.env?.includes(name) ? process.env[name] : undefined)
  const pythonPath = [...(slot.mounted ? [] : [redirection]), ...(passed("PYTHONPATH")?.split(Path.delimiter) ?? [])]
  const activated = process.env["VIRTUAL_ENV"]
  const kept = loans.map((loan) => loan.source)
  return {
    ...(sandbox.network ? {} : toolchains.offlineEnv),
    ...toolchains.env,
    ...(toolchains.cargoTarget && { CARGO_TARGET_DIR: Path.join(slot.seenAt, toolchains.cargoTarget) }),
    ...(activated && { VIRTUAL_ENV: translate(slot, activated) }),
    ...(slot.mounted ? {} : { CODER_REDIRECT: JSON.stringify({ original: slot.root, copy: slot.top, kept }) }),
    GOCACHE: Path.join(slot.cache, "go-build"),
    // Bytecode is trusted by size and whole seconds, so it can outlive a quick edit.
    PYTHONDONTWRITEBYTECODE: "1",
    ...given,
    PATH: searchPath(source, slot, given?.["PATH"] ?? process.env["PATH"] ?? ""),
    ...(pythonPath.length > 0 && { PYTHONPATH: pythonPath.map((entry) => translate(slot, entry)).join(Path.delimiter) })
  }
}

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
  source: Source,
  slot: Slot,
  sandbox: Sandbox.Service,
  argv: ReadonlyArray<string>,
  options: RunOptions
): Effect.Effect<Sandbox.Outcome, VerifierError> =>
  Effect.gen(function* () {
    yield* attempt("prepare a copy", () => mendMountPoints(slot))
    const asInOriginal = (text: string) =>
      slot.mounted ? text.replaceAll(`/${mountPoint}/`, "/") : text.replaceAll(slot.top, () => slot.root)
    const { onLine } = options
    const lent = slot.mounts.filter((mount) => orUndefined(() => Fs.statSync(mount.source)))
    const outcome = yield* sandbox.run({
      argv: argv.map((word) => translate(slot, word)),
      cwd: Path.join(slot.seenAt, source.project.prefix),
      writable: [slot.cache, ...(slot.mounted ? [] : [slot.top]), ...(options.writable ?? [])],
      readable: [redirection, ...slot.readable, ...source.toolchains.readable, ...(options.readable ?? [])],
      mounts: slot.mounted
        ? [
            { source: slot.top, target: slot.root, writable: true },
            ...lent.map((mount) => ({ source: mount.source, target: Path.join(slot.root, mount.at) }))
          ]
        : [],
      env: environment(source, slot, sandbox.options, options.env),
      timeout: options.timeout,
      onLine: onLine && ((line, stream) => onLine(asInOriginal(line), stream))
    })
    const output = asInOriginal(outcome.output)
    const shrinkage = Buffer.byteLength(outcome.output) - Buffer.byteLength(output)
    return { ...outcome, output, outputBytes: outcome.outputBytes - shrinkage }
  })
