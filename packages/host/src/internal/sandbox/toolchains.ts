/** Finds the folders that the programs on `PATH` need, without the home folder or the credentials kept beside them. */
import { existsSync, readlinkSync, realpathSync, statSync } from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { entriesIfAny, orUndefined, within } from "../../Disk.js"
import * as Environment from "../../Environment.js"
import { installations } from "./installations.js"

/** Too large to follow every link in, so only these names are. */
const SYSTEM_BINS = new Set(["/usr/bin", "/usr/sbin", "/bin", "/sbin"])
const COMPILERS = installations.flatMap(({ programs = [] }) => programs)

const MARKERS = installations.flatMap(({ markers = {} }) => Object.entries(markers))

/** The parts of an installation that its programs need. Its other entries may be settings with tokens in them. */
const PARTS = /^(s?bin|lib(32|64|exec)?|include|share|.*-linux-gnu)$/

const real = (path: string): string | undefined => orUndefined(() => realpathSync.native(path))
const entries = (folder: string): ReadonlyArray<string> => entriesIfAny(folder).map(({ name }) => name)

const isProgram = (path: string): boolean => {
  const stat = orUndefined(() => statSync(path))
  return stat !== undefined && stat.isFile() && (stat.mode & 0o111) !== 0
}

/** Whether showing this path would show the whole home or temporary folder. */
const tooWide = (path: string): boolean =>
  [Os.homedir(), Os.tmpdir()].some((folder) =>
    within(real(path) ?? Path.resolve(path), real(folder) ?? Path.resolve(folder))
  )

const installation = (prefix: string): ReadonlyArray<string> => {
  const marked = MARKERS.filter(([marker]) => existsSync(Path.join(prefix, marker)))
  const isLibrary = (name: string): boolean => installations.some(({ libraries }) => libraries?.test(name))
  // Without either sign, the parent of a `bin` folder may be somebody's project.
  if ((marked.length === 0 && !entries(Path.join(prefix, "lib")).some(isLibrary)) || tooWide(prefix)) return []
  const extra = marked.flatMap(([, parts]) => parts)
  return entries(prefix)
    .filter((name) => PARTS.test(name) || extra.includes(name))
    .filter((name) => name !== "share" || Path.basename(prefix) !== ".local") // Keyrings and browsers live there.
    .map((name) => Path.join(prefix, name))
}

const bases = (prefix: string): ReadonlyArray<string> => installations.flatMap(({ base }) => base?.(prefix) ?? [])

/** The installation that a folder of programs belongs to, and any that it was made from. */
const around = (folder: string): ReadonlyArray<string> => {
  const whole = installations.flatMap(({ enclosing }) => enclosing?.(folder) ?? [])
  if (whole.length > 0) return whole
  if (!/^s?bin$/.test(Path.basename(folder))) return []
  const prefix = Path.dirname(folder)
  return [prefix, ...bases(prefix)].flatMap(installation)
}

/** What a link to a program leads to, by way of its first hop, which may itself pass through links. */
const linked = (path: string): ReadonlyArray<string> => {
  const hop = orUndefined(() => Path.resolve(real(Path.dirname(path)) ?? "/", readlinkSync(path)))
  const target = hop && real(path)
  if (!hop || !target || !isProgram(target)) return []
  if (Path.dirname(target) === Path.dirname(path)) return []
  return [hop, target].flatMap((file) => [file, ...around(Path.dirname(file))])
}

const surveys = new Map<string, { readonly changed: number; readonly paths: ReadonlyArray<string> }>()

const survey = (folder: string): ReadonlyArray<string> => {
  const changed = orUndefined(() => statSync(folder).mtimeMs)
  if (changed === undefined) return []
  const known = surveys.get(folder)
  if (known?.changed === changed) return known.paths
  const programs = SYSTEM_BINS.has(folder) ? COMPILERS : entries(folder)
  const links = programs.flatMap((name) => linked(Path.join(folder, name)))
  const paths = tooWide(folder)
    ? []
    : [...new Set([folder, ...around(folder), ...around(real(folder) ?? folder), ...links])]
  surveys.set(folder, { changed, paths })
  return paths
}

const folders = (list: string | undefined): ReadonlyArray<string> =>
  (list ?? "")
    .split(Path.delimiter)
    .filter((folder) => Path.isAbsolute(folder))
    .map((folder) => Path.resolve(folder))

export interface Request {
  readonly env: Readonly<Record<string, string | undefined>>
  /** Counts if it is an absolute path. */
  readonly program: string | undefined
  /** Folders shown anyway. An installation among them needs the one that it was made from. */
  readonly shown: ReadonlyArray<string>
  /** Nothing in these is followed, since confined code could have left a link there to widen its next run. */
  readonly writable: ReadonlyArray<string>
}

/** The paths that make a command's programs work. */
export const paths = ({ env, program, shown, writable }: Request): ReadonlyArray<string> => {
  const trusted = (path: string): boolean => !writable.some((folder) => within(folder, Path.resolve(path)))
  const prefixes = [
    ...installations.flatMap(({ prefixes = [] }) => prefixes).flatMap((name) => folders(env[name])),
    ...shown.filter((folder) => trusted(folder) && bases(folder).length > 0)
  ]
  const bins = [...folders(env["PATH"]), ...prefixes.map((prefix) => Path.join(prefix, "bin"))].filter(trusted)
  const userBases = installations.flatMap((each) => Object.keys(each.userBases ?? {}))
  const whole = [
    ...Object.values(Environment.managers()).flatMap(folders),
    ...folders(env["LD_LIBRARY_PATH"]),
    ...userBases.flatMap((name) => folders(env[name])).map((base) => Path.join(base, "lib"))
  ].filter((path) => trusted(path) && !tooWide(path))
  const named =
    program !== undefined && Path.isAbsolute(program) && trusted(program) && isProgram(program)
      ? [program, ...around(Path.dirname(program)), ...linked(program)]
      : []
  const all = [...new Set([...whole, ...bins.flatMap(survey), ...named])]
  // Each costs a mount, so one that another already shows is left out.
  return all.filter((path) => !all.some((other) => path.startsWith(`${other}/`)) || real(path) !== path)
}
