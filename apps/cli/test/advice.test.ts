import { failureReport } from "@coder/jobs/Reports"
import { words } from "@coder/verifier/Check"
import * as Either from "effect/Either"
import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { merge } from "../src/config/settings.js"
import { adviceLines, type Run } from "../src/render/advice.js"
import { gist } from "../src/render/gist.js"
import { ONE_OF_THREE, returning, RIGHT, SOLVE, TESTS, TWO_OF_THREE } from "./add.js"
import { endpoint, fenced, onTerminal, project } from "./harness.js"

it.each([
  ["t.py::test_a", "def test_a():\n>       assert add(1,2)==3\nE       assert -1 == 3\n", "test_a: assert -1 == 3"],
  ["t.py::test_b", 't.py:5: add(1,"x")\n  a = 1\nTypeError: bad operand', "test_b: TypeError: bad operand"],
  ["c.test.mjs > counts", "AssertionError [ERR_ASSERTION]: Expected equal:\n\n3 !== 6\n  at c", "counts: 3 !== 6"],
  ["TestA", "s_test.go:3: Add is -1\nmore", "TestA: s_test.go:3: Add is -1"],
  ["a\nb", `\x1b[2J${"x".repeat(99)}`, `a b: \\x1b[2J${"x".repeat(65)}…`],
  ["reversed", "a\u202eb", "reversed: a\\u202eb"],
  ["silent", "", "silent"]
])("says in a few words why %j failed", (id, message, said) => {
  expect(gist({ id, message })).toBe(said)
})

const suggested = (stderr: string) => Either.getOrThrow(words(/^Try: coder (.*)\n$(?![^])/m.exec(stderr)?.[1] ?? ""))

describe("a run that does not pass ends with a cause and a command", () => {
  it("that goes on with more budget, and works as printed", async () => {
    const home = project({ "test_add.py": TESTS })
    const { flags } = await endpoint([fenced(ONE_OF_THREE), fenced(TWO_OF_THREE), fenced(RIGHT)])
    const { stderr } = await home.coder([...SOLVE, "--budget", "2", ...flags])
    expect(stderr).toContain("Likeliest cause: the budget ran out")
    expect(suggested(stderr).filter((word) => word === "--budget")).toHaveLength(1)
    const next = await home.coder(suggested(stderr))
    expect(next.code).toBe(0)
    expect(next.stderr).not.toContain("Try:")
  })

  it.each([
    ["a refused key", [{ status: 401, message: "no" }], [], "the set-up", "doctor --url"],
    ["an endless loop", [fenced(returning("sum(iter(int, 1))"))], ["--test-timeout", "2"], "loop", "--test-timeout 8"],
    ["prose", ["I would rather not."], [], "no reply held code", "coder "],
    ["a contradiction", ["CONTRADICTION: 2 + 3 is 6"], [], "contradict", "coder "]
  ])("for %s", async (_, answers, extra, cause, command) => {
    const home = project({ "test_add.py": TESTS })
    const { stderr } = await home.coder([...SOLVE, "--budget", "1", ...extra, ...(await endpoint(answers)).flags])
    expect(stderr).toMatch(new RegExp(`Likeliest cause: .*${cause}.*\nTry: .*${command}`))
  })

  it("that accepts drafted tests with no need of the pipe that brought the task, and at no cost", async () => {
    const home = project({ "add.py": ONE_OF_THREE, "test_zero.py": "def test_zero():\n    assert True\n" })
    const file = (path: string, text: string) => `${path}\n\`\`\`python\n${text}\`\`\`\n`
    const { flags, requests } = await endpoint([
      file("test_add.py", TESTS.replace("solution", "add")),
      file("add.py", RIGHT)
    ])
    const fix = ["fix", "--task-file", "-", "--verify", "pytest -q", "--draft-tests", "--apply", ...flags]
    const first = await home.coder(fix, { stdin: "\ufeffadd(a, b) subtracts.\r\nIt should add.\r\n" })
    expect([first.code, home.read("add.py")]).toEqual([4, ONE_OF_THREE])
    expect((await home.coder(["show"])).stdout).toMatch(/^#1 draft \(m\): usable[^]*^unverified: it passes drafted/m)
    const next = await home.coder(suggested(first.stderr))
    expect([next.code, home.read("add.py"), requests.length]).toEqual([0, RIGHT, 2])
  })

  const tried = (...failing: Array<number>) =>
    failing.map((count, at) => ({
      id: at + 1,
      rung: count === 0 ? "draft" : "greedy",
      parent: null,
      delegate: "local",
      status: count === 0 ? "passed" : "failed",
      failing: Array.from({ length: count }, String)
    }))
  const unaccepted = { passed: null, unverified: "drafts-not-accepted" }
  it.each<[string, Partial<Run["report"]>, Run["job"], string]>([
    ["solve --resume ID", unaccepted, { draftTests: true }, "solve --resume ID --yes"],
    ["solve --resume ID", { passed: null }, {}, "show ID"],
    ["fix --plan p", { passed: null }, { plan: { version: 1, units: [] } }, "fix --plan p --draft-tests"],
    ["fix --task-file=-", { passed: null }, {}, "fix --task-file=- --draft-tests"],
    ["fix", { stopped: "unmendable" }, {}, "fix --resume ID --target ID_OF_A_TEST_TO_MEND"],
    ["solve t --tests=- --budget=1", {}, {}, "solve t --resume ID --budget 12"],
    ["solve t", { attempts: tried(1, 0, 3, 2, 1) }, {}, "solve t --resume ID --budget 12"],
    [
      "solve t --delegate local",
      { attempts: tried(1, 1, 1) },
      {},
      "solve t --resume ID --budget 12 --url URL --model NAME"
    ]
  ])("that can follow `coder %s` (%#)", (line, found, job, command) => {
    const argv = vi.spyOn(process, "argv", "get").mockReturnValue(["node", "coder", ...line.split(" ")])
    onTestFinished(() => argv.mockRestore())
    const { error: _, ...failed } = failureReport({ kind: "", message: "" }, { generations: 1, candidates: 1 })
    const choice = { main: { name: "local", type: "local" }, fusion: [] } as const
    const report = { ...failed, run_id: "ID", ...found }
    expect(adviceLines({ report, job, choice, settings: merge({}, undefined) })[1]).toMatch(
      new RegExp(` coder ${command}$`)
    )
  })

  it("that drafts tests, when no check went green", async () => {
    const home = project({ "add.js": "" })
    const { flags } = await endpoint(["add.js\n```js\nexport const add = (a, b) => a + b\n```\n"])
    const { stderr } = await home.coder(["fix", "--verify", "true", ...flags, "--", "- write add"])
    expect(stderr).toMatch(/^UNVERIFIED: no existing check/m)
    expect(suggested(stderr).slice(-3)).toEqual(["--draft-tests", "--", "- write add"])
  })
})

it("asks before the default model's download, with its size and the other way", async () => {
  const methods: Array<string | undefined> = []
  const hub = createServer(({ method }, response) => {
    methods.push(method)
    response.writeHead(200, { "content-length": 1_234_000_000 }).end()
  })
  await once(hub.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void hub.close())
  const home = project({ "test_add.py": TESTS })
  const env = {
    HF_ENDPOINT: `http://127.0.0.1:${(hub.address() as AddressInfo).port}`,
    CODER_CACHE_DIR: join(home.dir, "cache")
  }
  const run = await onTerminal(home, "coder solve add --tests test_add.py", [["[y/N]", "\n"]], env)
  expect(run.stdout).toMatch(/download of 1\.2 GB[^]*--url URL --model NAME[^]*nothing was downloaded/)
  expect([run.code, methods]).toEqual([2, ["HEAD"]])
})
