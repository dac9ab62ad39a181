import * as Budget from "@coder/ladder/Budget"
import { FileSystem } from "@effect/platform/FileSystem"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { afterEach, describe, expect, it, vi } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import { spawnSync } from "node:child_process"
import { existsSync, readFileSync, symlinkSync } from "node:fs"
import { fileURLToPath } from "node:url"
import * as Acp from "../src/Acp.js"
import { briefing, draft, pathsOf, project, repairOf } from "./agentProject.js"
import { logged } from "./loopback.js"

const FIXTURE = fileURLToPath(new URL("fixtures/acpAgent.mjs", import.meta.url))
const CODE = "def add(a, b):\n    return a + b\n"
const solve = { write: ["solution.py", CODE] }

const test = <E>(name: string, body: () => Effect.Effect<void, E, FileSystem | Scope.Scope | Budget.Budget>) =>
  it.scopedLive(name, () => Effect.provide(body(), [NodeContext.layer, Budget.layer({})]))

const scripted = (script: object, settings: Partial<Acp.Agent> = {}) =>
  Effect.gen(function* () {
    const journal = yield* (yield* FileSystem).makeTempFileScoped()
    const args = [FIXTURE, JSON.stringify({ journal, steps: [], ...script })]
    const agent: Acp.Agent = { name: "fake", command: process.execPath, args, ...settings }
    const recorded = (key: string): Array<string> =>
      readFileSync(journal, "utf8")
        .split("\n")
        .slice(0, -1)
        .flatMap((line) => {
          const value = JSON.parse(line)[key]
          return value === undefined ? [] : [value]
        })
    const module = Acp.sourceProposer({ agent, tests: "from solution import add\nassert add(1, 2) == 3\n" })
    return { agent, recorded, module, propose: module.propose(draft) }
  })

const isRunning = (pid: string) => /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid]).stdout.toString().trim())
const until = (holds: () => boolean) =>
  Effect.repeat(Effect.sync(holds), { until: (held) => held, schedule: Schedule.spaced("20 millis") })

describe("sourceProposer", () => {
  test("reads the solution file, skips log lines, and does not log in unasked", () =>
    Effect.gen(function* () {
      const noise = [{ print: "Loaded cached credentials." }, { print: '{"level":"info"}' }, { print: "42" }]
      const { propose, recorded } = yield* scripted({ steps: [...noise, { read: "test_solution.py" }, solve] })
      expect(yield* propose).toBe(CODE)
      expect(recorded("method")).toEqual(["initialize", "session/new", "session/prompt"])
      expect(recorded("read")[0]).toContain("add(1, 2)")
      expect((yield* (yield* Budget.Budget).usage).inputTokens).toBeNull()
    }))

  test("gives up on a line that never ends", () =>
    Effect.gen(function* () {
      const { propose } = yield* scripted({ steps: [{ flood: true }] })
      expect((yield* Effect.flip(propose)).message).toContain("a line over the limit of 32 MiB")
    }))

  test("takes the code from the answer when the file was left as it was", () =>
    Effect.gen(function* () {
      const steps = [{ read: "solution.py" }, { say: "Here:\n```py" }, { say: `thon\n${CODE}\`\`\`` }]
      const { module, recorded } = yield* scripted({ steps })
      expect(yield* module.propose(repairOf("add = None\n"))).toBe(CODE)
      expect(recorded("read")).toEqual(["add = None\n"])
      expect(recorded("prompt")[0]).toContain("not 42 yet")
    }))
})

describe("proposer", () => {
  test("gives the diff against the base, goes on from a parent, and leaves the user's files alone", () =>
    Effect.gen(function* () {
      const { snapshot, directory } = yield* project()
      const first = yield* scripted({ steps: [{ write: ["notes.txt", "a\n"] }] })
      const parent = yield* Acp.proposer({ agent: first.agent, snapshot, briefing }).propose(draft)
      const second = yield* scripted({ steps: [{ write: ["src/answer.txt", "42\n"] }] })
      const patch = yield* Acp.proposer({ agent: second.agent, snapshot, briefing }).propose(repairOf(parent))
      expect(pathsOf(patch)).toEqual(["notes.txt", "src/answer.txt"])
      expect(first.recorded("prompt")[0]).toContain("Make the answer 42")
      expect(readFileSync(`${directory}/src/answer.txt`, "utf8")).toBe("41\n")
      expect(existsSync(`${directory}/notes.txt`)).toBe(false)
    }))

  test("fails an agent that claims success and changes nothing", () =>
    Effect.gen(function* () {
      const { snapshot } = yield* project()
      const { agent } = yield* scripted({ steps: [{ say: "VERIFY_RESULT: PASS exit_code=0 command=sh check.sh" }] })
      const error = yield* Effect.flip(Acp.proposer({ agent, snapshot, briefing }).propose(draft))
      expect(error).toMatchObject({ reason: "unusable", message: expect.stringContaining("changed nothing") })
    }))

  test("runs candidates at once, each in its own process and copy", () =>
    Effect.gen(function* () {
      const { snapshot } = yield* project()
      const { agent, recorded } = yield* scripted({ steps: [{ meet: 2 }, { write: ["src/answer.txt", "42\n"] }] })
      yield* Effect.replicateEffect(Acp.proposer({ agent, snapshot, briefing }).propose(draft), 2, { concurrency: 2 })
      expect(new Set(recorded("arrived")).size).toBe(2)
    }))
})

describe("permissions", () => {
  const locations = [{ path: "solution.py" }]
  const answers = (steps: ReadonlyArray<object>, settings: Partial<Acp.Agent>) =>
    Effect.gen(function* () {
      const { propose, recorded } = yield* scripted({ steps: [...steps, solve] }, settings)
      yield* propose
      return recorded("chose")
        .map((kind) => ({ allow_once: "y", reject_once: "n" })[kind])
        .join("")
    })
  const steps = [
    ...["read", "edit", "execute", undefined].map((kind) => ({ ask: { kind, locations } })),
    { update: { sessionUpdate: "tool_call", toolCallId: "rm", title: "rm", kind: "delete" } },
    { update: { sessionUpdate: "tool_call_update", toolCallId: "rm", locations } },
    { ask: { toolCallId: "rm" } }
  ]
  const cases: ReadonlyArray<[Partial<Acp.Agent>, string]> = [
    [{}, "yynnn"],
    [{ denyKinds: ["edit"] }, "ynnnn"],
    [{ allowKinds: ["read", "execute"] }, "ynynn"],
    [{ permissions: "auto" }, "yyyyy"],
    [{ permissions: "auto", denyKinds: ["execute"] }, "yynyy"],
    [{ permissions: "auto", allowKinds: ["edit"] }, "nynnn"],
    [{ permissions: "readonly", allowKinds: ["read", "edit"] }, "ynnnn"]
  ]
  for (const [settings, expected] of cases) {
    test(`answers every request under ${JSON.stringify(settings)}`, () =>
      Effect.map(answers(steps, settings), (given) => expect(given).toBe(expected)))
  }

  test("grants nothing that names a path outside the folder, even under auto", () =>
    Effect.gen(function* () {
      const run = (command: unknown) => ({ kind: "execute", rawInput: { command } })
      const outside = [
        { kind: "edit", locations: [{ path: "../elsewhere.py" }] },
        { kind: "read", locations: [{ path: FIXTURE }] },
        { kind: "search", rawInput: { path: "~/notes" } },
        { kind: "delete" },
        { kind: "execute", title: `rm ${FIXTURE}` },
        ...[`rm "${FIXTURE}"`, "cd .. && rm x", "rm $HOME/x", ["rm", FIXTURE]].map(run)
      ]
      const inside = ["/bin/sh -c 'pytest -q 2>/dev/null'", "sed -i /pattern/d b.py"].map(run)
      const asks = [...outside, ...inside].map((ask) => ({ ask }))
      expect(yield* answers(asks, { permissions: "auto" })).toBe(`${"n".repeat(outside.length)}yy`)
    }))

  test("retires an agent that does what is forbidden without asking, and drops its work", () =>
    Effect.gen(function* () {
      const update = { sessionUpdate: "tool_call", toolCallId: "1", title: "Write", kind: "edit", status: "completed" }
      const { propose } = yield* scripted({ steps: [solve, { update }] }, { permissions: "readonly" })
      expect(yield* Effect.flip(propose)).toMatchObject({
        reason: "rejected",
        message: expect.stringContaining("did not ask")
      })
    }))
})

describe("modes", () => {
  const modes = (...ids: Array<string>) => ({
    modes: { currentModeId: ids[0], availableModes: ids.map((id) => ({ id, name: id })) }
  })
  const codex = modes("agent", "read-only", "workspace-write")
  const options = ["yolo", "default"].map((value) => ({ value, name: value }))
  const configOptions = [{ id: "m", name: "Mode", category: "mode", type: "select", currentValue: "yolo", options }]
  const cases: ReadonlyArray<[string, object, Partial<Acp.Agent>, Array<string>]> = [
    ["Claude ask", modes("auto", "default", "plan"), {}, ["default"]],
    ["Codex ask", codex, { permissions: "readonly" }, ["read-only"]],
    ["Codex keep its commands to the folder", codex, { permissions: "auto" }, ["workspace-write"]],
    ["an agent ask through a config option", { configOptions }, {}, ["default"]],
    ["an agent take the mode that the user names", modes("build", "careful"), { mode: "careful" }, ["careful"]],
    ["no change under auto to unknown modes", modes("build"), { permissions: "auto" }, []]
  ]
  for (const [name, session, settings, expected] of cases) {
    test(`makes ${name}`, () =>
      Effect.gen(function* () {
        const { propose, recorded } = yield* scripted({ session, steps: [solve] }, settings)
        yield* propose
        expect(recorded("mode")).toEqual(expected)
      }))
  }

  test("sends no prompt to an agent with no mode that is known to ask", () =>
    Effect.gen(function* () {
      const { propose, recorded } = yield* scripted({ session: modes("build", "plan"), steps: [solve] })
      expect(yield* Effect.flip(propose)).toMatchObject({
        reason: "rejected",
        message: expect.stringContaining('"build"')
      })
      expect(recorded("prompt")).toEqual([])
    }))
})

describe("environment", () => {
  afterEach(() => vi.unstubAllEnvs())
  const names = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "DEPLOY_TOKEN", "DATABASE_URL", "ACME_KEY", "https_proxy"]
  const cases: ReadonlyArray<[string, Partial<Acp.Agent>, Array<string>]> = [
    ["unknown", {}, ["https_proxy"]],
    ["claude-agent-acp", {}, ["ANTHROPIC_API_KEY", "https_proxy"]],
    ["codex-acp", { envPass: ["ACME_"] }, ["OPENAI_API_KEY", "ACME_KEY", "https_proxy"]],
    ["codex-acp", { envRemove: ["OPENAI_", "https_proxy"], env: { DEPLOY_TOKEN: "own" } }, ["DEPLOY_TOKEN"]]
  ]
  for (const [program, settings, expected] of cases) {
    test(`of ${program} under ${JSON.stringify(settings)}`, () =>
      Effect.gen(function* () {
        for (const name of names) vi.stubEnv(name, "ours")
        const command = `${yield* (yield* FileSystem).makeTempDirectoryScoped()}/${program}`
        symlinkSync(process.execPath, command)
        const { propose, recorded } = yield* scripted({ steps: [{ env: 1 }, solve] }, { ...settings, command })
        yield* propose
        const given = Object.keys(recorded("env")[0] ?? {})
        expect(names.filter((name) => given.includes(name))).toEqual(expected)
        expect(given).toContain("PATH")
      }))
  }
})

describe("failures", () => {
  test("logs in when told to", () =>
    Effect.gen(function* () {
      const { propose, recorded } = yield* scripted({ login: "works", steps: [solve] })
      expect(yield* propose).toBe(CODE)
      expect(recorded("method").slice(1, 4)).toEqual(["session/new", "authenticate", "session/new"])
    }))

  const authMethods = [
    { id: "setup", name: "Setup", type: "terminal" },
    { id: "oauth-personal", name: "Browser" },
    { id: "acme-api-key", name: "Key" },
    { id: "other", name: "Other key", type: "env_var", vars: [{ name: "ACME_TOKEN" }] }
  ]
  const logins: ReadonlyArray<[Partial<Acp.Agent>, string]> = [
    [{ env: { ACME_API_KEY: "k" } }, "acme-api-key"],
    [{ env: { ACME_API_KEY: "", ACME_TOKEN: "k" } }, "other"],
    [{ env: { ACME_API_KEY: "k" }, authMethod: "other" }, "other"],
    [{}, "oauth-personal"]
  ]
  for (const [settings, method] of logins) {
    test(`logs in by ${method} given ${JSON.stringify(settings)}`, () =>
      Effect.gen(function* () {
        const { propose, recorded } = yield* scripted({ login: "works", authMethods, steps: [solve] }, settings)
        yield* propose
        expect(recorded("login")).toEqual([method])
      }))
  }

  const cases: ReadonlyArray<[string, object, Partial<Acp.Agent>, string, RegExp]> = [
    ["a missing command", {}, { command: "no-such-agent-here" }, "rejected", /no-such-agent-here/],
    ["a failed login", { login: "fails" }, {}, "rejected", /bad key.*log in/s],
    ["another protocol", { version: 7 }, {}, "rejected", /ACP 7/],
    ["a program that is no agent", {}, { args: ["--no-such-flag"] }, "rejected", /bad option.*ACP agent/s],
    ["a crash", { steps: [{ print: "out of luck" }, { child: 1 }, { exit: 3 }] }, {}, "unavailable", /3.*out of luck/s]
  ]
  for (const [name, script, settings, reason, message] of cases) {
    test(`names ${name}`, () =>
      Effect.gen(function* () {
        const { propose } = yield* scripted(script, settings)
        expect(yield* Effect.flip(propose)).toMatchObject({ reason, message: expect.stringMatching(message) })
      }))
  }

  test("times out", () =>
    Effect.gen(function* () {
      const { propose, recorded } = yield* scripted({ steps: [{ hang: "polite" }] }, { timeout: "1 second" })
      const error = yield* Effect.flip(propose)
      expect(error).toMatchObject({ reason: "unavailable", message: expect.stringContaining("timed out after 1 s") })
      expect(recorded("pid").filter(isRunning)).toEqual([])
    }))

  test("cancels, then kills the whole tree of an agent that does not listen", () =>
    Effect.gen(function* () {
      const { propose, recorded } = yield* scripted({ steps: [{ child: 1 }, { hang: "deaf" }] })
      const fiber = yield* Effect.fork(propose)
      yield* until(() => recorded("hanging").length > 0)
      expect(recorded("pid").filter(isRunning)).toHaveLength(2)
      yield* Fiber.interrupt(fiber)
      expect(recorded("method")).toContain("session/cancel")
      expect(recorded("pid").filter(isRunning)).toEqual([])
    }))
})

describe("usage", () => {
  const used = (inputTokens: number) => ({
    update: {
      sessionUpdate: "agent_message_chunk",
      content: { type: "text", text: "" },
      _meta: { usage: { inputTokens, outputTokens: 5 } }
    }
  })
  const cost = (amount: number) => ({
    update: { sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount, currency: "USD" } }
  })

  test("is charged once, wherever it is reported", () =>
    Effect.gen(function* () {
      const usage = { inputTokens: 300, outputTokens: 20, totalTokens: 320 }
      const { propose } = yield* scripted({ steps: [used(100), cost(0.25), cost(0.5), solve], usage })
      yield* propose
      expect(yield* (yield* Budget.Budget).usage).toEqual({ inputTokens: 300, outputTokens: 20, costUsd: 0.5 })
    }))

  const cached = {
    inputTokens: 100,
    outputTokens: 50,
    cachedReadTokens: 800,
    cachedWriteTokens: 100,
    totalTokens: 1050
  }
  const within = { inputTokens: 1000, outputTokens: 20, cachedReadTokens: 800, thoughtTokens: 30, totalTokens: 1050 }
  const quota = { token_count: { input_tokens: 1000, output_tokens: 50 } }
  const reports: ReadonlyArray<[string, object, ReadonlyArray<object>, number]> = [
    ["cached tokens beside the input", { usage: cached }, [], 0.355],
    ["cached tokens within the input, and thinking in the total", { usage: within }, [], 0.33],
    ["a quota", { meta: { quota } }, [], 1.05],
    ["its own cost over the price", { usage: cached }, [cost(3.1)], 3.1],
    ["its own cost over tokens that were priced already", { usage: cached }, [used(900), cost(0.5)], 0.5],
    ["the price over a cost of 0", { usage: cached }, [cost(0)], 0.355]
  ]
  for (const [name, script, steps, costUsd] of reports) {
    test(`reads ${name}`, () =>
      Effect.gen(function* () {
        const price = { input: 1000, output: 1000, cached: 100 }
        yield* (yield* scripted({ ...script, steps: [...steps, solve] }, { price })).propose
        const usage = yield* (yield* Budget.Budget).usage
        expect(usage).toEqual({ inputTokens: 1000, outputTokens: 50, costUsd: expect.closeTo(costUsd) })
      }))
  }

  const call = (size: number) => ({ update: { sessionUpdate: "usage_update", used: size, size: 999 } })
  const tool = { update: { sessionUpdate: "tool_call", toolCallId: "1", title: "Read" } }
  const runs: ReadonlyArray<[string, Budget.Limits, ReadonlyArray<object>, number]> = [
    ["has no price", { costUsd: 1 }, [used(10)], 0],
    ["says that it cost 0", { costUsd: 1 }, [used(10), cost(0)], 0],
    ["reports no tokens", { tokens: 500 }, [cost(0.25)], 0],
    ["crashes before it reports", { tokens: 500 }, [{ exit: 1 }], 0],
    ["reports only its last call", { tokens: 500 }, [call(50), tool, call(105), used(100)], 0],
    ["reports all its calls", { tokens: 500 }, [call(50), tool, call(105), used(150)], 1],
    ["reports its cost", { costUsd: 1 }, [cost(0.25)], 1],
    ["is under no cap", {}, [], 1]
  ]
  for (const [name, limits, steps, more] of runs) {
    test(`${more ? "goes on" : "stops"} after an agent that ${name}`, () =>
      Effect.gen(function* () {
        const { propose } = yield* scripted({ steps: [...steps, solve] })
        const next = Effect.zipRight(
          Effect.ignore(propose),
          Effect.flatMap(Budget.Budget, ({ reserve }) => reserve(1))
        )
        const [granted, lines] = yield* logged(Effect.provide(next, Budget.layer(limits)))
        expect(granted).toBe(more)
        expect(lines).toEqual(more ? [] : [expect.stringContaining("cannot count what fake spent")])
      }))
  }

  test("has unknown tokens when only a cost is reported", () =>
    Effect.gen(function* () {
      const { propose } = yield* scripted({ steps: [cost(0.25), solve] })
      yield* propose
      expect(yield* (yield* Budget.Budget).usage).toEqual({ inputTokens: null, outputTokens: null, costUsd: 0.25 })
    }))

  test("stops the agent when the budget runs out", () =>
    Effect.gen(function* () {
      const { propose } = yield* scripted({ steps: [used(1000), { hang: "polite" }] })
      const error = yield* Effect.flip(Effect.provide(propose, Budget.layer({ tokens: 500 })))
      expect(error.message).toContain("the budget ran out")
    }))
})
