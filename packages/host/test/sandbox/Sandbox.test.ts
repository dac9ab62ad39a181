import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Logger from "effect/Logger"
import * as Option from "effect/Option"
import { execFileSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { afterAll, afterEach, type TestContext, vi } from "vitest"
import { asset } from "../../src/assets.js"
import * as Host from "../../src/Host.js"
import * as Policy from "../../src/JailPolicy.js"
import { keepWarm } from "../../src/Launcher.js"
import * as Sandbox from "../../src/Sandbox.js"
import { running, temporary } from "./world.js"

const root = temporary()
const cwd = Path.join(root, "work")
Fs.mkdirSync(cwd)
afterAll(() => Fs.rmSync(root, { recursive: true }))
afterEach(() => void vi.unstubAllEnvs())

const sandboxWith = (options: Sandbox.Options) => Effect.provide(Sandbox.Sandbox, Sandbox.layer(options))
const isolationWith = (options: Sandbox.Options) => Effect.flatMap(sandboxWith(options), (sandbox) => sandbox.isolation)
const run = (argv: ReadonlyArray<string>, extra: Partial<Sandbox.Command> = {}, options: Sandbox.Options = {}) =>
  Effect.flatMap(sandboxWith(options), (sandbox) =>
    sandbox.run({ argv, cwd, writable: [cwd], timeout: "2 minutes", ...extra })
  )
const skipOutsideCi = (context: TestContext, reason: string) =>
  process.env["CI"] ? Effect.dieMessage(reason) : Effect.sync(() => context.skip(reason))

describe("the level", () => {
  it.live("is capped by the variable, with one warning", () =>
    Effect.gen(function* () {
      vi.stubEnv("CODER_ISOLATION", "process")
      const logged: Array<unknown> = []
      const logger = Logger.replace(
        Logger.defaultLogger,
        Logger.make(({ message }) => logged.push(String(message)))
      )
      const { isolation } = yield* sandboxWith({})
      const levels = yield* Effect.provide(Effect.all([isolation, isolation], { concurrency: 2 }), logger)
      expect(levels).toEqual(["process", "process"])
      expect(logged).toEqual([expect.stringContaining("CODER_ISOLATION")])
    })
  )

  it.live("is refused when weaker than required, and nothing runs", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(run(["touch", "ran"], {}, { isolation: "process", require: "landlock" }))
      expect(error).toMatchObject({ reason: "runner", message: expect.stringContaining("requires landlock") })
      expect(Fs.existsSync(Path.join(cwd, "ran"))).toBe(false)
    })
  )

  it.live("is not `process` until that is accepted, and a yes is remembered", () =>
    Effect.gen(function* () {
      vi.stubEnv("XDG_STATE_HOME", Path.join(root, "state"))
      for (const ask of [undefined, () => Effect.succeed(false)]) {
        const error = yield* Effect.flip(run(["touch", "ran"], {}, { isolation: "process", ask }))
        expect(error).toMatchObject({ reason: "config", message: expect.stringContaining("require: process") })
      }
      expect(Fs.existsSync(Path.join(cwd, "ran"))).toBe(false)
      expect(yield* isolationWith({ isolation: "process", ask: () => Effect.succeed(true) })).toBe("process")
      expect(yield* isolationWith({ isolation: "process" })).toBe("process")
    })
  )

  it.live("names a setting that cannot work", () =>
    Effect.gen(function* () {
      expect((yield* Effect.flip(isolationWith({ memoryMb: 0 }))).message).toContain("memoryMb is 0")
      vi.stubEnv("CODER_ISOLATION", "docker")
      expect(yield* Effect.flip(isolationWith({}))).toMatchObject({
        reason: "config",
        message: expect.stringContaining("docker")
      })
    })
  )
})

describe("run", () => {
  it.live("gives each line with its stream, cut to 1 MiB", () =>
    Effect.gen(function* () {
      const lines = { stdout: [] as Array<string>, stderr: [] as Array<string> }
      const script = "printf 'é\\r\\n'; echo warning >&2; head -c 3000000 /dev/zero; printf '\\nlast'"
      yield* run(["sh", "-c", script], { onLine: (line, stream) => lines[stream].push(line) })
      expect(lines.stdout.map((line) => (line.length > 9 ? line.length : line))).toEqual(["é", 1 << 20, "last"])
      expect(lines.stderr).toEqual(["warning"])
    })
  )

  it.live("cuts the output at a whole character", () =>
    Effect.gen(function* () {
      const { output } = yield* run(["printf", "€".repeat(1000)], {}, { maxOutputKb: 1 })
      expect(output).toBe("€".repeat(341))
    })
  )

  it.live("leaves no process when interrupted", () =>
    Effect.gen(function* () {
      const token = randomUUID()
      const started = yield* Effect.makeLatch()
      const argv = ["sh", "-c", "trap '' TERM; echo up; sleep 120; :", token]
      const fiber = yield* Effect.fork(run(argv, { onLine: () => started.unsafeOpen() }))
      yield* started.await
      yield* Fiber.interrupt(fiber)
      expect(running(token)).toEqual([])
    })
  )

  it.live.skipIf(process.platform !== "linux")("leaves no process when the command kills its supervisor", () =>
    Effect.gen(function* () {
      const token = randomUUID()
      // A killed supervisor cannot remove its private folder.
      vi.stubEnv("TMPDIR", root)
      const argv = ["sh", "-c", "(sleep 120; :) & kill -9 $PPID; wait", token]
      expect(yield* run(argv, {}, { isolation: "process", require: "process" })).toMatchObject({
        exitCode: -1,
        timedOut: false
      })
      expect(running(token)).toEqual([])
    })
  )

  it.live("keeps a launcher for the scope, replaces one that died, and carries nothing over", (context) =>
    Effect.gen(function* () {
      if ((yield* isolationWith({})) === "process") return yield* skipOutsideCi(context, "no jail here")
      const launchers = () =>
        execFileSync("ps", ["--ppid", String(process.pid), "-ww", "-o", "pid=,args="], { encoding: "utf8" })
          .split("\n")
          .filter((line) => line.includes("launcher.py"))
          .map((line) => Number.parseInt(line))
      const leftovers = run(["sh", "-c", 'ls -A "$HOME"; echo "[$WORD]"'])

      yield* Effect.gen(function* () {
        yield* keepWarm
        const script = 'touch "$HOME/left"; head -c 3000000 /dev/zero'
        expect(yield* run(["sh", "-c", script], { env: { WORD: "first" } })).toMatchObject({ outputBytes: 3_000_000 })
        const kept = launchers()
        expect(kept).toHaveLength(1)
        expect(yield* leftovers).toMatchObject({ exitCode: 0, output: "[]\n" })
        expect(launchers()).toEqual(kept)

        for (const pid of kept) process.kill(pid, "SIGKILL")
        yield* Effect.promise(() => vi.waitUntil(() => kept.every((pid) => !Fs.existsSync(`/proc/${pid}`)), 60_000))
        expect(yield* leftovers).toMatchObject({ exitCode: 0, output: "[]\n" })
        expect(yield* run(["yes"], { timeout: "100 millis" })).toMatchObject({ timedOut: true })
        expect(yield* leftovers).toMatchObject({ exitCode: 0, output: "[]\n" })
      }).pipe(Effect.scoped)
      expect(launchers()).toEqual([])
    })
  )

  it.live("names a mount that cannot be made", (context) =>
    Effect.gen(function* () {
      if ((yield* isolationWith({})) !== "namespaces") return yield* skipOutsideCi(context, "no namespaces here")
      const error = yield* Effect.flip(run(["true"], { mounts: [{ source: `${root}/absent`, target: "/app" }] }))
      expect(error.message).toContain("absent")
    })
  )
})

describe.each(["namespaces", "landlock"] as const)("at %s", (isolation) => {
  const available = (context: TestContext) =>
    Effect.catchAll(isolationWith({ isolation, require: isolation }), (error) => skipOutsideCi(context, error.message))

  const runtimes = [
    ["node", "-e", "new WebAssembly.Memory({ initial: 1 })"],
    ["go", "version"],
    ["rustc", "--version"],
    ["java", "-version"],
    ["git", "config", "--list"]
  ] as const
  for (const argv of runtimes) {
    it.live(`${argv[0]} starts under a small memory limit`, (context) =>
      Effect.gen(function* () {
        yield* available(context)
        if (Option.isNone(yield* Host.which(argv[0]))) yield* skipOutsideCi(context, `${argv[0]} is not installed`)
        expect(yield* run(argv, {}, { isolation, memoryMb: 200 })).toMatchObject({ exitCode: 0 })
      })
    )
  }

  for (const abi of isolation === "landlock" ? [[], ["2"]] : [[]]) {
    it.live(`a warm process forks confined children${abi.length > 0 ? ", with an early Landlock" : ""}`, (context) =>
      Effect.gen(function* () {
        yield* available(context)
        const canary = Path.join(root, "canary")
        Fs.writeFileSync(canary, "canary")
        const readable = isolation === "landlock" ? [canary] : []
        const policy = Policy.at(isolation, { memoryMb: 256 }, { cwd, writable: [cwd], readable })
        const script = Path.join(import.meta.dirname, "forks.py")
        const result = yield* Host.run({
          argv: ["python3", "-B", script, asset("python"), JSON.stringify(policy), canary, ...abi]
        })
        expect(result.stderr).toBe("")
        const allowed = { writeTemp: true, truncateTemp: true, signalOwn: true }
        const denied = {
          inheritedDescriptor: false,
          leftover: false,
          allocate: false,
          signalOutside: false,
          truncateOutside: false
        }
        const seen = { code: 7, ...allowed, ...denied }
        const woken = "it used more than 256 MB of memory"
        expect(JSON.parse(result.stdout.toString())).toEqual({ runs: [seen, seen], killed: -9, woken })
        expect(Fs.readFileSync(canary, "utf8")).toBe("canary")
      })
    )
  }
})
