import { temporaryFolder } from "@coder/host/Disk"
import { mark } from "@coder/host/Owner"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import { buildSync } from "esbuild"
import { spawnSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { recover } from "../src/Journal.js"
import * as Workspace from "../src/Workspace.js"
import { edit, folder, git, read, repository, scenario, write } from "./workspace/project.js"

let state = ""
beforeEach(() => void vi.stubEnv("XDG_STATE_HOME", (state = folder({}))))
afterEach(() => void vi.unstubAllEnvs())

const journals = () =>
  Fs.readdirSync(state, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".json"))

const warnings = <E, R>(work: Effect.Effect<unknown, E, R>) => {
  const said: Array<string> = []
  const logger = Logger.make(({ message }) => void said.push(String(message)))
  return Effect.map(Effect.provide(work, Logger.replace(Logger.defaultLogger, logger)), () => said.join("\n"))
}

/** Each path with its mode and content. */
const contents = (directory: string): Record<string, string> =>
  Object.fromEntries(
    Fs.readdirSync(directory, { recursive: true, encoding: "utf8" }).map((path) => {
      const info = Fs.lstatSync(Path.join(directory, path))
      return [path, `${info.mode.toString(8)} ${info.isFile() ? read(directory, path) : ""}`]
    })
  )

describe("a patch that is killed while it is written", () => {
  const BEFORE = { "a.sh": "a1\n", "b.txt": "b1\n", "old/gone": "moved\n", swap: "file\n" }
  const AFTER = {
    "a.sh": "a2\n",
    "b.txt": "b2\n",
    "old/gone": null,
    "new/here": "moved\n",
    swap: null,
    "swap/in": "in\n"
  }

  const project = () => {
    const directory = folder(BEFORE)
    Fs.chmodSync(Path.join(directory, "a.sh"), 0o750)
    return directory
  }

  const prepare = Effect.gen(function* () {
    const outfile = Path.join(folder({}), "killedApply.mjs")
    // One file starts several times sooner than the sources do.
    buildSync({
      entryPoints: [fileURLToPath(new URL("workspace/killedApply.ts", import.meta.url))],
      banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url)' },
      bundle: true,
      conditions: ["@coder/source"],
      platform: "node",
      format: "esm",
      outfile
    })
    const snapshot = yield* Workspace.snapshot(project())
    const patch = yield* snapshot.diff(yield* edit(snapshot, AFTER))
    const before = contents(snapshot.directory)
    yield* snapshot.writeBack(patch)
    const temporary = folder({})
    const killedAt = (step: number) => {
      const directory = project()
      const env = { ...process.env, TMPDIR: temporary }
      const { signal, status, stderr } = spawnSync(process.execPath, [outfile, directory, patch.diff, `${step}`], {
        env
      })
      expect(signal ?? status, stderr.toString()).toBeOneOf(["SIGKILL", 0])
      return signal === null ? undefined : directory
    }
    return { before, after: contents(snapshot.directory), killedAt, temporary }
  })

  scenario("leaves whole files at every step, and the next command finishes or undoes it", {}, () =>
    Effect.gen(function* () {
      const { before, after, killedAt, temporary } = yield* prepare
      const outcomes = new Set<string>()
      for (let step = 2, directory = killedAt(step); directory !== undefined; directory = killedAt(++step)) {
        const left = contents(directory)
        for (const path of ["a.sh", "b.txt"]) expect([before[path], after[path]]).toContain(left[path])
        expect(left["old/gone"] ?? left["new/here"]).toBe(before["old/gone"])

        const said = yield* warnings(recover(directory))
        const outcome = /finished|undone|before it wrote/.exec(said)?.[0] ?? said
        outcomes.add(outcome)
        expect(contents(directory), `step ${step}`).toEqual(outcome === "finished" ? after : before)
        expect(journals()).toEqual([])
      }
      expect([...outcomes]).toEqual(["before it wrote", "undone", "finished"])
      expect(Fs.readdirSync(temporary)).toEqual([])
    })
  )

  scenario("is undone round a file that the user changed since, which stays as it is", {}, () =>
    Effect.gen(function* () {
      const { before, killedAt } = yield* prepare
      for (const step of [7, 11, 14, 18]) {
        const directory = killedAt(step) ?? expect.unreachable()
        write(directory, { "b.txt": "the user's\n" })
        expect(yield* warnings(Workspace.snapshot(directory))).toMatch(/undone, except .*: b\.txt\.$/)
        expect(contents(directory)).toEqual({ ...before, "b.txt": expect.stringContaining("the user's") })
      }
    })
  )

  scenario("is left alone while its owner may be alive, and by other projects", {}, () =>
    Effect.gen(function* () {
      const { after, killedAt } = yield* prepare
      const directory = killedAt(7) ?? expect.unreachable()
      const left = contents(directory)
      expect(yield* warnings(recover(project()))).toBe("")
      const journal = Path.join(state, journals()[0] ?? "")
      const alive = journal.replace(/p\d+-(?=[^/]*$)/, `p${process.ppid}-`)
      Fs.renameSync(journal, alive)
      expect(yield* warnings(recover(directory))).toContain("Another process")
      expect(contents(directory)).toEqual(left)

      Fs.utimesSync(alive, 0, 0)
      expect(yield* warnings(recover(Path.join(directory, "old")))).toContain("finished")
      expect(contents(directory)).toEqual(after)
    })
  )
})

describe("a patch", () => {
  scenario("is written, with a warning, where no journal can be kept", {}, () =>
    Effect.gen(function* () {
      write(state, { coder: "a file" })
      const snapshot = yield* Workspace.snapshot(folder({ a: "1" }))
      const patch = yield* snapshot.diff(yield* edit(snapshot, { a: "2" }))
      expect(yield* warnings(snapshot.writeBack(patch))).toContain("XDG_STATE_HOME")
      expect(read(snapshot.directory, "a")).toBe("2")
    })
  )

  scenario("neither replaces nor deletes a read-only file", {}, () =>
    Effect.gen(function* () {
      const directory = folder({ a: "1", locked: "1" })
      Fs.chmodSync(Path.join(directory, "locked"), 0o444)
      const before = contents(directory)
      const snapshot = yield* Workspace.snapshot(directory)
      for (const locked of ["2", null]) {
        const patch = yield* snapshot.diff(yield* edit(snapshot, { a: "2", locked }))
        expect((yield* Effect.flip(snapshot.writeBack(patch))).message).toContain("read-only: locked.")
        expect(contents(directory)).toEqual(before)
      }
    })
  )

  scenario("cannot take a path that a sparse checkout leaves out", {}, () =>
    Effect.gen(function* () {
      const directory = repository({ "in/a": "1\n", "out/b": "1\n" })
      git(directory, "sparse-checkout", "set", "in")
      const snapshot = yield* Workspace.snapshot(directory)
      for (const path of ["out/b", "out", "out/b/c"]) {
        const diff = `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+2\n`
        expect((yield* Effect.flip(edit(snapshot, { [path]: "2\n" }))).message).toContain("sparse checkout")
        expect((yield* Effect.flip(snapshot.writeBack({ diff, changes: [] }))).message).toContain("sparse checkout")
      }
      yield* snapshot.writeBack(yield* snapshot.diff(yield* edit(snapshot, { "out/new": "2\n" })))
      expect(Fs.readdirSync(Path.join(directory, "out"))).toEqual(["new"])
    })
  )
})

it("clears only those temporary folders whose marked owner is dead", () => {
  const dead = mark.replace(/\d+$/, `${spawnSync("true").pid}`)
  const kept = [`coder-tests-${mark}-a`, `coder-tests-${dead.replace(/^./, "x")}-a`, "coder-tests-a", `other-${dead}-a`]
  const temporary = folder(Object.fromEntries([...kept, `coder-tests-${dead}-a`].map((name) => [`${name}/file`, ""])))
  const link = `coder-link-${dead}-a`
  Fs.symlinkSync("coder-tests-a", Path.join(temporary, link))
  vi.stubEnv("TMPDIR", temporary)
  Effect.runSync(Effect.scoped(temporaryFolder("tests")))
  expect(Fs.readdirSync(temporary).sort()).toEqual([...kept, link].sort())
})
