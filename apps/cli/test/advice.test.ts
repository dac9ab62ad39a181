import { words } from "@coder/verifier/Check"
import * as Either from "effect/Either"
import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { gist } from "../src/render/gist.js"
import { ONE_OF_THREE, returning, RIGHT, SOLVE, TESTS, TWO_OF_THREE } from "./add.js"
import { endpoint, fenced, onTerminal, project } from "./harness.js"

it.each([
  ["t.py::test_a", "def test_a():\n>       assert add(1,2)==3\nE       assert -1 == 3\n", "test_a: assert -1 == 3"],
  ["t.py::test_b", 't.py:5: add(1,"x")\n  a = 1\nTypeError: bad operand', "test_b: TypeError: bad operand"],
  ["c.test.mjs > counts", "AssertionError [ERR_ASSERTION]: Expected equal:\n\n3 !== 6\n  at c", "counts: 3 !== 6"],
  ["TestA", "Repair (test-failure): Change it.\ns_test.go:3: Add is -1\nmore", "TestA: s_test.go:3: Add is -1"],
  ["a\nb", `\x1b[2J${"x".repeat(99)}`, `a b: \\x1b[2J${"x".repeat(65)}…`],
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
