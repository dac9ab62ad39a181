/** Installs coder outside the checkout, in each way that the manual gives. The git install takes the last commit. */
import { spawn } from "node:child_process"
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, it, onTestFinished } from "vitest"
import { finish } from "../apps/cli/test/harness.js"
import { LIBRARIES, read, ROOT } from "./repository.js"

// What `npm run` exports would steer the npm under test back to this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|INIT_CWD)/.test(name))
)

const run = (cwd: string, program: string, ...args: ReadonlyArray<string>) => finish(spawn(program, args, { cwd, env }))

const npm = async (cwd: string, ...args: ReadonlyArray<string>) => {
  const { code, stdout, stderr } = await run(cwd, "npm", ...args)
  expect(code, stdout + stderr).toBe(0)
  return stdout
}

const outside = () => {
  const folder = mkdtempSync(join(tmpdir(), "coder-install-"))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

const pack = async (folder: string, ...args: ReadonlyArray<string>) => {
  await npm(ROOT, "pack", "--pack-destination", folder, ...args)
  return readdirSync(folder).map((name) => join(folder, name))
}

it.each([
  { from: "a tarball", source: (folder: string) => pack(folder) },
  { from: "a git URL", source: async () => ["--install-links", `git+${pathToFileURL(ROOT).href}`] }
])("coder solve runs when installed from $from", async ({ source }) => {
  const folder = outside()
  await npm(folder, "install", "--global", "--prefix", join(folder, "prefix"), ...(await source(folder)))
  writeFileSync(join(folder, "test_add.py"), "from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n")
  // The smallest model that the embedded runtime can convert. It need not be right, only produce code that is run.
  const model = ["--model", "hf:HuggingFaceTB/SmolLM2-135M-Instruct"]
  const args = [
    "solve",
    "Write add(a, b), which returns a + b.",
    "--tests",
    "test_add.py",
    ...model,
    "--json",
    "--no-record"
  ]
  const solved = await run(folder, join(folder, "prefix/bin/coder"), ...args)
  expect(solved.code, solved.stderr).toBeOneOf([0, 1])
  const { tests, usage } = solved.json
  expect(tests.passed + tests.failed).toBe(1)
  expect(usage.output_tokens).toBeGreaterThan(0)
})

it("a new Effect project type-checks and runs the examples with the packed libraries", async () => {
  const folder = outside()
  const tarballs = await pack(folder, ...LIBRARIES.flatMap((name) => ["--workspace", `@coder/${name}`]))
  const versions = JSON.parse(read("package.json")).devDependencies
  const others = ["effect", "@effect/platform", "@effect/platform-node", "typescript", "@types/node"]
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }))
  await npm(folder, "install", ...tarballs, ...others.map((name) => `${name}@${versions[name]}`))
  expect((await npm(folder, "ls", "effect", "--all", "--parseable")).trim().split("\n")).toHaveLength(1)

  cpSync(join(ROOT, "examples"), join(folder, "examples"), { recursive: true })
  const flags = ["--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"]
  await npm(folder, "exec", "--", "tsc", ...flags, "examples/solve.ts", "examples/fix.ts")
  expect((await run(folder, process.execPath, "examples/solve.js")).stdout).toContain("solved by refine@1")
  expect((await run(folder, process.execPath, "examples/fix.js")).stdout).toContain("+++ b/cart.mjs")
})
