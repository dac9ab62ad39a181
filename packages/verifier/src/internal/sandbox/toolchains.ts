/** Finds the folders that the programs on `PATH` need, without the home folder or the credentials kept beside them. */
import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { orUndefined, within } from "../disk.js"
import * as Environment from "./environment.js"

/** Too large to follow every link in, so only these names are. */
const SYSTEM_BINS = new Set(["/usr/bin", "/usr/sbin", "/bin", "/sbin"])
const COMPILERS = ["python3", "python", "node", "npm", "go", "cargo", "rustc", "java", "mvn"]

/** Any of these shows that the parent of a `bin` folder is an installation, not somebody's project. */
const MARKERS = ["pyvenv.cfg", "conda-meta", "Cellar", "pkg/tool", "bin/m2.conf"]
const LIBRARY_MARKER = /^(python\d.*|pypy\d.*|node_modules|rustlib|jvm\.cfg|ruby|gcc|clang|gradle-.*\.jar)$/

/** The parts of an installation that its programs need. Its other entries may be settings with tokens in them. */
const PARTS = /^(s?bin|lib(32|64|exec)?|include|share|pyvenv\.cfg|conda-meta|compiler_compat|.*-linux-gnu)$/
const EXTRA_PARTS: Readonly<Record<string, ReadonlyArray<string>>> = {
  "pkg/tool": ["pkg", "src", "api", "misc", "go.env", "VERSION"],
  "lib/jvm.cfg": ["conf", "jmods", "release"],
  "bin/m2.conf": ["boot", "conf"],
  "conda-meta": ["ssl"],
  Cellar: ["Cellar", "opt"]
}

const real = (path: string): string | undefined => orUndefined(() => realpathSync.native(path))
const entries = (folder: string): ReadonlyArray<string> => orUndefined(() => readdirSync(folder)) ?? []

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
  const has = (path: string): boolean => existsSync(Path.join(prefix, path))
  const recognised = MARKERS.some(has) || entries(Path.join(prefix, "lib")).some((name) => LIBRARY_MARKER.test(name))
  if (!recognised || tooWide(prefix)) return []
  const extra = Object.entries(EXTRA_PARTS).flatMap(([marker, parts]) => (has(marker) ? parts : []))
  return entries(prefix)
    .filter((name) => PARTS.test(name) || extra.includes(name))
    .filter((name) => name !== "share" || Path.basename(prefix) !== ".local") // Keyrings and browsers live there.
    .map((name) => Path.join(prefix, name))
}

/** The installation that a folder of programs belongs to, and for a virtual environment, the one it was made from. */
const around = (folder: string): ReadonlyArray<string> => {
  const modules = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0]
  if (modules !== undefined) return [modules]
  if (!/^s?bin$/.test(Path.basename(folder))) return []
  const prefix = Path.dirname(folder)
  const config = orUndefined(() => readFileSync(Path.join(prefix, "pyvenv.cfg"), "utf8"))
  const base = config && /^home\s*=\s*(\/.*?)\s*$/m.exec(config)?.[1]
  return [...installation(prefix), ...(base ? installation(Path.dirname(base)) : [])]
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
  /** Folders shown anyway. A virtual environment among them needs the interpreter that it was made from. */
  readonly shown: ReadonlyArray<string>
  /** Nothing in these is followed, since confined code could have left a link there to widen its next run. */
  readonly writable: ReadonlyArray<string>
}

/** The paths that make a command's programs work. */
export const paths = ({ env, program, shown, writable }: Request): ReadonlyArray<string> => {
  const trusted = (path: string): boolean => !writable.some((folder) => within(folder, Path.resolve(path)))
  const prefixes = [
    ...["VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT", "JAVA_HOME"].flatMap((name) => folders(env[name])),
    ...shown.filter((folder) => existsSync(Path.join(folder, "pyvenv.cfg")))
  ]
  const bins = [...folders(env["PATH"]), ...prefixes.map((prefix) => Path.join(prefix, "bin"))].filter(trusted)
  const whole = [
    ...Object.values(Environment.managers()).flatMap(folders),
    ...folders(env["LD_LIBRARY_PATH"]),
    ...folders(env["PYTHONUSERBASE"]).map((base) => Path.join(base, "lib"))
  ].filter((path) => trusted(path) && !tooWide(path))
  const named =
    program !== undefined && Path.isAbsolute(program) && trusted(program) && isProgram(program)
      ? [program, ...around(Path.dirname(program)), ...linked(program)]
      : []
  const all = [...new Set([...whole, ...bins.flatMap(survey), ...named])]
  // Each costs a mount, so one that another already shows is left out.
  return all.filter((path) => !all.some((other) => path.startsWith(`${other}/`)) || real(path) !== path)
}
