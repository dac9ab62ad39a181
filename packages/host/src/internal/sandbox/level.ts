/** Chooses the strongest level that the machine and the settings allow, by trying each. */
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { attempt } from "../../Disk.js"
import { once } from "../../Once.js"
import { setting, stateDirectory } from "../../Setting.js"
import { configError, runnerError, type VerifierError } from "../../VerifierError.js"
import * as Jail from "./jail.js"
import * as Python from "./python.js"
import * as Seatbelt from "./seatbelt.js"
import { defaults, type Isolation, type Options } from "./terms.js"

const CURE =
  "To accept that, run `coder doctor` on a terminal once, set `sandbox: { require: process }` in coder.yaml " +
  "or in Sandbox.layer, or set CODER_ISOLATION=process. Otherwise use Linux with python3, or a Linux container."

/** Fails unless the `process` level is accepted. `why` says what keeps the stronger levels from working. */
const ensureConsent = (options: Options, why: string): Effect.Effect<void, VerifierError> =>
  Effect.gen(function* () {
    if (options.require === "process" || (yield* setting("CODER_ISOLATION")) === "process") return
    const answer = Path.join(yield* stateDirectory, "unconfined-accepted")
    if (Fs.existsSync(answer)) return
    const danger = `There is no sandbox here: ${why}. Tested code could read, change or delete your files, and use the network.`
    if (options.ask === undefined || !(yield* options.ask(danger))) {
      return yield* configError(`${danger} ${CURE}`)
    }
    yield* attempt(`remember your answer in ${answer}`, () => {
      Fs.mkdirSync(Path.dirname(answer), { recursive: true })
      Fs.writeFileSync(answer, "coder may run tested code with no sandbox. Delete this file to be asked again.\n")
    }).pipe(Effect.catchAll(({ message }) => Effect.logWarning(message)))
  })

const LEVELS: ReadonlyArray<Isolation> = ["namespaces", "landlock", "seatbelt", "process"]
/** Far above any real limit, and low enough for the kernel and a buffer to take. */
const MAX_LIMIT = 1_000_000

export interface Choice {
  readonly level: Isolation
  /** What runs the jail. Without it, the level is `seatbelt` or `process`. */
  readonly python: string | undefined
}

/** A level's place in `LEVELS`. */
const rank = (name: string, level: string): Effect.Effect<number, VerifierError> => {
  const index = LEVELS.findIndex((each) => each === level)
  return index >= 0 ? Effect.succeed(index) : configError(`${name} is "${level}". Use one of: ${LEVELS.join(", ")}.`)
}

/** Why a level does not work here, or undefined if it does. */
const probe = (level: Isolation): Effect.Effect<string | undefined> =>
  once(
    Effect.gen(function* () {
      const python = yield* Python.find
      if (python === undefined) {
        return process.platform === "linux" ? "it needs python3, 3.8 or later, with ctypes" : "it needs Linux"
      }
      const command = { argv: ["/bin/sh", "-c", ":"], cwd: "/", writable: [], timeout: "60 seconds" } as const
      const outcome = yield* Jail.run({ python, level, options: {} }, command)
      return outcome.exitCode === 0 ? undefined : `a trial ended with ${outcome.exitCode}. ${outcome.output.trim()}`
    }).pipe(Effect.catchAll((error) => Effect.succeed(error.message.replace(/^.*?: /, ""))))
  )

const obstacles = {
  namespaces: probe("namespaces"),
  landlock: probe("landlock"),
  seatbelt: once(Seatbelt.obstacle),
  process: Effect.succeed(undefined)
}

/** The choice for one sandbox. It is made, and warned of, once. */
export const choose = (options: Options): Effect.Effect<Choice, VerifierError> =>
  once(
    Effect.gen(function* () {
      for (const name of Struct.keys(defaults)) {
        const value = options[name] ?? 1
        if (!(value > 0 && value <= MAX_LIMIT)) {
          return yield* configError(`The sandbox's ${name} is ${value}. Use a number above 0, up to ${MAX_LIMIT}.`)
        }
      }
      const weakest = yield* rank("The sandbox's require", options.require ?? "process")
      const byOption = yield* rank("The sandbox's isolation", options.isolation ?? "namespaces")
      const byVariable = yield* rank("CODER_ISOLATION", (yield* setting("CODER_ISOLATION")) || "namespaces")
      const strongest = Math.max(byOption, byVariable)

      const cap = byVariable > byOption ? "CODER_ISOLATION" : "the isolation setting"
      const reasons = strongest > 0 ? [`${cap} allows no more than ${LEVELS[strongest]}`] : []
      for (const level of LEVELS.slice(strongest, weakest + 1)) {
        // On Linux it is weaker than our own jail and needs more, so it runs only if asked for by name.
        if (level === "seatbelt" && process.platform !== "darwin" && LEVELS[strongest] !== level) continue
        const obstacle = yield* obstacles[level]
        if (obstacle !== undefined) {
          reasons.push(`${level} does not work here (${obstacle})`)
          continue
        }
        if (level === "process") {
          yield* ensureConsent(options, reasons.join("; "))
          yield* Effect.logWarning(
            `Code under test runs with limits only, and can reach your files and the network: ${reasons.join("; ")}.`
          )
        }
        return { level, python: level === "seatbelt" ? undefined : yield* Python.find }
      }
      return yield* runnerError(
        `The sandbox requires ${options.require} isolation, but ${reasons.join("; ")}. Mend that, or lower sandbox.require.`
      )
    })
  )
