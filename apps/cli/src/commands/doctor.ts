import type { Status } from "@coder/delegates/Model"
import * as Host from "@coder/host/Host"
import * as Sandbox from "@coder/host/Sandbox"
import type * as Delegate from "@coder/jobs/Delegate"
import { typeOf } from "@coder/jobs/DelegateTypes"
import * as Language from "@coder/verifier/Language"
import * as Pytest from "@coder/verifier/Pytest"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import * as Option from "effect/Option"
import { choose, inUse } from "../config/choice.js"
import * as Settings from "../config/settings.js"
import { Exit } from "../exit.js"
import type { SharedFlags } from "../flags.js"
import { LANGUAGES } from "../languages.js"
import type { Handler } from "../launch.js"
import { paint, plain } from "../render/style.js"

interface Finding extends Status {
  readonly name: string
}

const ok = (message: string): Status => ({ level: "ok", message })
const warning = ({ message }: { readonly message: string }): Status => ({ level: "warning", message })
const fault = ({ message }: { readonly message: string }): Status => ({ level: "fault", message })

const git = Effect.map(
  Host.which("git"),
  Option.match({
    onNone: () => warning({ message: "git was not found. Install it to use fix, plan and verify." }),
    onSome: ok
  })
)

const delegate = (config: Delegate.Config): Effect.Effect<Status, never, FileSystem> => {
  const { status, describe } = typeOf(config)
  return Effect.map(status(config), ({ level, message }) => ({ level, message: `${describe(config)}: ${message}` }))
}

/** Python is the default language, but only someone who named an interpreter is sure to need one. */
const python = (path: string | undefined): Effect.Effect<Status, never, FileSystem> =>
  Effect.match(Pytest.toolchain({ python: path }), {
    onFailure: path === undefined ? warning : fault,
    onSuccess: ({ python: found, pythonVersion, pytestVersion }) =>
      ok(
        `${found} (${pythonVersion}), ${pytestVersion === undefined ? "with a pytest that coder caches on first use" : `pytest ${pytestVersion}`}`
      )
  })

const toolchain = (
  language: Language.Language,
  interpreter: string | undefined
): Effect.Effect<Status, never, FileSystem> =>
  language === "python"
    ? python(interpreter)
    : Effect.match(Language.toolchain({ language }), { onFailure: warning, onSuccess: ({ version }) => ok(version) })

const WEAK = warning({
  message:
    "process: tested code has limits, but your access to files and the network. For more, use Linux with python3, or a container."
})

const isolation = (settings: Settings.Settings) =>
  Effect.flatMap(Sandbox.Sandbox, (sandbox) => sandbox.isolation).pipe(
    Effect.provide(Settings.layer(settings)),
    Effect.map((level) => (level === "process" ? WEAK : ok(level))),
    Logger.withMinimumLogLevel(LogLevel.Error)
  )

const named = <R>(name: string, status: Effect.Effect<Status, never, R>): Effect.Effect<Finding, never, R> =>
  Effect.map(status, (found) => ({ name, ...found }))

const COLOURS = { ok: "green", warning: "yellow", fault: "red" } as const

const line = ({ name, level, message }: Finding): string =>
  `${paint(COLOURS[level], level.padEnd(8), process.stdout)} ${name.padEnd(11)} ${plain(message)}\n`

export const doctor = (flags: SharedFlags): Handler =>
  Effect.gen(function* () {
    const loaded = yield* Effect.either(Effect.tap(Settings.load(flags), (settings) => Settings.commands(settings)))
    const settings = Either.getOrElse(loaded, () => Settings.merge(flags, undefined))
    const choice = yield* Effect.either(Effect.zipRight(loaded, choose(flags, settings.file)))
    const config = Either.isLeft(choice)
      ? fault(choice.left)
      : ok(settings.file?.path ?? "no coder.yaml, so the defaults hold")
    const chosen = Either.isLeft(choice) ? [] : inUse(choice.right)
    const level = yield* Effect.either(isolation(settings))

    const checks = yield* Effect.all(
      [
        named("config", Effect.succeed(config)),
        ...chosen.map((one) => named("delegate", delegate(one))),
        named("isolation", Effect.succeed(Either.getOrElse(level, fault))),
        ...LANGUAGES.map((language) => named(language, toolchain(language, settings.python))),
        named("git", git)
      ],
      { concurrency: "unbounded" }
    ).pipe(Effect.provide(Sandbox.layer(settings.sandbox)))

    const healthy = checks.every((check) => check.level !== "fault")
    const isRefused = Either.isLeft(level) && level.left.reason === "config"
    const unhealthy = config.level === "fault" || isRefused ? Exit.input : Exit.unusable
    return {
      json: { version: 1, ok: healthy, checks },
      text: checks.map(line).join(""),
      exitCode: healthy ? Exit.verified : unhealthy
    }
  })
