/**
 * Gets a report out of whichever test runners a command starts, however indirectly. pytest and Node find a hook
 * through the environment; `go` and `cargo` are met by stand-ins on `PATH`.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { quote } from "shlex"
import { asset } from "../../../assets.js"
import * as Host from "../../../Host.js"
import type { VerifierError } from "../../../Verifier.js"
import { harnessArguments, harnessEnvironment } from "../../../languages/rust/testJson.js"
import { attempt } from "../../disk.js"

export interface Hooked {
  readonly argv: ReadonlyArray<string>
  readonly env: Readonly<Record<string, string>>
  readonly readable: ReadonlyArray<string>
}

const plugin = asset("python/coder_report")
const scripts = asset("node")

const relayed = (program: string): string =>
  `case " $* " in *" test "* | *" t "*) exec ${quote(process.execPath)} ${quote(Path.join(scripts, "checks", `${program}.cjs`))} ${program} "$@" ;; esac`

/** Makefiles often replace `PYTHONPATH`, which would lose the plugin and the redirection of imports. */
const restorePythonPath = `case ":$PYTHONPATH:" in *:${quote(plugin)}:*) ;; *) export PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}$CODER_PYTHONPATH" ;; esac`

const preludes: Readonly<Record<string, string>> = {
  go: relayed("go"),
  cargo: relayed("cargo"),
  pytest: restorePythonPath,
  python: restorePythonPath,
  python3: restorePythonPath
}

/** A stand-in takes its own folder off `PATH`, and so hands over to the program that would have run without it. */
const standIn = (folder: string, program: string, prelude: string): string =>
  [
    "#!/bin/sh",
    `own=${quote(folder)}`,
    `while :; do case ":$PATH:" in *":$own:"*) PATH="\${PATH%%"$own":*}\${PATH#*"$own":}" ;; *) break ;; esac; done`,
    prelude,
    `exec ${program} "$@"\n`
  ].join("\n")

/** Naming the plugin keeps it loaded in projects that turn off pytest's discovery of plugins. */
const withPlugin = (argv: ReadonlyArray<string>): ReadonlyArray<string> => {
  const program = Path.basename(argv[0] ?? "")
  const isModule = /^python[\d.]*$/.test(program) && argv[1] === "-m" && argv[2] === "pytest"
  const at = program === "pytest" ? 1 : isModule ? 3 : undefined
  return at === undefined ? argv : argv.toSpliced(at, 0, "-p", "coder_report")
}

/** `passed` names the variables that the user lets through, which the hooks must add to and not replace. */
export const install = (
  argv: ReadonlyArray<string>,
  folders: { readonly standIns: string; readonly reports: string },
  passed: ReadonlyArray<string>
): Effect.Effect<Hooked, VerifierError> =>
  Effect.gen(function* () {
    const path: Array<string> = []
    for (const [program, prelude] of process.platform === "win32" ? [] : Object.entries(preludes)) {
      // Scripts ask whether a program exists, and must get the true answer.
      if (Option.isNone(yield* Host.which(program))) continue
      const folder = Path.join(folders.standIns, program)
      yield* attempt("prepare a check", () => {
        Fs.mkdirSync(folder)
        Fs.writeFileSync(Path.join(folder, program), standIn(folder, program, prelude), { mode: 0o755 })
      })
      path.push(folder)
    }
    const users = (name: string) => (passed.includes(name) && process.env[name] ? [process.env[name]] : [])
    const preload = `--require ${JSON.stringify(Path.join(scripts, "checks", "preload.cjs"))}`
    return {
      argv: withPlugin(argv),
      env: {
        PATH: [...path, process.env["PATH"] ?? ""].join(Path.delimiter),
        PYTHONPATH: [...users("PYTHONPATH"), plugin].join(Path.delimiter),
        NODE_OPTIONS: [preload, ...users("NODE_OPTIONS")].join(" "),
        CODER_REPORTS: folders.reports,
        CODER_PYTHONPATH: [asset("python/coder_redirect"), plugin].join(Path.delimiter),
        CODER_RUST_HARNESS: JSON.stringify({ arguments: harnessArguments, environment: harnessEnvironment })
      },
      readable: [plugin, scripts, folders.standIns, process.execPath]
    }
  })
