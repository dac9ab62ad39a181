/** Gets a report out of whichever test runners a command starts, however indirectly, by each language's hooks. */
import { attempt } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { quote } from "shlex"
import { asset } from "../../../assets.js"
import type { Wanted } from "../../../languages/commands.js"
import { projects } from "../../../Runners.js"
import type { VerifierError } from "../../../Verifier.js"

export interface Hooked {
  readonly argv: ReadonlyArray<string>
  readonly env: Readonly<Record<string, string>>
  readonly readable: ReadonlyArray<string>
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

/** `passed` names the variables that the user lets through, which the hooks must add to and not replace. */
export const install = (
  argv: ReadonlyArray<string>,
  folders: { readonly standIns: string; readonly reports: string },
  passed: ReadonlyArray<string>,
  only: ReadonlyArray<Wanted>
): Effect.Effect<Hooked, VerifierError> =>
  Effect.gen(function* () {
    const path: Array<string> = []
    const hooks = projects.map(({ commands }) => commands)
    const preludes = hooks.flatMap(({ standIns = {} }) => Object.entries(standIns))
    for (const [program, prelude] of process.platform === "win32" ? [] : preludes) {
      // Scripts ask whether a program exists, and must get the true answer.
      if (Option.isNone(yield* Host.which(program))) continue
      const folder = Path.join(folders.standIns, program)
      yield* attempt("prepare a check", () => {
        Fs.mkdirSync(folder)
        Fs.writeFileSync(Path.join(folder, program), standIn(folder, program, prelude), { mode: 0o755 })
      })
      path.push(folder)
    }
    const selection = Path.join(folders.standIns, "only.json")
    if (only.length > 0) yield* attempt("prepare a check", () => Fs.writeFileSync(selection, JSON.stringify(only)))
    const users = (name: string) => (passed.includes(name) && process.env[name] ? [process.env[name]] : [])
    return {
      argv: hooks.reduce((words, each) => each.argv?.(words) ?? words, argv),
      env: {
        ...Object.fromEntries(hooks.flatMap(({ env }) => Object.entries(env?.(users, only) ?? {}))),
        PATH: [...path, process.env["PATH"] ?? ""].join(Path.delimiter),
        ...(only.length > 0 && { CODER_ONLY: selection }),
        CODER_REPORTS: folders.reports
      },
      // Stand-ins start our own scripts with our own Node.
      readable: [...hooks.flatMap(({ readable = [] }) => readable), asset("node"), folders.standIns, process.execPath]
    }
  })
