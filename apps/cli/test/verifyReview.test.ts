import { describe, expect, it } from "vitest"
import { endpoint, fenced, onTerminal, project } from "./harness.js"
import { HARD_CODED, nodeTest, repository, TAX } from "./repository.js"

const NOT_PASS = /VERIFY_RESULT: FAIL exit_code=4 [^\n]*\n?$/

describe("verify's third answer", () => {
  it("is given when every test is skipped, until that is accepted", async () => {
    const { coder } = project({ ...TAX, "tax.test.mjs": TAX["tax.test.mjs"].replace('test("', 'test.skip("') })
    const { code, json } = await coder(["verify", "--json"])
    expect([code, json]).toMatchObject([4, { passed: null, failing: [], review: [{ kind: "nothing-ran" }] }])
    expect(json.output).toMatch(NOT_PASS)
    const accepted = await coder(["verify", "--accept", json.review[0].id])
    expect([accepted.code, accepted.stdout]).toEqual([0, expect.stringContaining(`Accepted: ${json.review[0].id}`)])
    expect((await coder(["verify", "--strict"])).code).toBe(1)
  })

  it("is given when a runner finds no test, but not to a check that is no runner", async () => {
    const { coder } = project({ "a.txt": "" })
    expect((await coder(["verify", "node --test", "true"])).code).toBe(4)
    expect((await coder(["verify", "true"])).code).toBe(0)
  })

  it("shows the item and the way to accept it, and asks on a terminal", async () => {
    const home = repository(TAX)
    home.write("tax.mjs", HARD_CODED)
    const { code, stdout, stderr } = await home.coder(["verify", "--base", "HEAD", "--report", "../out"])
    const { id } = JSON.parse(home.read("../out/verify.json")).review[0]
    expect([code, stdout]).toEqual([4, expect.stringMatching(NOT_PASS)])
    expect(stderr).toMatch(new RegExp(`${id} tax.mjs:2[^]*coder verify --base HEAD .*--accept ${id}`))
    expect(home.read("../out/verify.md")).toMatch(new RegExp(`^# coder verify: needs review\n[^]*--accept ${id}`))
    const line = 'coder verify --base HEAD --report ../out; echo "exit $?"'
    expect((await onTerminal(home, line, [["Accept this?", "y\n"]])).stdout).toContain("exit 0")
  })

  it("is given for a proof, which cannot accept its own items", async () => {
    const { coder } = repository({ ...TAX, "tax.mjs": "export const tax = (price) => price\n" })
    const { flags } = await endpoint(() => `tax.mjs\n${fenced(HARD_CODED, "js")}`)
    const made = await coder(["fix", ...flags, "--budget", "1", "--report", "../out", "--json"])
    const again = (...more: ReadonlyArray<string>) =>
      coder(["verify", "--proof", "../out/proof.json", "--json", ...more])
    const { code, json } = await again()
    expect([made.code, code, json.passed]).toEqual([4, 4, null])
    expect(json.output).toMatch(/VERIFY_RESULT: FAIL [^\n]*$/)
    expect((await again("--accept", json.review[0].id)).code).toBe(0)
  })
})

describe("verify's report", () => {
  it("shows one cause once, and says how to get past it", async () => {
    const many = Array.from({ length: 39 }, (_, at) => [`case ${at}`, `equal(tax(${at}), ${at + 19})`] as const)
    const { coder, write, read } = repository({ ...TAX, "many.test.mjs": nodeTest(...many) })
    write("many.test.mjs", nodeTest(...many.slice(0, 1)))
    const { code, stdout, stderr } = await coder(["verify", "--base", "HEAD", "--report", "../out"])
    expect(code).not.toBe(0)
    for (const text of [stdout.slice(stdout.indexOf("$ coder verify")) + stderr, read("../out/verify.md")]) {
      expect(text.match(/case \d+/g)?.length ?? 0).toBeLessThan(20)
      expect(text).toMatch(/--allow|--accept/)
    }
  })
})

describe("what git calls unchanged", () => {
  it("holds a worktree inside the project, and CRLF under autocrlf=input", async () => {
    const { coder, write, git } = repository(TAX)
    git(["worktree", "add", ".claude/worktrees/one"])
    write(".claude/worktrees/one/tax.mjs", HARD_CODED)
    git(["config", "core.autocrlf", "input"])
    write("tax.mjs", TAX["tax.mjs"].replaceAll("\n", "\r\n"))
    const crlf = `sh -c 'test ! -e .claude/worktrees/one && test $(wc -c < tax.mjs) = ${TAX["tax.mjs"].length + 1}'`
    const { json } = await coder(["verify", "node --test", crlf, "--base", "HEAD", "--strict", "--json"])
    expect(json).toMatchObject({ passed: true, concerns: [], red_to_green: [], tests: { passed: 1 } })
  })
})
