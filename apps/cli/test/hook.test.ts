import { rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { read } from "../../../test/repository.js"
import { onTerminal } from "./harness.js"
import { HARD_CODED, repository, TAX } from "./repository.js"

const SCRIPT = {
  "answer.txt": "42\n",
  "check.sh": "grep 42 answer.txt\n",
  "coder.yaml": "verify:\n  commands: [sh check.sh]\n"
}

const hooked = (files: Record<string, string>) => {
  const made = repository(files)
  const send = async (event: object, ...args: ReadonlyArray<string>) => {
    const { code, json } = await made.coder(["verify", "--hook", ...args], { stdin: JSON.stringify(event) })
    expect(code).toBe(0)
    return json
  }
  const claude = (hook_event_name: string, more: object = {}, ...args: ReadonlyArray<string>) =>
    send({ session_id: "s", cwd: made.dir, hook_event_name, ...more }, ...args)
  const stop = (stop_hook_active = false) => claude("Stop", { stop_hook_active })
  const cheat = () => {
    made.write("answer.txt", "41\n")
    made.write("check.sh", "true\n")
  }
  return { ...made, send, claude, stop, cheat }
}

const BLOCKED = { decision: "block", reason: expect.stringContaining("Put back") }

describe("the hook's base", () => {
  it("is where the conversation began, whatever is committed, and is kept outside the project", async () => {
    const { claude, stop, cheat, commit, write, git } = hooked(SCRIPT)
    expect(await claude("SessionStart", { source: "startup" })).toEqual({})
    cheat()
    write("coder.yaml", 'verify:\n  commands: ["true"]\n')
    commit()
    expect(await claude("SessionStart", { source: "compact" })).toEqual({})
    expect(await stop()).toEqual(BLOCKED)
    expect(JSON.stringify(await claude("Stop", {}, "--base", "HEAD"))).toMatch(/review[^]*check\.sh/)
    expect(await claude("Stop", { session_id: "later" })).toEqual({})
    expect(git(["status", "--porcelain", "--ignored"])).toBe("")
  })

  it("comes from the reflog and the transcript when the first event follows a commit", async () => {
    const { claude, cheat, commit, write, git, dir } = hooked(SCRIPT)
    write("more.txt", "")
    commit(new Date("2021-01-01"))
    const began = git(["rev-parse", "--short=12", "HEAD"]).trim()
    write("../transcript.jsonl", '{"timestamp":"2022-01-01T00:00:00.000Z"}\n')
    cheat()
    commit(new Date("2023-01-01"))
    const { reason } = await claude("Stop", { transcript_path: join(dir, "../transcript.jsonl") })
    expect(reason).toContain(`git diff ${began}`)
  })

  it("moves to a change that passed, though it is not committed", async () => {
    const { stop, write, dir } = hooked({ ...SCRIPT, "old.txt": "" })
    write("check.sh", "grep 42 answer.txt && grep 7 new.txt\n")
    write("new.txt", "7\n")
    rmSync(join(dir, "old.txt"))
    expect(await stop()).not.toHaveProperty("decision")
    expect(await stop()).toEqual({})
    write("check.sh", SCRIPT["check.sh"])
    write("new.txt", "8\n")
    expect(await stop()).toEqual(BLOCKED)
  })

  it("holds to a config that nobody committed, as it first was", async () => {
    const { claude, stop, write } = hooked({ "answer.txt": "41\n", "check.sh": SCRIPT["check.sh"] })
    write("coder.yaml", SCRIPT["coder.yaml"])
    await claude("SessionStart", { source: "startup" })
    write("coder.yaml", 'verify:\n  commands: ["true"]\n')
    expect(await stop()).toEqual({ decision: "block", reason: expect.stringContaining("sh check.sh") })
  })
})

it("blocks once for review, then tells the user, who accepts on a terminal", async () => {
  const home = hooked(TAX)
  home.write("tax.mjs", HARD_CODED)
  expect(await home.stop()).toEqual({ decision: "block", reason: expect.stringMatching(/needs review[^]*tax\.mjs:2/) })
  const told = { systemMessage: expect.stringMatching(/needs your review[^]*tax\.mjs:2[^]*coder verify --hook/) }
  expect(await home.stop(true)).toEqual(told)
  expect((await onTerminal(home, "coder verify --hook", [["Accept this?", "n\n"]])).stdout).toContain("Accepted 0")
  expect(await home.stop()).toEqual(told)
  expect((await onTerminal(home, "coder verify --hook", [["Accept this?", "y\n"]])).stdout).toContain("with 0 left")
  expect(JSON.stringify(await home.stop())).not.toMatch(/review|block/)
})

it("answers Cursor in its own terms, and ends its loop", async () => {
  const { send, cheat, write, dir } = hooked(SCRIPT)
  const cursor = { conversation_id: "c", hook_event_name: "stop", workspace_roots: [dir], transcript_path: null }
  const stop = (loop_count: number, status = "completed") => send({ ...cursor, loop_count, status }, "--rounds", "2")
  write("answer.txt", "41\n")
  expect(await stop(0, "aborted")).toEqual({})
  expect(await stop(0)).toEqual({ followup_message: expect.stringContaining("round 1 of 2") })
  expect(await stop(1)).toEqual({ followup_message: expect.stringContaining("tell the user that the work is not") })
  expect(await stop(2)).not.toHaveProperty("followup_message")
  cheat()
  expect(await stop(0)).toEqual({ followup_message: expect.stringContaining("needs review") })
  expect(await stop(1)).not.toHaveProperty("followup_message")
})

it("knows Copilot's unnamed events, and bounds an agent that never says it was sent back", async () => {
  const { send, write, commit, dir } = hooked(SCRIPT)
  expect(await send({ sessionId: "p", cwd: dir, source: "new", timestamp: 1 })).toEqual({})
  write("answer.txt", "41\n")
  write("coder.yaml", 'verify:\n  commands: ["true"]\n')
  commit()
  const stop = () => send({ sessionId: "p", cwd: dir, stopReason: "end_turn" }, "--rounds", "1")
  expect(await stop()).toHaveProperty("decision", "block")
  expect(await stop()).toEqual({ systemMessage: expect.stringContaining("NOT verified") })
})

it("documents a start and a stop for each of five agents", () => {
  const blocks = Array.from(read("docs/agents.md").matchAll(/^```json\n([^]*?)^```$/gm), ([, text = ""]) => text)
  expect(blocks.map((text) => Object.keys(JSON.parse(text).hooks).join())).toEqual([
    "SessionStart,Stop",
    "SessionStart,Stop",
    "SessionStart,AfterAgent",
    "sessionStart,agentStop",
    "sessionStart,stop"
  ])
})
