import * as Host from "@coder/host/Host"
import * as Sandbox from "@coder/host/Sandbox"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as FileSystem from "@effect/platform/FileSystem"
import { expect, layer } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Logger from "effect/Logger"
import * as Schedule from "effect/Schedule"
import { readdirSync, writeFileSync } from "node:fs"
import * as Path from "node:path"
import { vi } from "vitest"
import * as Pytest from "../src/Pytest.js"
import { ADD, adding, FIVE, lines, SUBTRACT } from "./pytest/case.js"

/** The warm workers that this process has started. */
const workers = Effect.map(Host.run({ argv: ["ps", "-A", "-ww", "-o", "pid=,ppid=,args="] }), ({ stdout }) =>
  stdout
    .toString()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .flatMap(([pid, parent, ...argv]) =>
      Number(parent) === process.pid && argv.at(-2) === "serve" ? [Number(pid)] : []
    )
)

/** Points an environment variable at a new folder, for the scope. */
const folderFor = (name: string) =>
  Effect.gen(function* () {
    const folder = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped()
    vi.stubEnv(name, folder)
    yield* Effect.addFinalizer(() => Effect.sync(() => vi.unstubAllEnvs()))
    return folder
  })

const passes = (candidate: string, options: Partial<Pytest.Options> = {}) =>
  Effect.map(Pytest.verifier({ tests: FIVE, ...options }).verify(candidate), (verdict) => verdict.passed)

layer(NodeContext.layer, { excludeTestServices: true })("the warm worker", (it) => {
  it.scoped("lasts for the preflight's scope, is replaced if it dies, and leaves nothing", () =>
    Effect.gen(function* () {
      const temporary = yield* folderFor("TMPDIR")
      const verifier = Pytest.verifier({ tests: FIVE })
      yield* Effect.scoped(
        Effect.gen(function* () {
          yield* verifier.preflight ?? Effect.void
          const first = yield* workers
          expect((yield* verifier.verify(ADD)).passed).toBe(true)
          expect(first).toHaveLength(1)
          expect(yield* workers).toEqual(first)

          for (const pid of first) process.kill(pid, "SIGKILL")
          expect((yield* verifier.verify(ADD)).passed).toBe(true)
          expect(yield* workers).toHaveLength(1)
        })
      )
      expect(yield* workers).toEqual([])
      expect(readdirSync(temporary)).toEqual([])
    })
  )

  it.scoped("leaves nothing when interrupted", () =>
    Effect.gen(function* () {
      const temporary = yield* folderFor("TMPDIR")
      const fiber = yield* Effect.fork(passes(adding("open('began', 'w'); time.sleep(600)", "import time")))
      const began = Effect.try(() => readdirSync(temporary, { recursive: true }).join().includes("began"))
      yield* Effect.repeat(
        Effect.orElseSucceed(began, () => false),
        { until: (seen) => seen, schedule: Schedule.spaced("50 millis") }
      )
      yield* Fiber.interrupt(fiber)
      expect(yield* workers).toEqual([])
      expect(readdirSync(temporary)).toEqual([])
    })
  )

  it.effect("serves many tasks at once under the layer", () =>
    Effect.gen(function* () {
      const candidates = Array.from({ length: 20 }, (_, index) => (index % 2 === 0 ? ADD : SUBTRACT))
      const results = yield* Effect.forEach(candidates, (each) => passes(each), { concurrency: "unbounded" })
      expect(results).toEqual(candidates.map((each) => each === ADD))
      expect(yield* workers).toHaveLength(1)
    }).pipe(Effect.provide(Pytest.layer))
  )

  it.scoped("runs each call under its own sandbox, and ignores the config above its folder", () =>
    Effect.gen(function* () {
      const temporary = yield* folderFor("TMPDIR")
      writeFileSync(Path.join(temporary, "conftest.py"), "raise SystemExit")
      writeFileSync(Path.join(temporary, "pytest.ini"), "[pytest]\naddopts = --no-such-flag")
      const support = [Path.join(yield* folderFor("CODER_CANARY"), "conftest.py")]
      writeFileSync(support[0] ?? "", "")
      const candidate = adding("return a + b + ('CODER_CANARY' in os.environ)", "import os")

      for (const isolation of ["namespaces", "landlock", "process"] as const) {
        const both = Effect.all([passes(candidate), passes(candidate, { support })])
        expect(yield* Effect.provide(both, Sandbox.layer({ isolation, require: "process" }))).toEqual([true, true])
      }
      expect(yield* Effect.provide(passes(candidate), Sandbox.layer({ env: ["CODER_CANARY"] }))).toBe(false)
    }).pipe(Effect.provide(Pytest.layer))
  )

  it.scoped("sets pytest up once for an interpreter that has none, beside the user's packages and plugins", () =>
    Effect.gen(function* () {
      const fs = yield* FileSystem.FileSystem
      const python = Path.join(yield* folderFor("CODER_CACHE_DIR"), "venv")
      yield* Host.run({ argv: [(yield* Pytest.toolchain()).python, "-m", "venv", "--without-pip", python] })
      const site = Path.join(python, "lib", readdirSync(Path.join(python, "lib"))[0] ?? "", "site-packages")
      yield* fs.makeDirectory(Path.join(site, "mine-1.dist-info"))
      writeFileSync(Path.join(site, "mine-1.dist-info/METADATA"), "Name: mine\nVersion: 1\n")
      writeFileSync(Path.join(site, "mine-1.dist-info/entry_points.txt"), "[pytest11]\nmine = mine\n")
      writeFileSync(Path.join(site, "mine.py"), lines("import pytest", "@pytest.fixture", "def five(): return 5"))
      const tests = lines("from solution import add", "def test_a(five): assert add(2, 3) == five")

      const logged: Array<string> = []
      const logger = Logger.replace(
        Logger.defaultLogger,
        Logger.make(({ message }) => logged.push(String(message)))
      )
      const both = Effect.all([passes(ADD, { tests, python }), passes(ADD, { tests, python, warm: false })])
      expect(yield* Effect.provide(both, logger)).toEqual([true, true])
      expect(logged.filter((line) => line.includes("has no pytest"))).toHaveLength(1)
      expect((yield* Pytest.toolchain({ python })).pytestVersion).toBeUndefined()
    })
  )
})
