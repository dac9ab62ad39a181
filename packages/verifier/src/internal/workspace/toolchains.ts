/** What Cargo and Go need to work offline in a copy: the user's downloads to read, and a private place to build. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { createHash } from "node:crypto"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { asset } from "../../assets.js"
import * as Host from "../../Host.js"
import { VerifierError } from "../../Verifier.js"
import { child, parents, within } from "../disk.js"
import type { Project } from "./project.js"

export interface Toolchains {
  readonly env: Readonly<Record<string, string>>
  /** Added when commands have no network, so that tools say what is missing and do not wait for it. */
  readonly offlineEnv: Readonly<Record<string, string>>
  readonly readable: ReadonlyArray<string>
  /** Where Cargo builds, relative to the root. */
  readonly cargoTarget: string | undefined
  /** A build cache for the first copy to start from. No project's code has touched it. */
  readonly goCache: Effect.Effect<string | undefined>
}

const cargo = (project: Project, files: ReadonlyArray<string>) => {
  const manifests = files.filter((path) => path === "Cargo.toml" || path.endsWith("/Cargo.toml"))
  if (manifests.length === 0) return undefined
  const home = process.env["CARGO_HOME"] || Path.join(Os.homedir(), ".cargo")
  const above = ["", ...parents(child(project.prefix, "Cargo.toml"))]
  const workspace = above.find((folder) => manifests.includes(child(folder, "Cargo.toml")))
  const taken = (target: string) => files.some((path) => path === target || path.startsWith(`${target}/`))
  const usual = child(workspace ?? project.prefix, "target")
  return {
    env: { CARGO_HOME: home },
    // Not the whole home, which holds the user's publishing token.
    readable: ["registry", "git", "bin", "config.toml", "config"].map((name) => Path.join(home, name)),
    target: taken(usual) ? `${usual}.coder` : usual
  }
}

/** Builds what every Go test needs of the standard library, which is most of a small project's first run. */
const standardGoCache = (version: string, env: Readonly<Record<string, string>>) => {
  const key = createHash("sha256")
    .update(JSON.stringify([version, env]))
    .digest("hex")
    .slice(0, 12)
  const build = (directory: string) =>
    Effect.gen(function* () {
      yield* Effect.logInfo("Building Go's standard library for tests. This happens once.")
      const GOCACHE = Path.join(directory, "go-build")
      const argv = ["go", "test", "-count=1", "."]
      const { exitCode, stderr } = yield* Host.run({
        argv,
        cwd: asset("go/warm"),
        env: { ...env, GOCACHE, GOWORK: "off" }
      })
      if (exitCode !== 0) yield* new VerifierError({ reason: "runner", message: stderr })
    })
  return Host.cached(`go-checks-${key}`, build).pipe(
    Effect.map((directory) => Path.join(directory, "go-build")),
    // Without it the first run is only slower.
    Effect.orElseSucceed(() => undefined)
  )
}

const go = (project: Project, files: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const modules = files.filter((path) => /(^|\/)go\.(mod|work)$/.test(path))
    if (modules.length === 0 || Option.isNone(yield* Host.which("go"))) return undefined
    // Asked outside the project, whose go.mod could make Go fetch and start another toolchain.
    const argv = ["go", "env", "GOVERSION", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "GOPRIVATE"]
    const { exitCode, stdout } = yield* Host.run({ argv, cwd: Path.parse(Os.tmpdir()).root })
    if (exitCode !== 0) return undefined
    const [version = "", GOMODCACHE = "", GOFLAGS = "", GOTOOLCHAIN = "", GOPRIVATE = ""] = stdout
      .toString()
      .split(/\r?\n/)
    const isGoProject = modules.some((path) => within(Path.join(project.root, path, ".."), project.directory))
    return {
      env: { GOMODCACHE, GOFLAGS, GOTOOLCHAIN, GOPRIVATE },
      readable: [GOMODCACHE],
      cache: isGoProject ? standardGoCache(version, { GOFLAGS }) : undefined
    }
  })

/** Corepack keeps pnpm and Yarn under the home folder, which the sandbox replaces. */
const corepack = () => {
  const home = process.env["COREPACK_HOME"] || Path.join(Os.homedir(), ".cache", "node", "corepack")
  return Fs.existsSync(home) ? { env: { COREPACK_HOME: home }, readable: [home] } : undefined
}

export const detect = (project: Project, files: ReadonlyArray<string>): Effect.Effect<Toolchains, VerifierError> =>
  Effect.gen(function* () {
    const forCargo = cargo(project, files)
    const forGo = yield* go(project, files)
    const forNode = corepack()
    return {
      env: { ...forCargo?.env, ...forGo?.env, ...forNode?.env, npm_config_update_notifier: "false" },
      offlineEnv: { CARGO_NET_OFFLINE: "true", GOPROXY: "off", npm_config_offline: "true", UV_NO_SYNC: "1" },
      readable: [forCargo, forGo, forNode]
        .flatMap((each) => each?.readable ?? [])
        .filter((path) => Fs.existsSync(path)),
      cargoTarget: forCargo?.target,
      goCache: forGo?.cache ?? Effect.succeed(undefined)
    }
  })
