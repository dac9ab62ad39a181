import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import type { Scope } from "effect/Scope"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { text } from "node:stream/consumers"
import { afterAll, vi } from "vitest"
import * as Host from "../../src/Host.js"
import { running, temporary } from "./world.js"

const cache = temporary()
vi.stubEnv("CODER_CACHE_DIR", cache)
vi.stubEnv("UNWANTED", "set")
afterAll(() => Fs.rmSync(cache, { recursive: true }))

describe("run", () => {
  it.live("passes bytes, variables and the exit code", () =>
    Effect.gen(function* () {
      const argv = ["sh", "-c", 'cat; echo "$ADDED,$UNWANTED" >&2; exit 4']
      const stdin = Buffer.alloc(1 << 20, 0xff)
      const result = yield* Host.run({ argv, stdin, env: { ADDED: "é", UNWANTED: undefined } })
      expect([result.exitCode, result.stdout.equals(stdin), result.stderr]).toEqual([4, true, "é,\n"])
    })
  )

  it.live("fails at the timeout", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(Host.run({ argv: ["sleep", "120"], timeout: "50 millis" }))
      expect(error.message).toBe("sleep 120 did not finish within 50ms.")
    })
  )
})

it.scopedLive("names a missing program or folder", () =>
  Effect.gen(function* () {
    expect(yield* Host.which("no-such-program")).toEqual(Option.none())
    expect(Path.basename(Option.getOrThrow(yield* Host.which("sh")))).toBe("sh")
    for (const start of [Host.run, (command: Host.Command) => Effect.asVoid(Host.spawn(command))]) {
      const failure = (command: Host.Command) => Effect.flip<unknown, Error, Scope>(start(command))
      expect((yield* failure({ argv: ["no-such-program"] })).message).toContain("no-such-program: it was not found")
      expect((yield* failure({ argv: ["sh"], cwd: `${cache}/absent` })).message).toContain("absent does not exist")
    }
  })
)

describe("spawn", () => {
  it.scopedLive("talks to the program itself", () =>
    Effect.gen(function* () {
      const child = yield* Host.spawn({ argv: ["sh", "-c", 'read word; echo "$word $$"; exit 5'] })
      child.stdin.end("hello\n")
      expect(yield* Effect.promise(() => text(child.stdout))).toBe(`hello ${child.pid}\n`)
      expect(yield* child.exit).toBe(5)
    })
  )

  it.live.skipIf(process.platform !== "linux")("ends descendants in other sessions with the scope", () =>
    Effect.gen(function* () {
      const token = randomUUID()
      yield* Effect.gen(function* () {
        const child = yield* Host.spawn({
          argv: ["sh", "-c", `(setsid sh -c 'echo up; sleep 120; :' ${token} &); cat`]
        })
        yield* Effect.promise(() => once(child.stdout, "data"))
      }).pipe(Effect.scoped)
      expect(running(token)).toEqual([])
    })
  )
})

describe("cached", () => {
  const write = (name: string) => (directory: string) =>
    Effect.sync(() => Fs.appendFileSync(Path.join(directory, name), "built"))

  it.live("builds once for callers that come together", () =>
    Effect.gen(function* () {
      let builds = 0
      const folder = Host.cached("tools/one", () =>
        Effect.delay(
          Effect.sync(() => builds++),
          "50 millis"
        )
      )
      const folders = yield* Effect.all([folder, folder, folder], { concurrency: 3 })
      expect([builds, ...new Set(folders)]).toEqual([1, Path.join(cache, "tools/one")])
    })
  )

  it.live("starts afresh after a failure or an interruption", () =>
    Effect.gen(function* () {
      yield* Effect.flip(Host.cached("two", (directory) => Effect.zipRight(write("failed")(directory), Effect.fail(1))))
      const started = yield* Effect.makeLatch()
      const hang = (directory: string) => Effect.all([write("half")(directory), started.open, Effect.never])
      const fiber = yield* Effect.fork(Host.cached("two", hang))
      yield* started.await
      yield* Fiber.interrupt(fiber)
      expect(Fs.readdirSync(yield* Host.cached("two", write("whole")))).toEqual([".coder-built", "whole"])
    })
  )

  it.live("refuses a name that leaves the cache", () =>
    Effect.gen(function* () {
      for (const name of ["", "../beside"]) {
        expect((yield* Effect.flip(Host.cached(name, write("x")))).reason).toBe("config")
      }
    })
  )
})
