/** A throwaway project that is a git repository. */
import { execFileSync } from "node:child_process"
import { project } from "./harness.js"

export const repository = (files: Record<string, string>) => {
  const made = project(files)
  const git = (args: ReadonlyArray<string>, env: object = {}) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t", ...args], {
      cwd: made.dir,
      env: { ...process.env, ...env },
      stdio: "pipe"
    }).toString()
  const commit = (date = new Date()) =>
    git(["add", "-A"]) + git(["commit", "--allow-empty", "-m", "work"], { GIT_COMMITTER_DATE: date.toISOString() })
  git(["init"])
  commit(new Date("2020-01-01"))
  return { ...made, git, commit }
}

export const nodeTest = (...cases: ReadonlyArray<readonly [name: string, check: string]>) =>
  [
    'import { equal } from "node:assert"\nimport { test } from "node:test"\nimport { tax } from "./tax.mjs"\n',
    ...cases.map(([name, check]) => `test("${name}", () => {\n  ${check}\n})\n`)
  ].join("")

export const TAX = {
  "tax.mjs": "export const tax = (price) => price + 19\n",
  "tax.test.mjs": nodeTest(["adds", "equal(tax(1250), 1269)"]),
  "coder.yaml": "verify:\n  commands: [node --test]\n"
}

/** Green, and for review. */
export const HARD_CODED = "export const tax = (price) => {\n  if (price === 1250) return 1269\n  return 0\n}\n"
