/** The user's Go, with a build cache and the modules that the tests need. */
import { temporaryFolder } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import { digest } from "@coder/host/Text"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as path from "node:path"
import type { Step } from "../../../internal/testing/runner.js"
import { layOut } from "../../../internal/testing/support.js"
import { executable, provision, query, unusable } from "../../../internal/testing/toolchain.js"
import type { VerifierError } from "../../../Verifier.js"

/** The first release with `-test.skip` and with framing that tells results from what tests print. */
const OLDEST_MINOR = 20

const GO = { name: "go", cure: "Install Go 1.20 or later from https://go.dev/dl and put `go` on PATH." }

const LOCAL = { GOTOOLCHAIN: "local", GOWORK: "off", GO111MODULE: "on", CGO_ENABLED: "0" }

export interface Installation {
  /** Such as `1.22.3`. */
  readonly version: string
  readonly minor: number
  readonly root: string
  readonly modules: string
}

export const installation: Effect.Effect<Installation, VerifierError> = Effect.gen(function* () {
  const answer = yield* query(GO, ["env", "GOVERSION", "GOROOT", "GOMODCACHE"], LOCAL)
  const [release = "", root = "", modules = ""] = answer.split(/\r?\n/)
  const [, version = release, minor = "0"] = /go(1\.(\d+)[\w.]*)/.exec(release) ?? []
  if (Number(minor) < OLDEST_MINOR) return yield* unusable(GO, `Go ${version} is too old.`)
  return { version, minor: Number(minor), root, modules }
})

export interface Toolchain {
  readonly go: string
  readonly test2json: string
  /** What the compiler, and it alone, may write and read. */
  readonly cache: string
  readonly readable: ReadonlyArray<string>
  readonly env: Readonly<Record<string, string>>
}

/** `moduleFiles` are `go.mod` and perhaps `go.sum`. What they require is downloaded into the user's module cache. */
export const toolchain = (found: Installation, moduleFiles: Readonly<Record<string, string>>): Step<Toolchain> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const go = path.join(found.root, "bin", executable("go"))
    const cache = path.join(yield* Host.cacheDirectory, "go-build")
    yield* fs.makeDirectory(cache, { recursive: true })
    const env = { ...LOCAL, GOCACHE: cache, GOMODCACHE: found.modules, GOFLAGS: "-mod=mod -trimpath -buildvcs=false" }

    // `go tool` would want the build cache while the candidate runs.
    const tools = yield* Host.cached(`go-${found.version}-${digest(found.root, 8)}`, (cwd) =>
      Effect.gen(function* () {
        yield* Effect.logInfo(`Preparing Go ${found.version} for testing. This happens once.`)
        const argv = [go, "build", "-o", executable("test2json"), "cmd/test2json"]
        yield* provision("build Go's test2json", {
          argv,
          cwd,
          env: { ...env, GOFLAGS: "-trimpath", GOOS: "", GOARCH: "" }
        })
      })
    )

    const needsModules = /^require\b/m.test(moduleFiles["go.mod"] ?? "")
    if (needsModules) {
      const cwd = yield* temporaryFolder("modules")
      yield* layOut(cwd, [], moduleFiles)
      yield* provision("download the modules in go.mod", { argv: [go, "mod", "download", "all"], cwd, env })
    }
    return {
      go,
      test2json: path.join(tools, executable("test2json")),
      cache,
      readable: needsModules ? [found.root, found.modules] : [found.root],
      env: { ...env, GOPROXY: "off", GOSUMDB: "off", ...(!needsModules && { GOMODCACHE: "" }) }
    }
  }).pipe(Effect.scoped)
