/** What the choice of a Python means for a repository's commands. */
import * as Path from "node:path"

/** Puts `python` in the place of a bare `pytest` or `python`. A path is made absolute, since commands run in a copy. */
export const withPython = (argv: ReadonlyArray<string>, python: string | undefined): ReadonlyArray<string> => {
  if (python === undefined) return argv
  const [program, ...args] = argv
  const interpreter = python.includes(Path.sep) ? Path.resolve(python) : python
  if (program === "pytest") return [interpreter, "-m", "pytest", ...args]
  return program === "python" || program === "python3" ? [interpreter, ...args] : argv
}
