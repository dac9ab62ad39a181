/** Finds the copies of the project that `pip install .` and its like left in an environment, which would hide a change. */
import { fromJson } from "@coder/host/Decode"
import { child, entriesIfAny, lstat, orUndefined, textIfAny, within } from "@coder/host/Disk"
import type { VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { ask, fields } from "../../../Git.js"
import { translate } from "../../../internal/workspace/dependencies.js"
import type { Repository, Site, Tools } from "../../project.js"

/** Where, in a copy, the project is installed anew if its environment lies outside and so is read-only. */
export const REINSTALLED = ".coder-installed"

/** What pip records of a package that it installed from a folder or an archive. */
const decodeOrigin = fromJson(
  Schema.Struct({
    url: Schema.String,
    dir_info: Schema.optional(Schema.Struct({ editable: Schema.optional(Schema.Boolean) }))
  })
)

const inside = (folder: string): Array<string> => entriesIfAny(folder).map(({ name }) => Path.join(folder, name))

/** The `.dist-info` of each package of an environment that is not editable, with the folder or archive that it came from. */
export const distributions = (environment: string): Array<{ info: string; origin: string | undefined }> =>
  inside(Path.join(environment, "lib"))
    .filter((folder) => /^(python|pypy)/.test(Path.basename(folder)))
    .flatMap((python) => ["site-packages", "dist-packages"].flatMap((name) => inside(Path.join(python, name))))
    .filter((folder) => folder.endsWith(".dist-info"))
    .flatMap((info) => {
      const record = decodeOrigin(textIfAny(info, "direct_url.json"))
      return record?.dir_info?.editable
        ? []
        : [{ info, origin: record && orUndefined(() => fileURLToPath(record.url)) }]
    })

const recorded = (info: string): Array<string> =>
  (textIfAny(info, "RECORD").match(/^\w[^,\n]*(?=,)/gm) ?? []).filter((path) => !/\.dist-info\/|\.pyc$/.test(path))

/** Each top-level module or package that a distribution installed, with the place in the repository that it came from. */
export const sources = (info: string, files: ReadonlyArray<string>): ReadonlyMap<string, string | undefined> => {
  const installed = recorded(info).filter((path) => path.endsWith(".py"))
  return new Map(
    Array.from(new Set(installed.map((path) => path.replace(/\/.*/, ""))), (top) => {
      const own = installed.filter((path) => within(top, path))
      const votes = new Map<string, number>()
      for (const file of files.filter((path) => `/${path}/`.includes(`/${top}/`))) {
        const path = own.find((each) => `/${file}`.endsWith(`/${each}`))
        const above = path && file.slice(0, -path.length)
        if (above !== undefined) votes.set(above, (votes.get(above) ?? 0) + 1)
      }
      const [best] = [...votes].sort(([a, forA], [b, forB]) => forB - forA || a.length - b.length)
      return [top, best && best[0] + top]
    })
  )
}

export interface Installed {
  readonly environment: string
  readonly info: string
  /** The folder that it was built from, relative to the root. */
  readonly project: string
  readonly tops: ReadonlyMap<string, string | undefined>
  /** Its files that the build made, by their paths in `site-packages`, each with where it would stand in the source. */
  readonly built: ReadonlyArray<{ readonly path: string; readonly source: string | undefined }>
}

const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "_")

const NAMES: Readonly<Record<string, RegExp>> = {
  "pyproject.toml": /^\[(?:project|tool\.poetry)\](?:(?!^\[)[^])*?^name\s*=\s*["']([\w.-]+)/m,
  "setup.cfg": /^\[metadata\](?:(?!^\[)[^])*?^name\s*=\s*([\w.-]+)/m,
  "setup.py": /\bsetup\([^]*?\bname\s*=\s*["']([\w.-]+)/
}

/** The folders of the repository's own distributions, by name. */
const declared = ({ root, files }: Repository): ReadonlyMap<string, string> =>
  new Map(
    files.flatMap((path) => {
      const name = /(^|\/)(pyproject\.toml|setup\.(cfg|py))$/.test(path)
        ? NAMES[Path.basename(path)]?.exec(textIfAny(root, path))?.[1]
        : undefined
      return name === undefined ? [] : [[normal(name), path.replace(/\/?[^/]+$/, "")] as const]
    })
  )

/** Those of `paths` that git had at some time since the install. They were deleted, and not made by the build. */
const deleted = (root: string, info: string, paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const since = `--since=${lstat(info)?.mtime.toISOString()}`
    const questions = [
      ["ls-tree", "-r", "--name-only", "-z", "HEAD"],
      ["log", since, "--format=", "--name-only", "--no-renames", "-z"]
    ]
    const folders = [...new Set(paths.map((path) => Path.dirname(path)))]
    const answers = yield* Effect.forEach(paths.length === 0 ? [] : questions, (question) =>
      ask(root, ["--literal-pathspecs", ...question, "--", ...folders])
    )
    return new Set(answers.flatMap((answer) => (answer ? fields(answer) : [])))
  })

export const find = (
  repository: Repository,
  environments: ReadonlyArray<string>
): Effect.Effect<ReadonlyArray<Installed>, VerifierError> =>
  Effect.gen(function* () {
    const { root, directory, files } = repository
    const names = declared(repository)
    const found: Array<Installed> = []
    for (const environment of names.size > 0 || files.some((path) => path.endsWith(".py"))
      ? new Set(environments)
      : []) {
      for (const { info, origin } of distributions(environment)) {
        const named = names.get(normal(Path.basename(info).replace(/-.*/, "")))
        const isBuiltHere = origin !== undefined && within(root, origin) && lstat(origin)?.isDirectory()
        // One from an index is the project only if the commands start in it: a fixture may bear any name.
        const isNamed = named !== undefined && (origin !== undefined || within(Path.join(root, named), directory))
        const project = isBuiltHere ? Path.relative(root, origin) : isNamed ? named : undefined
        if (project === undefined) continue
        const tops = sources(
          info,
          files.filter((path) => path.startsWith(child(project, "")))
        )
        const absent = recorded(info)
          .map((path) => {
            const top = path.replace(/\/.*/, "")
            return { path, source: tops.get(top)?.concat(path.slice(top.length)) }
          })
          .filter(({ source }) => source === undefined || !Fs.existsSync(Path.join(root, source)))
        const gone = yield* deleted(
          root,
          info,
          absent.flatMap(({ source }) => source ?? [])
        )
        found.push({ environment, info, project, tops, built: absent.filter(({ source }) => !gone.has(source ?? "")) })
      }
    }
    return found
  })

/** The folders that the project's packages take in one environment. */
export const foldersIn = (environment: string, all: ReadonlyArray<Installed>): ReadonlyArray<string> =>
  all
    .filter((each) => each.environment === environment)
    .flatMap(({ info, tops }) => [info, ...[...tops.keys()].map((top) => Path.join(info, "..", top))])
    .filter((path) => lstat(path)?.isDirectory())

const reinstalledAt = ({ prefix }: Repository, { seenAt }: Site): string => Path.join(seenAt, prefix, REINSTALLED)

/** The value of `CODER_INSTALLED`, which assets/python/coder_redirect/coder_installed.py reads. */
export const table = (repository: Repository, all: ReadonlyArray<Installed>, site: Site): string =>
  JSON.stringify(
    all.map(({ info, tops, built }) => ({
      sites: [translate(site, Path.dirname(info)), reinstalledAt(repository, site)],
      record: translate(site, Path.join(info, "RECORD")),
      sources: Object.fromEntries(
        [...tops].flatMap(([top, source]) =>
          source === undefined ? [] : [[top.replace(/\.py$/, ""), Path.join(site.seenAt, source, "..")]]
        )
      ),
      generated: built.flatMap(({ path }) => (path.endsWith(".py") ? [path] : []))
    }))
  )

/** What only the installed copy has and no import finds, such as a library for ctypes. Code looks for it beside itself. */
export const besideSource: (all: ReadonlyArray<Installed>) => NonNullable<Tools["provided"]> = (all) => (site) =>
  all.flatMap(({ info, built }) =>
    built.flatMap(({ path, source }) =>
      source === undefined || /\.(py|pyd|(abi3|(cpython|pypy)[^./]*)\.so)$/.test(path)
        ? []
        : [[source, { kind: "link", target: translate(site, Path.join(info, "..", path)) }] as const]
    )
  )

const COMPILED = /\.([ch](c|h|pp|xx)?|pyx|px[di]|rs|f|f9[05]|cu|i)$/i

const word = (text: string): string => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`)

const reinstall = ({ root, directory }: Repository, { environment, info, project }: Installed): string => {
  const isInside = within(root, environment)
  const python = word(Path.join(isInside ? Path.relative(directory, environment) : environment, "bin", "python"))
  const way = Path.relative(directory, Path.join(root, project))
  const install =
    textIfAny(info, "INSTALLER").trim() === "uv"
      ? `uv pip install --python ${python} --reinstall`
      : `${python} -m pip install${isInside ? "" : " --upgrade"}`
  const target = isInside ? "" : ` --target ${REINSTALLED}`
  return `${install}${target} --no-build-isolation --no-deps ${way === "" ? "." : word(`./${way}`)}`
}

export const installedCopy =
  (repository: Repository, all: ReadonlyArray<Installed>): NonNullable<Tools["installedCopy"]> =>
  (source) => {
    for (const each of all.filter(({ project }) => source.startsWith(child(project, "")))) {
      const stale = each.built.find(({ path, source: place }) =>
        COMPILED.test(source)
          ? /\.(so|pyd|dylib)(\.\d+)*$/.test(path)
          : place === undefined && Path.basename(path) === Path.basename(source)
      )
      if (stale) return { path: Path.join(each.info, "..", stale.path), setup: reinstall(repository, each) }
    }
    return undefined
  }
