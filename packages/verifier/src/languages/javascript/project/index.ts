import { setting } from "@coder/host/Setting"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { programFolders } from "../../../internal/workspace/dependencies.js"
import { mirror } from "../../../internal/workspace/layout.js"
import type { Project, Site, Tools } from "../../project.js"
import { commands } from "./commands.js"
import { copiedPackages, generatedClient, installedCopy } from "./copied.js"
import { dependents, linkedNames, withImporters } from "./dependents.js"
import { defaults, requirements } from "./manifest.js"
import { arrange, surround } from "./modules.js"
import * as PlugAndPlay from "./plugAndPlay.js"

const open: Project["open"] = (repository) =>
  Effect.gen(function* () {
    // Corepack keeps pnpm and Yarn under the home folder, which the sandbox replaces.
    const corepack = (yield* setting("COREPACK_HOME")) || Path.join(Os.homedir(), ".cache", "node", "corepack")
    const isMap = (path: string) => PlugAndPlay.MAPS.includes(Path.basename(path))
    const dependencies = repository.dependencies.filter(({ path }) => !isMap(path))
    const hasMap = dependencies.length < repository.dependencies.length || repository.files.some(isMap)
    const yarn = hasMap ? yield* PlugAndPlay.globalFolder : undefined
    const installations = dependencies.map(({ source }) => source)
    const copied = copiedPackages(repository, installations)
    let importers: ReadonlyArray<string> | undefined
    const importersOfOwn = ({ root, mounted }: Site) => {
      const linked = mounted ? [] : installations.flatMap((modules) => linkedNames(root, modules))
      const names = [...linked, ...copied.map(({ name }) => name)]
      return [...copied.map(({ installed }) => installed), ...dependents(names, installations)]
    }
    const ofPackage = installedCopy(repository, copied)
    return {
      readable: [corepack, ...(yarn === undefined ? [] : [Path.join(yarn, "cache")])],
      env: () => ({
        ...(Fs.existsSync(corepack) && { COREPACK_HOME: corepack }),
        npm_config_update_notifier: "false",
        YARN_ENABLE_TELEMETRY: "0"
      }),
      programs: { after: programFolders({ ...repository, dependencies }, ".bin") },
      arrange: (dependency, site) =>
        isMap(dependency.path)
          ? PlugAndPlay.arrange(dependency, site, repository.shared)
          : arrange(dependency, site, (importers ??= importersOfOwn(site)), copied),
      copiedTogether: ({ source }, written) => withImporters(source, written),
      installedCopy: (source) => ofPackage(source) ?? generatedClient(installations, source),
      provided: () =>
        copied.flatMap(({ installed, source, extra }) =>
          extra.map((name) => [Path.join(source, name), mirror(Path.join(installed, name))] as const)
        ),
      surround
    } satisfies Tools
  })

export const project: Project = {
  caches: [".nyc_output", ".turbo", ".eslintcache", ".vite", ".vite-temp"],
  installed: ["node_modules", ...PlugAndPlay.MAPS],
  vendored: [".yarn", "bower_components"],
  offlineEnv: { npm_config_offline: "true" },
  open,
  defaults,
  requirements,
  commands
}
