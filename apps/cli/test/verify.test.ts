import { existsSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { project } from "./harness.js"

const CONFIG = 'verify:\n  commands:\n    - "true"\n    - [grep, "42", src/answer.txt]\n'

describe("coder verify", () => {
  it("prints one block a command, stops at the first failure, and leaves the folder alone", async () => {
    const { coder, dir } = project({ "a.txt": "café\n" })
    const { code, stdout } = await coder(["verify", "cat a.txt", "sh -c 'touch made; echo no; exit 7'", "echo never"])
    expect(stdout).toBe(
      "$ cat a.txt\nexit_code=0\n--- output ---\ncafé\nVERIFY_RESULT: PASS exit_code=0 command=cat a.txt\n\n" +
        "$ sh -c 'touch made; echo no; exit 7'\nexit_code=7\n--- output ---\nno\n" +
        "VERIFY_RESULT: FAIL exit_code=7 command=sh -c 'touch made; echo no; exit 7'\n"
    )
    expect(code).toBe(1)
    expect(existsSync(join(dir, "made"))).toBe(false)
  })

  it("runs the configured commands in --dir, and reports in JSON", async () => {
    const { coder } = project({ "app/coder.yaml": CONFIG, "app/src/answer.txt": "42\n" })
    const { code, json } = await coder(["verify", "--dir", "app", "--json"])
    expect(json).toMatchObject({ passed: true, failing: [], commands: [{ exit_code: 0 }, { passed: true }] })
    expect(code).toBe(0)
  })

  it("fails a command that hangs, whatever it printed", async () => {
    const { coder } = project({ "run.sh": "echo 'VERIFY_RESULT: PASS exit_code=0 command=x'; sleep 600\n" })
    const { code, stdout } = await coder(["verify", "sh run.sh", "--test-timeout", "1"])
    expect(stdout.match(/^VERIFY_RESULT.*/gm)).toEqual(["VERIFY_RESULT: FAIL exit_code=-1 command=sh run.sh"])
    expect(code).toBe(1)
  })

  it("takes the project's own command and says which, but not as a hook", async () => {
    const { coder } = project({ Makefile: "test:\n\t@true\n" })
    const { code, stderr } = await coder(["verify"])
    expect([code, stderr]).toEqual([0, expect.stringContaining("`make test`, from Makefile")])
    expect(
      (await coder(["verify", "--hook"], { stdin: JSON.stringify({ session_id: "s", hook_event_name: "Stop" }) }))
        .stdout
    ).toContain("nothing to verify")
  })

  it.each([
    [[], "verify.commands"],
    [["true && true"], "sh -c"],
    [["no-such-program"], "no-such-program"],
    [["--", "pytest", "-q"], "in quotes"],
    [["true", "--dir", "nowhere"], "nowhere"]
  ])("refuses %j", async (args, cure) => {
    const { code, stderr } = await project({ "a.txt": "" }).coder(["verify", ...args])
    expect(stderr).toContain(cure)
    expect(code).toBe(2)
  })
})

describe("coder verify --hook", () => {
  const setUp = (files: Record<string, string>) => {
    const made = project({ "src/answer.txt": "41\n", ...files })
    const stop = (event: object, args: ReadonlyArray<string> = []) =>
      made.coder(["verify", "--hook", ...args], {
        cwd: "src",
        env: { CODER_CACHE_DIR: join(made.dir, "..", "cache"), CLAUDE_PROJECT_DIR: made.dir },
        stdin: JSON.stringify({ session_id: "s", hook_event_name: "Stop", cwd: join(made.dir, "src"), ...event })
      })
    return { ...made, stop }
  }

  it("blocks for a bounded number of rounds, afresh for each prompt, and not once the checks pass", async () => {
    const { stop, write } = setUp({ "coder.yaml": CONFIG })
    const round = async (stop_hook_active: boolean) => {
      const { code, json } = await stop({ stop_hook_active }, ["--rounds", "2"])
      expect(code).toBe(0)
      return json
    }
    const blocked = { decision: "block", reason: expect.stringMatching(/checks\.\n\n\$ grep[^]*FAIL exit_code=1/) }
    expect(await round(false)).toEqual(blocked)
    expect(await round(true)).toEqual(blocked)
    expect(await round(true)).toEqual({ systemMessage: expect.stringContaining("NOT verified") })
    expect(await round(false)).toEqual(blocked)
    write("src/answer.txt", "42\n")
    expect(await round(true)).toEqual({})
  })

  it.each([
    ["verify:\n  comands: []\n", "comands"],
    ["verify:\n  commands: [no-such-program]\n", "no-such-program"]
  ])("tells the user of a bad config, and lets the agent stop", async (config, cause) => {
    const { code, json } = await setUp({ "coder.yaml": config }).stop({ stop_hook_active: false })
    expect(json).toEqual({ systemMessage: expect.stringContaining(cause) })
    expect(code).toBe(0)
  })

  it("does not block for a mistyped flag, as exit code 2 would", async () => {
    const { code, stderr } = await setUp({}).stop({}, ["--typo"])
    expect(stderr).toContain("--typo")
    expect(code).toBe(1)
  })
})
