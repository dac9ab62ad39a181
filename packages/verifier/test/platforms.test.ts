/** Loads the verifier with Node reporting a platform. That shows which way coder goes there, not that it works. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { afterEach, expect, it, onTestFinished, vi } from "vitest"

// A folder cannot be read as a config file either.
vi.mock("node:os", async (original) => ({ ...(await original<typeof Os>()), devNull: "/" }))

const real = process.platform
const on = (platform: NodeJS.Platform): void => {
  vi.resetModules()
  Object.defineProperty(process, "platform", { value: platform })
}
afterEach(() => {
  on(real)
  vi.unstubAllEnvs()
})

/** An empty folder, which is all of `PATH`. */
const machine = (): string => {
  const folder = Fs.mkdtempSync(Path.join(Os.tmpdir(), "coder-test-"))
  onTestFinished(() => Fs.rmSync(folder, { recursive: true }))
  vi.stubEnv("PATH", folder)
  vi.stubEnv("PATHEXT", ".exe;.cmd")
  return folder
}

// cross-spawn reads the platform once, so the tests that need it come first.
it("on Windows, starts a .cmd program through the shell, and ends when there is no such program", async () => {
  on("win32")
  const Host = await import("@coder/host/Host")
  const folder = machine()
  Fs.writeFileSync(Path.join(folder, "npm.cmd"), "")
  Fs.writeFileSync(Path.join(folder, "shell"), `#!/bin/sh\nprintf '%s' "$*"\nexit 1\n`, { mode: 0o755 })
  vi.stubEnv("comspec", Path.join(folder, "shell"))
  const found = await Effect.runPromise(Host.run({ argv: ["npm", "a&b"] }))
  expect([found.exitCode, found.stdout.toString()]).toEqual([1, expect.stringMatching(/\/c .*npm\.cmd" "a&b"/)])
  expect((await Effect.runPromise(Host.run({ argv: ["missing"] }))).exitCode).toBe(127)
})

it("on Windows, gives git a config that it can read", async () => {
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim()
  on("win32")
  const Git = await import("../src/Git.js")
  const folder = machine()
  for (const name of ["git", "git.exe"]) Fs.symlinkSync(git, Path.join(folder, name))
  const home = Fs.mkdtempSync(Path.join(folder, "home"))
  const listed = Effect.flatMap(Git.create(home), ({ run }) => run(["config", "--global", "--list"]))
  expect(await Effect.runPromise(listed)).toHaveLength(0)
})

it.each<[NodeJS.Platform, string, ReadonlyArray<string>]>([
  ["win32", String.raw`.venv\Scripts\pytest tests\unit` + "\\", [String.raw`.venv\Scripts\pytest`, "tests\\unit\\"]],
  [
    "win32",
    String.raw`"C:\my dir\a" \\host\b 'c\d' "say \"it's\""`,
    ["C:\\my dir\\a", "\\\\host\\b", "c\\d", `say "it's"`]
  ],
  ["darwin", String.raw`pytest my\ tests`, ["pytest", "my tests"]]
])("on %s, splits %s", async (platform, command, expected) => {
  on(platform)
  const { words } = await import("../src/internal/testing/command/words.js")
  expect(words(command)).toEqual(Either.right(expected))
})

it.each<[NodeJS.Platform, string]>([
  ["win32", "Scripts"],
  ["darwin", "bin"]
])("on %s, takes a virtual environment's programs from %s", async (platform, name) => {
  on(platform)
  const { project } = await import("../src/languages/python/project/index.js")
  const root = machine()
  for (const chosen of ["VIRTUAL_ENV", "CONDA_PREFIX"]) vi.stubEnv(chosen, "")
  const dependencies = [{ path: ".venv", source: Path.join(root, ".venv") }]
  const tools = await Effect.runPromise(
    project.open({ root, directory: root, prefix: "", files: [], programs: [], dependencies, shared: dependencies })
  )
  expect(tools.programs?.before).toEqual([Path.join(root, ".venv", name)])
})
