/** Landlock denies a file that namespaces would hide, and Node 24.24 and later tell the two apart. `.ci/run` tries the newest. */
import { mkdirSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { project } from "./harness.js"

const TEST = `
const { execFileSync } = require("node:child_process")
const script = require("node:os").tmpdir() + "/script.js"
require("node:test")("starts a script in the temporary folder", () => {
  require("node:fs").writeFileSync(script, "require('node:fs')")
  execFileSync(process.execPath, [script])
  require("node:assert").equal(require("./add.js")(1, 2), 3)
})
`

it.for([
  ["verify", "node --test"],
  ["check", "add.js", "--tests", "add.test.js", "--solution-name", "add"]
])("%s passes green Node code with a package.json above coder and the temporary folder", async (args, { skip }) => {
  const home = project({ "add.js": "module.exports = (a, b) => a + b\n", "add.test.js": TEST })
  const machine = project({ "package.json": '{ "type": "module" }' })
  const TMPDIR = join(machine.dir, "tmp")
  mkdirSync(TMPDIR)
  const run = await home.coder([...args, "--json"], { env: { CODER_ISOLATION: "landlock", TMPDIR } })
  skip(!process.env["CI"] && run.stdout.includes("no sandbox here"), "this machine has no Landlock")
  expect(run.json, run.stdout).toMatchObject({ passed: true, isolation: "landlock" })
})
