/** Tasks for the tests of batches. */
import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { RIGHT } from "./add.js"
import type { project } from "./harness.js"

export const jsonl = (...rows: ReadonlyArray<object>) => rows.map((row) => `${JSON.stringify(row)}\n`).join("")

export const byId = (text: string) =>
  Object.fromEntries(
    text
      .split("\n")
      .filter((line) => line !== "")
      .map((line) => JSON.parse(line))
      .map((row) => [row.id, row])
  )

export const WITH_FILES = { "data/sum.txt": "3", "helper.py": "ONE = 1\n" }

export const WITH_TASK = {
  id: "with",
  task: "add",
  tests: `from helper import ONE\nfrom solution import add\n\ndef test_add():\n    assert add(ONE, 2) == int(open("data/sum.txt").read())\n`,
  with: ["data", "helper.py"],
  reference: RIGHT
}

export const BROKEN = "def add(a, b):\n    return a - b\n"

export const EDIT = "calc.py\n<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE\n"

export const REPOSITORY_TASK = {
  task: "Mend the sum.",
  patch:
    "--- /dev/null\n+++ b/test_calc.py\n@@ -0,0 +1,3 @@\n+from calc import add\n+def test_add():\n+    assert add(1, 2) == 3\n",
  verify: ["python -m pytest -q"],
  reference: "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"
}

/** Makes the folder `origin`, whose last commit mends `commit`. */
export const repository = (home: ReturnType<typeof project>) => {
  const cwd = join(home.dir, "origin")
  const git = (...args: ReadonlyArray<string>) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], { cwd, encoding: "utf8" })
  for (const source of [BROKEN, BROKEN.replace("-", "+")]) {
    home.write("origin/calc.py", source)
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "Write add")
  }
  return { url: pathToFileURL(cwd).href, commit: git("rev-parse", "HEAD~1").trim() }
}
