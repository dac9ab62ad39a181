import { within } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import { setting } from "@coder/host/Setting"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { programFolders, translate } from "../../../internal/workspace/dependencies.js"
import type { Project, SharedDependency, Tools } from "../../project.js"
import { commands } from "./commands.js"
import { defaults } from "./defaults.js"
import { arrange, redirection } from "./environment.js"
import * as Installed from "./installed.js"
import { outside } from "./outside.js"
import { requirements } from "./requirements.js"
import * as Tox from "./tox.js"

const open: Project["open"] = (repository) =>
  Effect.gen(function* () {
    const { root } = repository
    const isTox = ({ path }: SharedDependency) => Path.basename(path) === Tox.TOX
    const dependencies = repository.dependencies.filter((each) => !isTox(each))
    const activated = yield* setting("VIRTUAL_ENV")
    const isConda = (yield* setting("CONDA_PREFIX")) && (yield* setting("CONDA_DEFAULT_ENV")) !== "base"
    const kept = repository.shared.map(({ source }) => source)
    const isUsual = (path: string) => Number(/(^|\/)\.?venv$/.test(path))
    const usualFirst = dependencies.toSorted((a, b) => isUsual(b.path) - isUsual(a.path))
    const bins = programFolders({ ...repository, dependencies: usualFirst }, BIN)
    const isChosen = Boolean(activated || isConda)
    const hasOwn = dependencies.some(({ path }) => isUsual(path) && bins.includes(Path.join(root, path, BIN)))
    const lent = isChosen || hasOwn ? undefined : yield* outside(repository)
    const own = lent ? [Path.join(lent.prefix, BIN)] : bins.slice(0, 1)
    const named = [
      ...Option.toArray(yield* Host.which("python3")),
      ...repository.programs.filter((program) => Path.isAbsolute(program))
    ]
    const machine = [
      ...named.map((program) => Path.resolve(program, "..", "..")),
      "/usr/local",
      Path.join(Os.homedir(), ".local")
    ]
    const environments = [
      ...dependencies.map(({ source }) => source),
      activated || [],
      lent?.prefix ?? [],
      machine
    ].flat()
    const installed = yield* Installed.find(repository, environments)
    const isOutside = installed.some(({ environment }) => !within(root, environment))
    return {
      installedCopy: Installed.installedCopy(repository, installed),
      provided: Installed.besideSource(installed),
      readable: [redirection],
      env: (site) => ({
        ...lent?.env,
        ...(repository.dependencies.some(isTox) && Tox.installNothing),
        ...(activated && { VIRTUAL_ENV: translate(site, activated) }),
        ...(!site.mounted && { CODER_REDIRECT: JSON.stringify({ original: root, copy: site.top, kept }) }),
        ...(installed.length > 0 && { CODER_INSTALLED: Installed.table(repository, installed, site) }),
        // Bytecode is trusted by size and whole seconds, so it can outlive a quick edit.
        PYTHONDONTWRITEBYTECODE: "1"
      }),
      pathLists: ({ mounted }) => ({
        PYTHONPATH: [
          ...(mounted && installed.length === 0 ? [] : [redirection]),
          ...(isOutside ? [Path.join(repository.directory, Installed.REINSTALLED)] : [])
        ]
      }),
      // Unless the user chose an environment, the machine's pytest would test the machine's packages.
      programs: { before: isChosen ? [] : own, after: bins },
      arrange: (dependency, site) =>
        isTox(dependency)
          ? Tox.arrange(dependency, site, repository.files)
          : arrange(dependency, site, Installed.foldersIn(dependency.source, installed))
    } satisfies Tools
  })

/** The folder of an environment that holds its programs. */
const BIN = process.platform === "win32" ? "Scripts" : "bin"

export const project: Project = {
  caches: [
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".nox",
    ".coverage",
    Installed.REINSTALLED
  ],
  markers: ["pyvenv.cfg"],
  isBuilt: (path) => path.endsWith(".pyc"),
  isInstalled: (folder) => ["pyvenv.cfg", "conda-meta"].some((marker) => Fs.existsSync(Path.join(folder, marker))),
  installed: [Tox.TOX],
  vendored: ["__pypackages__"],
  offlineEnv: { UV_NO_SYNC: "1", UV_OFFLINE: "1", PIP_RETRIES: "0", PIP_DISABLE_PIP_VERSION_CHECK: "1" },
  open,
  defaults,
  requirements,
  commands
}
