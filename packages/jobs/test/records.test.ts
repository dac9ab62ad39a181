import * as Scripted from "@coder/delegates/Scripted"
import * as Mask from "@coder/host/Mask"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { FileSystem } from "@effect/platform/FileSystem"
import { expect, layer, vi } from "@effect/vitest"
import * as ConfigProvider from "effect/ConfigProvider"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { Delegate, Fix, Records, Solve } from "../src/index.js"
import { BOUNDS, pathOf } from "../src/internal/records/store.js"
import * as Writer from "../src/internal/records/writer.js"

const AGENT = fileURLToPath(new URL("../../delegates/test/fixtures/acpAgent.mjs", import.meta.url))

const folder = Effect.flatMap(FileSystem, (fs) => fs.makeTempDirectoryScoped())
const ownState = Layer.unwrapScoped(
  Effect.map(folder, (XDG_STATE_HOME) =>
    Layer.setConfigProvider(ConfigProvider.orElse(ConfigProvider.fromJson({ XDG_STATE_HOME }), ConfigProvider.fromEnv))
  )
)

const solve = Effect.flatMap(Scripted.model({ replies: ["def add(a, b):\n    return a + b\n"] }), (model) =>
  Solve.run({ task: "Implement add(a, b)." }, { model })
)

layer(NodeContext.layer, { excludeTestServices: true })((it) => {
  it.effect("a job keeps a record only under the layer, and a later version's is refused", () =>
    Effect.gen(function* () {
      expect([(yield* solve).run_id, yield* Records.list]).toEqual([null, []])
      const { run_id } = yield* Effect.provide(solve, Records.layer())
      expect(yield* Records.list).toMatchObject([{ run_id, status: "unverified", gens_spent: 1 }])
      yield* (yield* FileSystem).writeFileString(yield* pathOf(run_id ?? ""), '{"kind":"run","version":2}\n')
      expect((yield* Effect.flip(Records.read())).message).toContain("a later coder")
    }).pipe(Effect.provide(ownState))
  )

  it.scoped.each(["finished", "killed"])("what a %s run had to mask is never taken for the real thing", (ending) =>
    Effect.gen(function* () {
      vi.stubEnv("DB_PASSWORD", "hunter2-hunter2")
      yield* Effect.addFinalizer(() => Effect.sync(vi.unstubAllEnvs))
      const fs = yield* FileSystem
      const source = 'def guess():\n    return "hunter2-hunter2"\n'
      const model = yield* Scripted.model({ replies: [source, source] })
      const run = (resume?: string) =>
        Effect.provide(Solve.run({ task: "guess()" }, { model }), Records.layer({ resume }))
      const id = (yield* run()).run_id ?? ""
      const text = yield* fs.readFileString(yield* pathOf(id))
      expect(text).not.toContain("hunter2")
      const cut = text.slice(0, text.indexOf('{"kind":"end"')).replace(/"owner":"\w+"/, '"owner":"gone"')
      if (ending === "killed") yield* fs.writeFileString(yield* pathOf(id), cut)

      expect(yield* run(id)).toMatchObject(
        ending === "killed"
          ? { solution: source }
          : { solution: null, attempts: [{ error: expect.stringContaining("secret") }] }
      )
    }).pipe(Effect.provide(ownState))
  )

  it.scoped("a record that grows too large leaves out prompts, and still keeps replies", () =>
    Effect.gen(function* () {
      const { run_id } = yield* Effect.provide(solve, Records.layer())
      const write = yield* Effect.flatMap(Writer.open(run_id ?? ""), Effect.fromNullable).pipe(
        Effect.provideService(Mask.Mask, Mask.make({ code: Effect.succeed([]) }))
      )
      const place = { search: "code 1", attempt: 2, rung: "greedy", parent: null, delegate: "m" }
      const usage = { inputTokens: null, outputTokens: null, costUsd: null }
      yield* write({ kind: "said", ...place, messages: [{ role: "user", content: "x".repeat(BOUNDS.prompts) }] })
      yield* write({ kind: "reply", ...place, charges: [], usage, turn: 0, tools: false, reply: { text: "kept" } })
      const { truncated, attempts } = yield* Records.read()
      expect([truncated, attempts[1]?.messages]).toEqual([true, [{ role: "assistant", content: "kept" }]])
    }).pipe(Effect.provide(ownState))
  )

  it.scoped("an outside agent's runs are not repeated, and its patch to a secret file is not kept", () =>
    Effect.gen(function* () {
      const [fs, directory, journal] = [yield* FileSystem, yield* folder, join(yield* folder, "journal")]
      yield* fs.writeFileString(join(directory, ".env"), "PASSWORD=in-the-file\n")
      yield* fs.writeFileString(join(directory, "answer"), "no\n")
      const fix = (budget: number, resume: string | undefined, ...steps: ReadonlyArray<object>) =>
        Effect.flatMap(
          Delegate.open({
            name: "agent",
            type: "acp",
            command: process.execPath,
            args: [AGENT, JSON.stringify({ journal, steps })],
            env: { AGENT_API_KEY: "in-the-config" }
          }),
          (model) => Fix.run({ directory, commands: ["grep yes answer"], search: { budget, k: 1 } }, { model })
        ).pipe(Effect.provide(Records.layer({ resume })))

      const id = (yield* fix(2, undefined, { write: [".env", "gone\n"] }, { say: "in-the-config" })).run_id ?? ""
      const tool = { update: { sessionUpdate: "tool_call", toolCallId: "1", title: "Edit answer" } }
      yield* fix(3, id, tool, { write: ["answer", "yes\n"] })
      expect(yield* fix(4, id)).toMatchObject({ passed: true, gens_spent: 3, files: ["answer"] })
      expect((yield* fs.readFileString(journal)).match(/session\/prompt/g)).toHaveLength(3)
      expect(yield* fs.readFileString(yield* pathOf(id))).not.toContain("in-the-")
      expect(yield* fs.readFileString(journal)).not.toContain("in-the-file")
      expect((yield* Records.read()).attempts[2]?.messages).toContainEqual({ role: "tool", content: "Edit answer" })
    }).pipe(Effect.provide(ownState))
  )
})
