/** Finds the user's Python, and a pytest for it. */
import { ancestors } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import { setting } from "@coder/host/Setting"
import { option } from "@coder/host/Spelling"
import { digest } from "@coder/host/Text"
import { runnerError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { existsSync } from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { asset } from "../../../assets.js"

const Facts = Schema.Struct({
  executable: Schema.String,
  version: Schema.Tuple(Schema.Number, Schema.Number, Schema.Number),
  pytest: Schema.NullOr(Schema.String),
  paths: Schema.Array(Schema.String),
  userBase: Schema.NullOr(Schema.String),
  fork: Schema.Boolean
})
type Facts = typeof Facts.Type

/** An interpreter that can import pytest, and what a confined process needs to start it. */
export interface Interpreter {
  readonly executable: string
  readonly canFork: boolean
  readonly readable: ReadonlyArray<string>
  readonly env: Readonly<Record<string, string>>
}

export interface Choice {
  readonly python?: string | undefined
  readonly testsFile?: string | undefined
}

const windows = process.platform === "win32"
const inEnvironment = (folder: string): string => Path.join(folder, windows ? "Scripts/python.exe" : "bin/python")

/** A folder and those above it, up to the root of its repository. */
const upwards = (start: string): ReadonlyArray<string> => {
  const folders = ancestors(start).slice(0, -1)
  const top = folders.findIndex((folder) => folder === Os.homedir() || existsSync(Path.join(folder, ".git")))
  // Outside a project, the folders above may be anyone's.
  return top < 0 ? [start] : folders.slice(0, top + 1)
}

const locate = (choice: Choice): Effect.Effect<string, VerifierError> =>
  Effect.gen(function* () {
    if (choice.python !== undefined) {
      const environment = inEnvironment(Path.resolve(choice.python))
      const found = existsSync(environment) ? Option.some(environment) : yield* Host.which(choice.python)
      if (Option.isSome(found)) return found.value
      const message = `There is no Python at "${choice.python}". Give ${option("python")} the path of an interpreter.`
      return yield* runnerError(message)
    }
    const active = yield* setting("VIRTUAL_ENV")
    if (active && existsSync(inEnvironment(active))) return inEnvironment(active)
    const starts = [process.cwd(), ...(choice.testsFile ? [Path.dirname(Path.resolve(choice.testsFile))] : [])]
    const nearby = starts.flatMap(upwards).flatMap((folder) => [Path.join(folder, ".venv"), Path.join(folder, "venv")])
    const local = nearby.map(inEnvironment).find(existsSync)
    if (local !== undefined) return local
    for (const name of windows ? ["python", "py"] : ["python3", "python"]) {
      const found = yield* Host.which(name)
      if (Option.isSome(found)) return found.value
    }
    const message = `Python was not found on PATH. Install Python 3.8 or later, or name it with ${option("python")}.`
    return yield* runnerError(message)
  })

/** What an interpreter says of itself. */
export const describe = (choice: Choice): Effect.Effect<Facts, VerifierError> =>
  Effect.gen(function* () {
    const python = yield* locate(choice)
    const unusable = (problem: string): VerifierError =>
      runnerError(`${python} ${problem}. Name Python 3.8 or later with ${option("python")}.`)
    const argv = [python, asset("python/coder_pytest/interpreter.py")]
    const result = yield* Host.run({ argv, timeout: "60 seconds" })
    const lastLine = result.stdout.toString().trim().split("\n").at(-1)
    const facts = yield* Effect.mapError(Schema.decodeUnknown(Schema.parseJson(Facts))(lastLine), () =>
      unusable(`is not a usable Python (${result.stderr.trim().slice(-300) || `exit code ${result.exitCode}`})`)
    )
    return facts.version[1] < 8 ? yield* unusable(`is Python ${facts.version.join(".")}, which is too old`) : facts
  })

/** Whether the interpreter's own pytest will do. */
export const hasPytest = (facts: Facts): boolean => Number.parseInt(facts.pytest ?? "0") >= 7

/** Installs pytest into a folder of the cache, which is then put on the user's own interpreter's path. */
const cachedPytest = (facts: Facts): Effect.Effect<string, VerifierError> => {
  const python = facts.executable
  const identity = digest(`${python} ${facts.version.join(".")}`, 12)
  const run = (...argv: ReadonlyArray<string>): Effect.Effect<void, VerifierError> =>
    Effect.flatMap(Host.run({ argv, cwd: Os.homedir(), timeout: "10 minutes" }), ({ exitCode, stderr }) =>
      exitCode === 0
        ? Effect.void
        : runnerError(
            `${python} has no pytest 7 or later, and setting one up failed:\n${stderr.trim().slice(-600)}\n` +
              `Run \`${python} -m pip install pytest\`, or name another interpreter with ${option("python")}.`
          )
    )
  const build = (folder: string): Effect.Effect<void, VerifierError> =>
    Effect.gen(function* () {
      yield* Effect.logInfo(`${python} has no pytest 7 or later. Setting one up, once, in ${folder}`)
      const ownPip = yield* Effect.isSuccess(run(python, "-I", "-m", "pip", "--version"))
      if (!ownPip) yield* run(python, "-I", "-m", "venv", Path.join(folder, "pip"))
      const pip = [ownPip ? python : inEnvironment(Path.join(folder, "pip")), "-I", "-m", "pip"]
      yield* run(...pip, "install", "--quiet", "--no-user", "--target", Path.join(folder, "site"), "pytest>=7,<10")
    })
  return Effect.map(Host.cached(`pytest-${identity}`, build), (folder) => Path.join(folder, "site"))
}

/** The interpreter to run the tests with. This may install a pytest for it. */
export const resolve = (facts: Facts): Effect.Effect<Interpreter, VerifierError> =>
  Effect.gen(function* () {
    const cached = hasPytest(facts) ? [] : [yield* cachedPytest(facts)]
    const users = (yield* setting("PYTHONPATH")).split(Path.delimiter).filter((path) => path !== "")
    const path = [...cached, ...users.map((each) => Path.resolve(each))]
    const holdsHome = (folder: string): boolean => !Path.relative(folder, Os.homedir()).startsWith("..")
    return {
      executable: facts.executable,
      canFork: facts.fork,
      readable: [asset("python"), ...cached, ...facts.paths.filter((folder) => !holdsHome(folder))],
      env: {
        // The same order of sets, and so the same verdict, in every process.
        PYTHONHASHSEED: "0",
        PYTHONUTF8: "1",
        ...(path.length > 0 ? { PYTHONPATH: path.join(Path.delimiter) } : {}),
        ...(facts.userBase === null ? {} : { PYTHONUSERBASE: facts.userBase })
      }
    }
  })

/** Choices with equal keys resolve alike. */
export const key = ({ python, testsFile }: Choice): Effect.Effect<string> =>
  Effect.map(Effect.forEach(["VIRTUAL_ENV", "PATH", "PYTHONPATH"], setting), (values) =>
    JSON.stringify([python ?? [testsFile && Path.dirname(testsFile)], process.cwd(), ...values])
  )
