import { orUndefined } from "@coder/host/Disk"
import * as Predicate from "effect/Predicate"
import { parse } from "smol-toml"
import type { Requirements } from "../../project.js"

/** Modules whose distributions have unrelated names. */
const DISTRIBUTIONS = new Map([
  ["attr", "attrs"],
  ["bs4", "beautifulsoup4"],
  ["cv2", "opencv-python"],
  ["PIL", "pillow"],
  ["sklearn", "scikit-learn"]
])

/** `PyYAML>=6`, `python-dateutil` and `psycopg2-binary` give the names of their modules. */
const plain = (requirement: string): string =>
  (/^[\s"'-]*([\w.-]*)/.exec(requirement)?.[1] ?? "")
    .toLowerCase()
    .replace(/^py(thon)?[-_]?|-(binary|python)$/g, "")
    .replace(/[-.]/g, "_")

const at = (table: unknown, ...keys: Array<string>): unknown =>
  keys.reduce((value, key) => (Predicate.isRecord(value) ? value[key] : undefined), table)

/** Every string and key beneath a value, since tools list packages in both ways. */
const words = (value: unknown): ReadonlyArray<string> => {
  if (Array.isArray(value)) return value.flatMap(words)
  if (Predicate.isRecord(value)) return Object.entries(value).flatMap(([key, inner]) => [key, ...words(inner)])
  return Predicate.isString(value) ? [value] : []
}

const INSTALLERS: ReadonlyArray<readonly [file: string, command: string]> = [
  ["uv.lock", "uv sync"],
  ["poetry.lock", "poetry install"],
  ["environment.yml", "conda env update"],
  ["requirements.txt", "pip install -r requirements.txt"]
]

export const requirements: Requirements = {
  manifests:
    /(^|\/)(pyproject\.toml|setup\.(cfg|py)|tox\.ini|Pipfile|environment\.ya?ml|[\w-]*requirements[^.]*\.(txt|in))$/,
  // A dotted name means that the package is there, and the import is wrong.
  missing: (failure) =>
    [...failure.matchAll(/ModuleNotFoundError: No module named '([\w.]+)'/g)].at(-1)?.[1]?.match(/^\w+$/)?.[0],
  standing: (name, { path, text }) => {
    const wanted = plain(DISTRIBUTIONS.get(name) ?? name)
    const lists = (value: unknown) => words(value).some((word) => plain(word) === wanted)
    if (!path.endsWith(".toml")) {
      const entries = text.replace(/#.*/g, "").split(path.endsWith(".py") ? /["']/ : /[\n=]/)
      if (!lists(entries)) return undefined
      return /(^|\/)(requirements\.\w+|environment\.\w+)$/.test(path) ? "required" : "optional"
    }
    const table = orUndefined(() => parse(text))
    const [project, poetry] = [at(table, "project"), at(table, "tool", "poetry")]
    if (lists([at(project, "name"), at(poetry, "name")])) return "own"
    if (lists(at(poetry, "extras"))) return "optional"
    if (lists([at(project, "dependencies"), at(poetry, "dependencies")])) return "required"
    const groups = [at(table, "dependency-groups"), at(poetry, "group"), at(poetry, "dev-dependencies")]
    return lists([at(project, "optional-dependencies"), ...groups]) ? "optional" : undefined
  },
  provides: (name, path) => `/${path.replace(/\.py[ix]?$/, "")}/`.includes(`/${name}/`),
  cure: (files) =>
    `Install it (${INSTALLERS.find(([file]) => files.includes(file))?.[1] ?? "with pip"}), or activate the environment that has it.`
}
