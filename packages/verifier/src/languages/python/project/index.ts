import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { attempt } from "../../../internal/disk.js"
import { setting } from "../../../internal/setting.js"
import { programFolders, translate } from "../../../internal/workspace/dependencies.js"
import type { Project, Tools } from "../../project.js"
import { commands } from "./commands.js"
import { defaults } from "./defaults.js"
import { arrange, redirection } from "./environment.js"
import { warnings } from "./warnings.js"

const open: Project["open"] = (repository) =>
  Effect.gen(function* () {
    const { root, dependencies } = repository
    const activated = yield* setting("VIRTUAL_ENV")
    const isConda = (yield* setting("CONDA_PREFIX")) && (yield* setting("CONDA_DEFAULT_ENV")) !== "base"
    const kept = repository.shared.map(({ source }) => source)
    const environments = [...dependencies.map(({ source }) => source), ...(activated ? [activated] : [])]
    const isUsual = (path: string) => Number(/(^|\/)\.?venv$/.test(path))
    const usualFirst = dependencies.toSorted((a, b) => isUsual(b.path) - isUsual(a.path))
    const bins = programFolders({ ...repository, dependencies: usualFirst }, "bin")
    return {
      warnings: yield* attempt(`read ${root}`, () => warnings(root, environments)),
      readable: [redirection],
      env: (site) => ({
        ...(activated && { VIRTUAL_ENV: translate(site, activated) }),
        ...(!site.mounted && { CODER_REDIRECT: JSON.stringify({ original: root, copy: site.top, kept }) }),
        // Bytecode is trusted by size and whole seconds, so it can outlive a quick edit.
        PYTHONDONTWRITEBYTECODE: "1"
      }),
      pathLists: ({ mounted }) => ({ PYTHONPATH: mounted ? [] : [redirection] }),
      // Unless the user chose an environment, the machine's pytest would test the machine's packages.
      programs: { before: activated || isConda ? [] : bins.slice(0, 1), after: bins },
      arrange
    } satisfies Tools
  })

export const project: Project = {
  caches: ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".coverage"],
  markers: ["pyvenv.cfg"],
  isBuilt: (path) => path.endsWith(".pyc"),
  isInstalled: (folder) => ["pyvenv.cfg", "conda-meta"].some((marker) => Fs.existsSync(Path.join(folder, marker))),
  vendored: ["__pypackages__"],
  offlineEnv: { UV_NO_SYNC: "1" },
  open,
  defaults,
  commands
}
