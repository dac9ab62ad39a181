/** The Cargo manifest for a candidate: our own layout, with the user's edition, features and dependencies. */
import { configError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Toml from "smol-toml"

const Table = Schema.optionalWith(Schema.Record({ key: Schema.String, value: Schema.Unknown }), { default: () => ({}) })

const Manifest = Schema.Struct({
  package: Table,
  lib: Table,
  features: Table,
  dependencies: Table,
  "dev-dependencies": Table
})

export type Manifest = typeof Manifest.Type

export const parse = (text: string): Effect.Effect<Manifest, VerifierError> =>
  Effect.try({
    try: () => Schema.decodeUnknownSync(Manifest)(Toml.parse(text)),
    catch: (cause) => configError(`Cargo.toml cannot be read: ${String(cause)}`, cause)
  })

const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined)

/** The library's name, and the names by which code refers to its dependencies. */
export const known = (manifest: Manifest): { name: string | undefined; crates: ReadonlyArray<string> } => ({
  name: text(manifest.lib["name"]) ?? text(manifest.package["name"]),
  crates: Object.keys({ ...manifest.dependencies, ...manifest["dev-dependencies"] }).map((name) =>
    name.replaceAll("-", "_")
  )
})

/** The solution is `lib.rs`. With `testsPath`, that file is the one integration test. Each of `programs` is `main.rs`. */
export const render = (
  manifest: Manifest,
  crate: string,
  testsPath?: string,
  programs: ReadonlyArray<string> = []
): string =>
  Toml.stringify({
    package: {
      name: "coder-solution",
      version: "0.0.0",
      edition: text(manifest.package["edition"]) ?? "2021",
      build: false,
      autobins: false,
      autotests: false,
      autoexamples: false,
      autobenches: false
    },
    lib: { name: crate, path: "lib.rs" },
    ...(testsPath !== undefined && { test: [{ name: "tests", path: testsPath }] }),
    ...(programs.length > 0 && { bin: programs.map((name) => ({ name, path: "main.rs" })) }),
    features: manifest.features,
    dependencies: manifest.dependencies,
    "dev-dependencies": manifest["dev-dependencies"],
    profile: { dev: { debug: false, incremental: false } },
    workspace: {}
  })
