/** Repositories of Go. To work offline in a copy, it needs the user's modules to read and a private build cache. */
import { attempt, within } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import { digest } from "@coder/host/Text"
import { runnerError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Os from "node:os"
import * as Path from "node:path"
import { asset } from "../../assets.js"
import { relay, relayed } from "../../internal/testing/command/relay.js"
import { folder, mirror } from "../../internal/workspace/layout.js"
import type { Commands, Reader } from "../commands.js"
import type { Defaults, Prebuild, Project, Site, Tools } from "../project.js"
import { goReport } from "./testJson.js"

const read: Reader = (report) => {
  const tests = relayed(report, goReport({ module: report.module }))
  return {
    tests: tests.map((test) => ({ ...test, file: test.file && Path.join(report.cwd, test.file) })),
    // Go reports a missing module or a rejected flag as a failure of the package.
    mayNotHaveStarted: tests.every(
      ({ status, message }) => status === "load-error" || message?.startsWith("flag provided but not defined")
    )
  }
}

export const commands: Commands = {
  standIns: { go: relay("go") },
  readers: { go: read },
  selects: (runner, { file }) => runner === "go" && file !== undefined,
  fatal: /^vet: |: syntax error: /,
  complaints: [
    [/^(flag provided but not defined: .*|go \S+: unknown command|invalid value ".*" for flag .*)/m, "bad-arguments"],
    [
      /^(go: )?(go\.mod file not found|cannot find main module|no Go files in |no packages to test).*/m,
      "bad-arguments"
    ],
    [/^(pattern \S+: .*|stat .*: directory not found)$/m, "bad-arguments"],
    [/^.*module lookup disabled by GOPROXY=off/m, "missing-dependency"]
  ],
  allowsNoTests: /^(-run=)?\^\$$/
}

/** Builds what every Go test needs of the standard library, which is most of a small project's first run. */
const standardCache = (version: string, env: Readonly<Record<string, string>>) => {
  const key = digest(JSON.stringify([version, env]), 12)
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
      if (exitCode !== 0) yield* runnerError(stderr)
    })
  return Host.cached(`go-checks-${key}`, build).pipe(
    Effect.flatMap((directory) => attempt("read Go's cache", () => mirror(Path.join(directory, "go-build")))),
    Effect.map((built) => folder([["go-build", built]])),
    // Without it the first run is only slower.
    Effect.orElseSucceed(() => folder())
  )
}

const privateCache = ({ cache }: Site) => ({ GOCACHE: Path.join(cache, "go-build") })

/** With `-exec`, Go starts that program in place of each test binary. It runs no code of a project while it builds. */
const COMPILING = ["go", "test", "-exec=true", "-count=1"]

const prebuild: Prebuild = {
  name: "go",
  path: "go-build",
  isInTree: false,
  compiling: (argv) => {
    const [program, verb, ...rest] = argv
    if (program !== "go" || rest.some((word) => /^--?(exec|toolexec|vettool|overlay|fuzz|C)\b/.test(word)))
      return undefined
    if (verb === "test") return [...COMPILING, ...rest]
    return verb === "vet" || verb === "build" ? argv : undefined
  },
  usual: [...COMPILING, "./..."],
  isManifest: (path) => /(^|\/)go\.(mod|sum|work)$/.test(path),
  isRun: () => false
}

const open: Project["open"] = ({ root, directory, files }) =>
  Effect.gen(function* () {
    const modules = files.filter((path) => /(^|\/)go\.(mod|work)$/.test(path))
    if (modules.length === 0 || Option.isNone(yield* Host.which("go"))) return { env: privateCache }
    // Asked outside the project, whose go.mod could make Go fetch and start another toolchain.
    const argv = ["go", "env", "GOVERSION", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "GOPRIVATE", "GOENV"]
    const { exitCode, stdout } = yield* Host.run({ argv, cwd: Path.parse(Os.tmpdir()).root })
    if (exitCode !== 0) return { env: privateCache }
    const [version = "", GOMODCACHE = "", GOFLAGS = "", GOTOOLCHAIN = "", GOPRIVATE = "", GOENV = ""] = stdout
      .toString()
      .split(/\r?\n/)
    const isGoProject = modules.some((path) => within(Path.join(root, path, ".."), directory))
    return {
      env: (site) => ({ GOMODCACHE, GOFLAGS, GOTOOLCHAIN, GOPRIVATE, ...privateCache(site) }),
      readable: [GOMODCACHE],
      inputs: [GOENV],
      prebuild: isGoProject ? prebuild : undefined,
      cache: isGoProject ? standardCache(version, { GOFLAGS }) : Effect.succeed(folder())
    } satisfies Tools
  })

const defaults: Defaults = {
  reads: [],
  suggest: ({ files }) => (files.includes("go.mod") ? [{ argv: ["go", "test", "./..."], source: "go.mod" }] : [])
}

export const project: Project = { vendored: ["vendor"], offlineEnv: { GOPROXY: "off" }, open, defaults, commands }
