/** Finds the user's installed packages, and installs a test runner where they have none. */
import { ancestors, attempt } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import * as Npm from "@coder/host/Npm"
import * as Effect from "effect/Effect"
import { existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs"
import * as path from "node:path"
import type { Step } from "../../../internal/testing/runner.js"
import { locate, outputOf } from "../../../internal/testing/toolchain.js"

/** What is installed when the user has no copy. Each runs on Node 20. */
const VERSIONS = {
  // Jest 30 dropped aliases, such as `toThrowError`, that many tests still use.
  jest: "29.7.0",
  vitest: "3.2.7",
  mocha: "11.7.5",
  // The last that both `require` and `import` can load.
  chai: "4.5.0",
  typescript: "5.9.3",
  tsx: "4.23.16",
  "@babel/plugin-transform-modules-commonjs": "7.27.1",
  "@babel/plugin-transform-dynamic-import": "7.27.1",
  "@babel/preset-typescript": "7.27.1"
}

const NPM = { name: "npm", cure: "Install npm, which comes with Node.js, or add the test runner to your project." }

export type Tool = keyof typeof VERSIONS

/** An installed package. */
export interface Package {
  readonly name: string
  readonly directory: string
  /** The `node_modules` that holds it and its dependencies. */
  readonly store: string
}

/** The package as Node would find it from the first of these folders that has one. */
export const find = (name: string, folders: ReadonlyArray<string>): Step<Package | undefined> =>
  attempt(`find the package ${name}`, () => {
    const stores = folders.flatMap(ancestors).map((folder) => path.join(folder, "node_modules"))
    const store = stores.find((each) => existsSync(path.join(each, name, "package.json")))
    if (store === undefined) return undefined
    const directory = realpathSync(path.join(store, name))
    // pnpm links each package into a store further up, and its dependencies are there.
    const outermost = ancestors(directory).findLast((folder) => path.basename(folder) === "node_modules")
    return { name, directory, store: outermost ?? realpathSync(store) }
  })

/** Our own copies of some tools, installed together on first use. */
export const install = (label: string, tools: ReadonlyArray<Tool>): Step<ReadonlyArray<Package>> =>
  Effect.gen(function* () {
    const name = ["node", label, ...tools.map((tool) => VERSIONS[tool])].join("-")
    const directory = yield* Host.cached(name, (cwd) =>
      Effect.gen(function* () {
        const npm = yield* locate(NPM)
        yield* Effect.logInfo(`Installing ${label} into coder's cache. This happens once.`)
        const dependencies = Object.fromEntries(tools.map((tool) => [tool, VERSIONS[tool]]))
        yield* outputOf(`install ${label}`, yield* Npm.install(npm, cwd, dependencies))
      })
    )
    const store = yield* attempt(`find ${label}`, () => realpathSync(path.join(directory, "node_modules")))
    return tools.map((tool) => ({ name: tool, directory: path.join(store, tool), store }))
  })

/** The user's copy of a tool, else ours. */
export const obtain = (tool: Tool, folders: ReadonlyArray<string>): Step<ReadonlyArray<Package>> =>
  Effect.flatMap(find(tool, folders), (found) => (found ? Effect.succeed([found]) : install(tool, [tool])))

/** Makes packages importable from a folder. The first of a name wins. */
export const link = (directory: string, packages: ReadonlyArray<Package>): Step<void> =>
  attempt("link the tests' packages", () => {
    for (const { name, directory: source } of packages) {
      const target = path.join(directory, "node_modules", name)
      if (existsSync(target)) continue
      mkdirSync(path.dirname(target), { recursive: true })
      // Windows lets anyone make a junction, but not a link. Other systems ignore the word.
      symlinkSync(source, target, "junction")
    }
  })
