/** Finds the environment that a tool keeps for a project outside its folder. It only reads the tool's files. */
import { child, entriesIfAny, orUndefined, parents, textIfAny } from "@coder/host/Disk"
import { setting } from "@coder/host/Setting"
import { plainLines } from "@coder/host/Text"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { createHash } from "node:crypto"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { parse } from "smol-toml"
import type { Variables } from "../../commands.js"
import type { Repository } from "../../project.js"

export interface Outside {
  readonly prefix: string
  /** What makes the tool choose it in a copy, where the home folder and the project's path are different. */
  readonly env: Variables
}

const text = (...path: Array<string>): string => plainLines(textIfAny(...path))

const tomlString = (file: string, ...keys: Array<string>): string | undefined => {
  const table: unknown = orUndefined(() => parse(text(file)))
  const value = keys.reduce((at, key) => (Predicate.isRecord(at) ? at[key] : undefined), table)
  return Predicate.isString(value) ? value : undefined
}

/** The nearest folder with this file, from the commands' own upwards. */
const holding = ({ root, prefix, files }: Repository, name: string): string | undefined => {
  const folder = ["", ...parents(child(prefix, name))].findLast((each) => files.includes(child(each, name)))
  return folder === undefined ? undefined : Path.join(root, folder)
}

const userFolder = (variable: string, usual: string, onMac: string) =>
  Effect.map(setting(variable), (given) =>
    process.platform === "darwin" ? Path.join(Os.homedir(), "Library", onMac) : given || Path.join(Os.homedir(), usual)
  )

const poetry = (repository: Repository): Effect.Effect<Outside | undefined> =>
  Effect.gen(function* () {
    const project = holding(repository, "pyproject.toml")
    if (project === undefined) return undefined
    const configFolder =
      (yield* setting("POETRY_CONFIG_DIR")) ||
      Path.join(yield* userFolder("XDG_CONFIG_HOME", ".config", "Application Support"), "pypoetry")
    const configs = [Path.join(project, "poetry.toml"), Path.join(configFolder, "config.toml")]
    const configured = (...keys: Array<string>) => configs.map((file) => tomlString(file, ...keys)).find(Boolean)
    const cache =
      (yield* setting("POETRY_CACHE_DIR")) ||
      (configured("cache-dir") ?? Path.join(yield* userFolder("XDG_CACHE_HOME", ".cache", "Caches"), "pypoetry"))
    const named = (yield* setting("POETRY_VIRTUALENVS_PATH")) || configured("virtualenvs", "path")
    const folder = Path.resolve(
      project,
      (named ?? "{cache-dir}/virtualenvs").replace("{cache-dir}", () => cache).replace(/^~(?=\/)/, Os.homedir)
    )
    // Each is named `project-hash-py3.12`, and `envs.toml` has the version that `poetry env use` chose.
    const hash = createHash("sha256").update(project).digest("base64url").slice(0, 8)
    const names = entriesIfAny(folder)
      .map(({ name }) => name)
      .filter((name) => name.includes(`-${hash}-py`))
      .sort(new Intl.Collator("en", { numeric: true }).compare)
    const isChosen = (name: string) => {
      const at = name.lastIndexOf("-py")
      return tomlString(Path.join(folder, "envs.toml"), name.slice(0, at), "minor") === name.slice(at + 3)
    }
    const name = names.find(isChosen) ?? names.at(-1)
    if (name === undefined) return undefined
    const prefix = Path.join(folder, name)
    return { prefix, env: { VIRTUAL_ENV: prefix } }
  })

const uv = ({ root }: Repository): Effect.Effect<Outside | undefined> =>
  Effect.map(setting("UV_PROJECT_ENVIRONMENT"), (given) => {
    const prefix = given && Path.resolve(root, given)
    return prefix ? { prefix, env: { UV_PROJECT_ENVIRONMENT: given } } : undefined
  })

/** The one that `environment.yml` names, among those that conda and mamba have listed. */
const conda = (repository: Repository): Outside | undefined => {
  const [name] = ["environment.yml", "environment.yaml"].flatMap((file) => {
    const folder = holding(repository, file)
    return (folder && /^name:\s*["']?([\w.-]+)/m.exec(text(folder, file))?.[1]) || []
  })
  const prefix = text(Os.homedir(), ".conda", "environments.txt")
    .split("\n")
    .findLast((path) => Path.basename(path) === name && Fs.existsSync(Path.join(path, "conda-meta")))
  return prefix === undefined ? undefined : { prefix, env: { CONDA_ENVS_PATH: Path.dirname(prefix) } }
}

export const outside = (repository: Repository): Effect.Effect<Outside | undefined> =>
  Effect.gen(function* () {
    return (yield* uv(repository)) ?? (yield* poetry(repository)) ?? conda(repository)
  })
