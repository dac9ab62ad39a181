/** Builds small real projects for the tests of workspaces and checks. */
import * as Sandbox from "@coder/host/Sandbox"
import * as NodeContext from "@effect/platform-node/NodeContext"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { execFileSync, spawnSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { it, onTestFinished } from "vitest"
import * as Check from "../../src/Check.js"
import type * as Workspace from "../../src/Workspace.js"

export type Files = Readonly<Record<string, string | Uint8Array>>

export const checkout = fileURLToPath(new URL("../../../..", import.meta.url))

export const levels: ReadonlyArray<Sandbox.Isolation> = ["namespaces", "landlock", "process"]

export const write = (directory: string, files: Files): void => {
  for (const [path, content] of Object.entries(files)) {
    Fs.mkdirSync(Path.dirname(Path.join(directory, path)), { recursive: true })
    Fs.writeFileSync(Path.join(directory, path), content)
  }
}

export const read = (directory: string, path: string): string => Fs.readFileSync(Path.join(directory, path), "utf8")

export const git = (cwd: string, ...args: Array<string>): string =>
  execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", "-c", "commit.gpgSign=false", ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe"
  })

/** A folder whose path has a space and an accent. It is removed after the test. */
export const folder = (files: Files, name = "my projét"): string => {
  const parent = Fs.realpathSync(Fs.mkdtempSync(Path.join(Os.tmpdir(), "coder-test-")))
  onTestFinished(() => Fs.rmSync(parent, { recursive: true, force: true }))
  const directory = Path.join(parent, name)
  Fs.mkdirSync(directory)
  write(directory, files)
  return directory
}

export const repository = (files: Files): string => {
  const directory = folder(files)
  git(directory, "init", "-q")
  git(directory, "add", "-A")
  git(directory, "commit", "-qm", "Start")
  return directory
}

/** Every path beneath a folder with its change time, which any write would move. */
export const fingerprint = (directory: string): ReadonlyArray<string> =>
  Fs.readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    const path = Path.join(directory, entry.name)
    return [`${path} ${Fs.lstatSync(path).ctimeMs}`, ...(entry.isDirectory() ? fingerprint(path) : [])]
  })

export const edit = (snapshot: Workspace.Snapshot, files: Readonly<Record<string, string | Uint8Array | null>>) =>
  snapshot.edited(
    new Map(Object.entries(files).map(([path, text]) => [path, typeof text === "string" ? Buffer.from(text) : text]))
  )

/** Runs a command on a copy that is given back afterwards. */
export const check = (snapshot: Workspace.Snapshot, ...argv: Array<string>) =>
  Effect.scoped(Effect.flatMap(snapshot.copy(), (copy) => Check.run(copy, argv, { timeout: "4 minutes" })))

export const statuses = (result: Check.Result) =>
  result.tests && Object.fromEntries(result.tests.map((test) => [test.id, test.status]))

const developmentPython = Path.join(checkout, ".venv", "bin")
if (Fs.existsSync(developmentPython))
  process.env["PATH"] = `${developmentPython}${Path.delimiter}${process.env["PATH"]}`

interface Needs {
  readonly isolation?: Sandbox.Isolation
  readonly programs?: ReadonlyArray<string>
  readonly readable?: ReadonlyArray<string>
}

/** A test that is skipped, with the reason, where the machine lacks what it needs. */
export const scenario = <E>(
  name: string,
  needs: Needs,
  body: () => Effect.Effect<void, E, FileSystem | Scope.Scope>
): void =>
  it(name, async (context) => {
    const missing = needs.programs?.find((program) => spawnSync(program, ["--help"]).error !== undefined)
    if (missing !== undefined && !process.env["CI"]) context.skip(`${missing} is not installed`)
    const test = Effect.gen(function* () {
      const isolation = yield* (yield* Sandbox.Sandbox).isolation
      if (needs.isolation !== undefined && isolation !== needs.isolation) return false
      yield* body()
      return true
    })
    const sandbox = Sandbox.layer({ isolation: needs.isolation, require: "process", readable: needs.readable })
    const ran = await Effect.runPromise(test.pipe(Effect.scoped, Effect.provide([NodeContext.layer, sandbox])))
    if (!ran) context.skip(`this machine does not allow ${needs.isolation}`)
  })
