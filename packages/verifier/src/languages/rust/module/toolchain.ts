/** The user's Rust, and the tests' dependencies, built once. */
import { textIfAny } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import * as Sandbox from "@coder/host/Sandbox"
import { digest } from "@coder/host/Text"
import { runnerError, type VerifierError } from "@coder/host/VerifierError"
import { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as path from "node:path"
import { excerpt } from "../../../internal/reports/excerpt.js"
import type { Step } from "../../../internal/testing/runner.js"
import { layOut } from "../../../internal/testing/support.js"
import { executable, locate, type Program, provision, query } from "../../../internal/testing/toolchain.js"
import * as Manifest from "./manifest.js"

const CARGO = { name: "cargo", cure: "Install Rust from https://rustup.rs and run `rustup default stable`." }
const RUSTC = { ...CARGO, name: "rustc" }
const LINKER = {
  name: "cc",
  cure: "Rust needs a C linker: install build-essential, or on macOS run `xcode-select --install`."
}

/** Such as `rustc 1.80.0 (...)`. */
export const version: Effect.Effect<string, VerifierError> = Effect.gen(function* () {
  yield* locate(CARGO)
  if (process.platform !== "win32") yield* locate(LINKER)
  return yield* query(RUSTC, ["--version"])
})

interface Compilation {
  readonly directory: string
  readonly args: ReadonlyArray<string>
  readonly timeout: Duration.DurationInput
  readonly onLine?: Sandbox.Command["onLine"]
}

export interface Toolchain {
  /** Builds the tests in a folder that holds a manifest. */
  readonly compile: (compilation: Compilation) => Step<Sandbox.Outcome>
}

/** Cargo starts rustc three times to learn about it, unless it finds the answers here. */
const RUSTC_FACTS = "target/.rustc_info.json"

/** Hands on what Cargo learnt in the first compilation, which is of a stub. It is read before anything built has run. */
const askingOnce = (compile: Toolchain["compile"]): Toolchain["compile"] => {
  let facts: Readonly<Record<string, string>> | undefined
  return (compilation) =>
    Effect.gen(function* () {
      yield* layOut(compilation.directory, [], facts ?? {})
      const outcome = yield* compile(compilation)
      const learnt = facts ? "" : textIfAny(compilation.directory, RUSTC_FACTS)
      facts ??= learnt ? { [RUSTC_FACTS]: learnt } : {}
      return outcome
    })
}

/** Each candidate compiles against its own copy of the built dependencies, so it cannot alter the next one's. */
export const toolchain = (manifest: Manifest.Manifest, lockFile: string | undefined): Step<Toolchain> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const release = yield* version
    // Rustup's proxies need the user's home folder. The programs behind them do not.
    const sysroot = yield* query(RUSTC, ["--print", "sysroot"])
    const real = (program: Program) => {
      const file = path.join(sysroot, "bin", executable(program.name))
      return Effect.if(fs.exists(file), { onTrue: () => Effect.succeed(file), onFalse: () => locate(program) })
    }
    const cargo = yield* real(CARGO)
    const rustc = yield* real(RUSTC)

    // The compiler is confined too: `include_str!` reads any file that it can.
    const compile = ({ directory, args, timeout, onLine }: Compilation, vendor?: string) => {
      const sources = [
        'source.crates-io.replace-with="vendored"',
        `source.vendored.directory=${JSON.stringify(vendor)}`
      ]
      const config = vendor === undefined ? [] : sources.flatMap((setting) => ["--config", setting])
      return Effect.flatMap(Sandbox.Sandbox, (sandbox) =>
        sandbox.run({
          argv: [cargo, "test", "--no-run", "--offline", "--quiet", ...config, ...args],
          cwd: directory,
          writable: [directory],
          readable: vendor === undefined ? [sysroot] : [sysroot, vendor],
          env: { RUSTC: rustc, CARGO_TARGET_DIR: path.join(directory, "target") },
          timeout,
          onLine
        })
      )
    }
    if (Manifest.known(manifest).crates.length === 0) return { compile: askingOnce(compile) }

    const files = {
      "Cargo.toml": Manifest.render(manifest, "solution"),
      "lib.rs": "",
      ...(lockFile && { "Cargo.lock": lockFile })
    }
    const built = yield* Host.cached(`cargo-${digest(JSON.stringify([release, files]), 16)}`, (directory) =>
      Effect.gen(function* () {
        yield* Effect.logInfo("Building the dependencies in Cargo.toml. This happens once.")
        yield* layOut(directory, [], files)
        const argv = [cargo, "vendor", "--respect-source-config"]
        yield* provision("fetch the dependencies in Cargo.toml", { argv, cwd: directory, env: { RUSTC: rustc } })
        const outcome = yield* compile(
          { directory, args: ["--lib"], timeout: "10 minutes" },
          path.join(directory, "vendor")
        )
        if (outcome.exitCode === 0) return
        const message = `Could not build the dependencies in Cargo.toml:\n${excerpt(outcome.output)}`
        return yield* runnerError(message)
      })
    )
    return {
      compile: (compilation: Compilation) =>
        Effect.gen(function* () {
          for (const name of ["Cargo.lock", "target"]) {
            const options = { preserveTimestamps: true, overwrite: true }
            yield* fs.copy(path.join(built, name), path.join(compilation.directory, name), options)
          }
          return yield* compile(compilation, path.join(built, "vendor"))
        })
    }
  })
