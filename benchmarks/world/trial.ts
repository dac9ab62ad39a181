/** Runs one project plainly, with no config, and with the config that `coder init` writes. */
import { textIfAny } from "@coder/host/Disk"
import * as Sandbox from "@coder/host/Sandbox"
import { argvs } from "@coder/jobs/Inputs"
import * as Runs from "@coder/referee/Runs"
import type * as Check from "@coder/verifier/Check"
import * as Plain from "@coder/verifier/Plain"
import * as Workspace from "@coder/verifier/Workspace"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import * as Settings from "../../apps/cli/src/config/settings.js"
import { differences } from "../../packages/jobs/src/internal/init/differences.js"
import { BIN, run } from "../history/trial.js"
import type { Comparison, Level, Project, Row } from "./rows.js"

interface Options {
  readonly seconds: number
  readonly signal: AbortSignal
}

const KEPT_MESSAGE = 300

const measure = async (project: Project, config: string, { seconds, signal }: Options) => {
  const { directory: cwd } = project
  const timeout = seconds * 1000
  const perform = <A, E>(effect: Effect.Effect<A, E, FileSystem | Scope.Scope>): Promise<A> =>
    Effect.runPromise(
      effect.pipe(Effect.scoped, Effect.provide(NodeFileSystem.layer), Logger.withMinimumLogLevel(LogLevel.Error)),
      { signal }
    )
  const coder = (...args: ReadonlyArray<string>) =>
    run(process.execPath, [BIN, ...args, "--config", config, ...project.commands], { cwd, seconds, signal })
  const commands = await perform(argvs(project.commands))

  const plain = await perform(
    Effect.flatMap(Workspace.snapshot(cwd), (snapshot) =>
      Effect.forEach(commands, (argv) => Plain.run(snapshot, argv, { timeout }))
    )
  )
  const tests = Runs.testsOf(plain).length
  if (plain.some(({ exitCode }) => exitCode !== 0)) return { tests }

  /** `coder verify` gives only counts of the tests that do not fail, so the same run is also made here. */
  const confined = Effect.flatMap(Settings.load({ config }), (settings) =>
    Workspace.snapshot(cwd).pipe(
      Effect.flatMap((snapshot) => Runs.run(snapshot, { commands, timeout })),
      Effect.scoped,
      Effect.provide(Settings.layer(settings))
    )
  ).pipe(
    Effect.match({
      onSuccess: ({ results }) => results,
      onFailure: ({ message }) =>
        plain.map((result): Check.Result => ({ ...result, exitCode: -1, tests: null, broken: message }))
    })
  )
  const compare = async (): Promise<Comparison> => {
    const found = differences(plain, await perform(confined))
    const [{ exit }, json] = await coder("verify", "--json")
    // A runner's own output may list every test, which tells the user nothing.
    const said = JSON.stringify({ ...JSON.parse(json || "{}"), output: null, commands: null })
    const told = (id: string) =>
      said.includes(JSON.stringify(id).slice(1, -1)) ? "named" : exit === 0 ? "silent" : "refused"
    return {
      exit,
      differences: found.map((one) => ({ ...one, message: one.message?.slice(-KEPT_MESSAGE), told: told(one.id) }))
    }
  }

  Fs.writeFileSync(config, "")
  const bare = await compare()
  const [init] = await coder("init", "--yes")
  return { tests, coder: { bare, init: { ...init, config: textIfAny(config) }, configured: await compare() } }
}

export const trial = async (project: Project, level: Level, options: Options): Promise<Row> => {
  const status = async () => (await run("git", ["status", "--porcelain"], { ...options, cwd: project.directory }))[1]
  const folder = Fs.mkdtempSync(Path.join(Os.tmpdir(), "coder-world-"))
  const ours = process.env
  const before = await status()
  process.env = { ...ours, ...project.env, CODER_ISOLATION: level, XDG_CONFIG_HOME: Path.join(folder, "config") }
  try {
    const reached = await Effect.runPromise(
      Effect.provide(
        Effect.flatMap(Sandbox.Sandbox, ({ isolation }) => isolation),
        Sandbox.layer({})
      )
    )
    if (reached !== level) throw new Error(`This machine gives ${reached}, and not ${level}.`)
    const measured = await measure(project, Path.join(folder, "coder.yaml"), options)
    return {
      name: project.name,
      language: project.language,
      level,
      ...measured,
      isUnchanged: before === (await status())
    }
  } finally {
    process.env = ours
    Fs.rmSync(folder, { recursive: true, force: true })
  }
}
