import { chmodSync, existsSync, truncateSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { RIGHT, SOLVE, TESTS } from "./add.js"
import { endpoint, fenced, project } from "./harness.js"

it.each([
  ["a task that starts with a dash", ["solve", "- add two numbers"], "after `--`"],
  ["a task after --verify", ["fix", "--verify", "true", "sums are wrong"], "it goes before --verify"],
  ["such a task that starts like a command", ["fix", "--verify", "true", "make the sum right"], "goes before --verify"],
  ["such a task with an apostrophe", ["fix", "--verify", "true", "add doesn't add"], "goes before --verify"],
  ["such a task for a plan", ["plan", "--verify", "true", "add sums"], "goes before --verify"],
  ["a command without quotes", ["verify", "pytest", "-q"], "in quotes"],
  ["one command written as a list of commands", ["verify", "--config", "flat.yaml"], "-q is not a command"],
  ["two files on standard input", ["check", "-", "--tests", "-"], "only one file"],
  ["a folder in place of a file", ["verify", "--proof", "."], "it is a folder"],
  ["a file as the server's root", ["mcp", "--dir", "flat.yaml"], "is not a folder"],
  ["a mistyped folder to trust", ["trust", "--dir", "absent"], "does not exist"],
  ["a config pasted from a web page", ["verify", "--config", "pasted.yaml"], "no-break spaces"],
  ["a mistyped key, whatever the line ends", ["verify", "--config", "cr.yaml"], "Did you mean budget?"],
  ["a setting outside its section", ["verify", "--config", "top.yaml"], "budget does not belong at the top level"]
])("names the cause of %s", async (_, args, cause) => {
  const home = project({
    "flat.yaml": "verify:\n  commands: [pytest, -q]\n",
    "pasted.yaml": "coder:\n  k:\u00a03\n  budget: 2\n",
    "cr.yaml": "coder:\r  k: 3\r  budgte: 2\r",
    "top.yaml": "budget: 1\n"
  })
  const run = await home.coder(args)
  expect(run.stderr).toContain(cause)
  expect(run.code).toBe(2)
})

it("makes no report folder for a --dir that does not exist", async () => {
  const home = project()
  const { flags } = await endpoint([])
  const run = await home.coder(["fix", "--verify", "true", "--dir", "absent", "--report", "absent/proof", ...flags])
  expect(run.code).toBe(2)
  expect(existsSync(join(home.dir, "absent"))).toBe(false)
})

it("refuses --with folders that are too large to copy", async () => {
  const home = project({ "solution.py": RIGHT, "test_add.py": TESTS, "data/deep/huge.bin": "" })
  truncateSync(join(home.dir, "data/deep/huge.bin"), 2 ** 30 + 1)
  const run = await home.coder(["check", "solution.py", "--tests", "test_add.py", "--with", "data"])
  expect(run.stderr).toContain("over the limit")
  expect(run.code).toBe(2)
})

it("refuses a proof that is too large to read", async () => {
  const home = project({ "proof.json": "" })
  truncateSync(join(home.dir, "proof.json"), 2 ** 30)
  const run = await home.coder(["verify", "--proof", "proof.json"])
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("over the limit")])
})

it("leaves a read-only --out alone, and spends nothing", async ({ skip }) => {
  skip(process.getuid?.() === 0, "root may write any file")
  const home = project({ "test_add.py": TESTS, "kept.py": "mine" })
  chmodSync(join(home.dir, "kept.py"), 0o444)
  const { flags, requests } = await endpoint([fenced(RIGHT)])
  const run = await home.coder([...SOLVE, "--out", "kept.py", ...flags])
  expect(run.stderr).toContain("read-only")
  expect([run.code, requests.length, home.read("kept.py")]).toEqual([2, 0, "mine"])
})

it("gives verify the interpreter that --python names", async () => {
  const home = project({ "tools/py": '#!/bin/sh\necho "mine got $*"\n' })
  chmodSync(join(home.dir, "tools/py"), 0o755)
  const run = await home.coder(["verify", "python3 go.py", "--python", "tools/py"])
  expect(run.stdout).toContain("mine got go.py")
})

it("says why a patch was refused, not that its tests failed", async () => {
  const home = project({ "add.js": "", "add.test.js": "process.exit(1)\n" })
  const { flags } = await endpoint([`add.test.js\n\`\`\`js\nprocess.exit(0)\n\`\`\`\n`])
  const run = await home.coder(["fix", "--verify", "node add.test.js", "--budget", "1", ...flags])
  expect(run.stderr).toContain("#1 greedy (m): refused: add.test.js is protected")
})

it("refuses a repository that is too large to copy, until its data is ignored", async () => {
  const home = project({ "huge.bin": "" })
  truncateSync(join(home.dir, "huge.bin"), 2 ** 32 + 1)
  expect(await home.coder(["verify", "true"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("over the limit")
  })
  home.write(".gitignore", "huge.bin\n")
  expect((await home.coder(["verify", "true"])).code).toBe(0)
})
