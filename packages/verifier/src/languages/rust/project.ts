/** Repositories of Rust. To work offline in a copy, Cargo needs the user's downloads to read and a private place to build. */
import { child, parents, textIfAny } from "@coder/host/Disk"
import { setting } from "@coder/host/Setting"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { relay, relayed } from "../../internal/testing/command/relay.js"
import type { Commands } from "../commands.js"
import type { Defaults, Prebuild, Project, Tools } from "../project.js"
import { readNextest } from "./nextest.js"
import { cargoReport, harnessArguments, harnessEnvironment } from "./testJson.js"

export const commands: Commands = {
  standIns: { cargo: relay("cargo", ["test", "t", "nextest"]) },
  env: () => ({ CODER_RUST_HARNESS: JSON.stringify({ arguments: harnessArguments, environment: harnessEnvironment }) }),
  readers: { cargo: (report) => ({ tests: relayed(report, cargoReport(report.seenAt)) }), nextest: readNextest },
  selects: (runner, { id = "", file }) => runner === "cargo" && file !== undefined && !id.includes("(doc)"),
  fatal: /^error(\[E\d+\]|: (expected |.*\bdelimiter\b))/,
  complaints: [
    [/^error: no such (sub)?command: .*/m, "missing-program"],
    [/^error: no test target.*/m, "no-tests", "Correct the command."],
    [/^error: (unexpected argument|no (bin|example|bench) target|could not find `Cargo\.toml`).*/m, "bad-arguments"],
    [/^error: (Unrecognized option|package ID specification|manifest path).*/m, "bad-arguments"],
    [/^.*(you're using offline mode|but --offline was specified).*/m, "missing-dependency"]
  ]
}

/** Cargo runs build scripts and macros as it compiles, and its settings can name programs. A manifest can make any file one of those. */
const runAtBuild = (root: string, manifests: ReadonlyArray<string>): Prebuild["isRun"] => {
  const texts = manifests.map((path) => ({ folder: path.slice(0, -"Cargo.toml".length), text: textIfAny(root, path) }))
  const macros = texts.filter(({ text }) => /proc[-_]macro["']?\s*=\s*true|["']proc-macro["']/.test(text))
  // Their code may lie in any crate of the project.
  const mayReachAny =
    macros.some(({ text }) => /\b(path|workspace)\s*=/.test(text.slice(text.search(/dependencies/)))) ||
    texts.some(({ text }) => /^\s*["']?build["']?\s*=\s*["']|build[-_]dependencies[^[]*\bpath\s*=/m.test(text))
  return (path) =>
    /(^|\/)(build\.rs|\.cargo\/.*|rust-toolchain(\.toml)?)$/.test(path) ||
    (/\.(rs|toml)$/.test(path) && (mayReachAny || macros.some(({ folder }) => path.startsWith(folder))))
}

const compiling: Prebuild["compiling"] = (argv) => {
  const own = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv
  const [program, verb = ""] = own
  if (program !== "cargo" || own.some((word) => word.startsWith("--config"))) return undefined
  if (verb === "test") return [...own.filter((word) => word !== "--doc" && word !== "--no-run"), "--no-run"]
  return ["build", "check", "clippy"].includes(verb) ? argv : undefined
}

const open: Project["open"] = ({ root, prefix, files }) =>
  Effect.gen(function* () {
    const manifests = files.filter((path) => path === "Cargo.toml" || path.endsWith("/Cargo.toml"))
    if (manifests.length === 0) return {}
    const home = (yield* setting("CARGO_HOME")) || Path.join(Os.homedir(), ".cargo")
    const above = ["", ...parents(child(prefix, "Cargo.toml"))]
    const workspace = above.find((folder) => manifests.includes(child(folder, "Cargo.toml")))
    const usual = child(workspace ?? prefix, "target")
    const target = files.some((path) => path === usual || path.startsWith(`${usual}/`)) ? `${usual}.coder` : usual
    return {
      env: ({ seenAt }) => ({ CARGO_HOME: home, CARGO_TARGET_DIR: Path.join(seenAt, target) }),
      // Not the whole home, which holds the user's publishing token.
      readable: ["registry", "git", "bin", "config.toml", "config"].map((name) => Path.join(home, name)),
      buildFolder: { path: target, isInput: (file) => file.endsWith(".rs") },
      prebuild: {
        name: "cargo",
        path: target,
        isInTree: true,
        compiling,
        usual: ["cargo", "test", "--workspace", "--no-run"],
        isManifest: (path) => /(^|\/)Cargo\.(toml|lock)$/.test(path),
        isRun: runAtBuild(root, manifests)
      }
    } satisfies Tools
  })

const defaults: Defaults = {
  reads: ["Cargo.toml"],
  suggest: ({ text }) => {
    const manifest = text("Cargo.toml")
    if (manifest === undefined) return []
    // Cargo would test only the package at the top of a workspace.
    const isWhole = /^\s*\[workspace\]/m.test(manifest) && !/^\s*default-members\b/m.test(manifest)
    return [{ argv: ["cargo", "test", ...(isWhole ? ["--workspace"] : [])], source: "Cargo.toml" }]
  }
}

export const project: Project = {
  markers: [".rustc_info.json"],
  isBuilt: (path) => Path.basename(path) === "target" && Fs.existsSync(Path.join(path, "..", "Cargo.toml")),
  offlineEnv: { CARGO_NET_OFFLINE: "true" },
  open,
  defaults,
  commands
}
