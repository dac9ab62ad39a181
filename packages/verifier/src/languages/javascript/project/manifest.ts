/** What `package.json` says: the test script, the package manager that starts it, and the dependencies. */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import { type Configured, type Defaults, LEVELS_ABOVE, type Requirements, type Suggestion } from "../../project.js"

const MANIFEST = "package.json"

const MANAGERS: Readonly<Record<string, string>> = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm"
}

const Table = Schema.optional(Schema.Record({ key: Schema.String, value: Schema.Unknown }))

export const decodeManifest = fromJson(
  Schema.Struct({
    name: Schema.optional(Schema.Unknown),
    packageManager: Schema.optional(Schema.String),
    scripts: Table,
    dependencies: Table,
    devDependencies: Table,
    peerDependencies: Table,
    optionalDependencies: Table
  })
)

/** More than one, where lock files disagree. */
const managers = ({ text }: Configured): ReadonlyArray<string> => {
  for (let up = 0; up <= LEVELS_ABOVE; up++) {
    const declared = decodeManifest(text(MANIFEST, up))?.packageManager?.split("@")[0]
    if (declared !== undefined && Object.values(MANAGERS).includes(declared)) return [declared]
    const locked = Object.entries(MANAGERS).flatMap(([lock, name]) => (text(lock, up) === undefined ? [] : [name]))
    if (locked.length > 0) return [...new Set(locked)]
  }
  return ["npm"]
}

/** Such as npm's own `echo "Error: no test specified" && exit 1`. */
const RUNS_NOTHING = /^\s*((echo\b("[^"]*"|'[^']*'|[^"';&|])*|exit \d+|true|:)\s*(&&|;|$)\s*)*$/

const WATCHES =
  /\s--watch(All)?(=true)?(?=\s|$)|(?<=\b(vitest|mocha|ava|tsc)\b[^&|;]*)\s(-w|watch|dev)(?=\s|$)|^nodemon\b/

/** Runners that watch unless they are told not to, even with no terminal. */
const ONCE: ReadonlyArray<readonly [RegExp, string]> = [
  [/\b(react-scripts|craco|react-app-rewired) test\b(?!.*--watchAll)[^&|;]*$/, "--watchAll=false"],
  [/\bng test\b(?!.*--(no-)?watch)[^&|;]*$/, "--watch=false"],
  [/\bkarma start\b(?!.*--single-run)[^&|;]*$/, "--single-run"]
]

const suggest = (folder: Configured): ReadonlyArray<Suggestion> => {
  const text = folder.text(MANIFEST)
  if (text === undefined) return []
  const manifest = decodeManifest(text)
  if (manifest === undefined)
    return [{ argv: ["npm", "test"], source: `${MANIFEST}, which is not valid`, isGuess: true }]
  const scripts = new Map(Object.entries(manifest.scripts ?? {}).map(([name, line]) => [name, String(line)]))
  const watches = (name: string, callers: ReadonlyArray<string> = []): boolean => {
    const line = callers.includes(name) ? "" : (scripts.get(name) ?? "")
    const called = line.split(/\s+/).filter((word) => scripts.has(word))
    return WATCHES.test(line) || called.some((other) => watches(other, [...callers, name]))
  }
  const usable = [...scripts]
    .filter(([name, line]) => /^test($|[:-])/.test(name) && !RUNS_NOTHING.test(line) && !watches(name))
    .map(([name]) => name)
  const run = (name: string, isGuess: boolean) =>
    managers(folder).map((manager): Suggestion => {
      const once = ONCE.filter(([runner]) => runner.test(scripts.get(name) ?? "")).map(([, flag]) => flag)
      // `bun test` is Bun's own runner, not the script.
      const verb = name === "test" && manager !== "bun" ? [] : ["run"]
      const separator = once.length > 0 && manager === "npm" ? ["--"] : []
      return { argv: [manager, ...verb, name, ...separator, ...once], source: MANIFEST, isGuess }
    })
  const chosen = (watches("test") ? ["test:ci", "test:run", "test:once"] : ["test"]).find((name) =>
    usable.includes(name)
  )
  if (chosen !== undefined) return run(chosen, false)
  const others = usable.flatMap((name) => run(name, true))
  const line = scripts.get("test") ?? ""
  if (!WATCHES.test(line)) return others
  const argv = ["sh", "-c", line.replace(WATCHES, "")]
  return [{ argv, source: `${MANIFEST}, whose test script watches and would never end`, isGuess: true }, ...others]
}

export const defaults: Defaults = { reads: [MANIFEST, ...Object.keys(MANAGERS)], suggest }

/** What Node, jest and Vite say. A path within a package does not match: the package may be there. */
const NOT_FOUND =
  /(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?((?:@[\w.-]+\/)?\w[\w.-]*)['" ]/

export const requirements: Requirements = {
  manifests: /(^|\/)package\.json$/,
  missing: (failure) => NOT_FOUND.exec(failure)?.[1],
  standing: (name, { text }) => {
    const { name: own, dependencies = {}, devDependencies = {} } = decodeManifest(text) ?? {}
    if (own === name) return "own"
    if (Object.hasOwn(dependencies, name)) return "required"
    return Object.hasOwn(devDependencies, name) ? "optional" : undefined
  },
  cure: (files) => `Run ${Object.entries(MANAGERS).find(([lock]) => files.includes(lock))?.[1] ?? "npm"} install first.`
}
