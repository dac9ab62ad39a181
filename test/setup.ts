import { execFileSync, spawnSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { delimiter, join } from "node:path"
import { ROOT } from "./repository.js"

const works = (program: string, ...args: ReadonlyArray<string>) => spawnSync(program, args).status === 0

/** Tests of repositories run `pytest` by name, so a machine that has none gets one in `.venv`. */
const providePytest = () => {
  if (works("pytest", "--version") && works("python3", "-m", "pytest", "--version") && works("python", "-V")) return
  const bin = join(ROOT, ".venv", "bin")
  if (!works(join(bin, "pytest"), "--version")) {
    execFileSync("python3", ["-m", "venv", join(ROOT, ".venv")], { stdio: "inherit" })
    execFileSync(
      join(bin, "pip"),
      ["install", "--quiet", "--constraint", join(ROOT, "requirements-dev.txt"), "pytest"],
      { stdio: "inherit" }
    )
  }
  process.env["PATH"] = `${bin}${delimiter}${process.env["PATH"]}`
}

/** No test may add to the user's own records, or push the oldest of them out. */
export const setup = () => {
  providePytest()
  const state = (process.env["XDG_STATE_HOME"] = mkdtempSync(join(tmpdir(), "coder-test-state-")))
  return () => rmSync(state, { recursive: true, force: true })
}
