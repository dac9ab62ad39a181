import { lstat } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import * as Errors from "@coder/jobs/Errors"
import * as Init from "@coder/jobs/Init"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Path from "node:path"
import { type ConfigFile, find } from "../config/file.js"
import * as Settings from "../config/settings.js"
import * as Trust from "../config/trust.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { initText } from "../render/init.js"
import { paint, plain } from "../render/style.js"
import { confirm, terminal } from "../terminal.js"
import type * as usage from "../usage.js"

type Flags = FlagsOf<typeof usage.init>

const consentOf =
  ({ yes }: Flags): Init.Consent =>
  (statement) => {
    if (yes) return Effect.as(Effect.logInfo(`${statement} Allowed by --yes.`), true)
    return Option.match(terminal(), {
      onNone: () => Effect.succeed(false),
      onSome: (user) => confirm(user, `${plain(statement)}\nAllow that?`)
    })
  }

/** A new config here leaves another its delegates and caps, but not its checks or its sandbox. */
const askToReplace = (other: ConfigFile, consent: Init.Consent) =>
  Effect.gen(function* () {
    const sections = ["verify", "sandbox"].filter((section) => section in other.config).join(", ")
    const statement = `A coder.yaml here would take the place of ${other.path}, whose settings (${sections}) would no longer apply in this folder.`
    if (sections === "" || (yield* consent(statement))) return
    return yield* Errors.config(`${statement} Allow that with --yes, or add to that file with --config.`)
  })

/** Whether the user has accepted all that the file would do. `--config` trusts it only for one run. */
const isAccepted = (file: ConfigFile) => Effect.isSuccess(Trust.ensure({ ...file, foreign: true }, Trust.risks(file)))

export const init = (given: ReadonlyArray<string>, flags: Flags): Handler =>
  Effect.gen(function* () {
    const { dir: directory = ".", hook: hooks = [] } = flags
    const config = Path.resolve(flags.config ?? Path.join(directory, "coder.yaml"))
    const consent = consentOf(flags)
    const exists = lstat(config) !== undefined
    const other = exists || flags.config !== undefined ? undefined : yield* find({ dir: directory })
    if (other !== undefined) yield* askToReplace(other, consent)
    const settings = exists ? yield* Settings.load(flags) : Settings.merge(flags, undefined)
    yield* Settings.commands(settings, given)
    const wasAccepted = settings.file === undefined || (yield* isAccepted(settings.file))

    const result = yield* Init.run(
      { directory, config, hooks, commands: given, python: settings.python, timeout: settings.verifyTimeout },
      consent
    ).pipe(Effect.provide(Settings.layer(settings)))

    const file = yield* find({ config })
    const needsTrust = file !== undefined && result.added.length > 0 && Trust.risks(file).length > 0
    if (needsTrust && wasAccepted) yield* Trust.accept(file)
    const warnings = [
      ...result.warnings,
      ...(needsTrust && !wasAccepted
        ? [`${config} also holds what you have not accepted. Read it, and run \`coder trust\`.`]
        : []),
      ...(hooks.length > 0 && Option.isNone(yield* Host.which("coder"))
        ? ["The hook runs `coder`, which is not on your PATH."]
        : [])
    ]
    return {
      json: { ...result, warnings },
      text: plain(initText(result)),
      summary: warnings.map((warning) => `${paint("yellow", "warning:")} ${plain(warning)}`),
      exitCode: exitCode(result)
    }
  })
