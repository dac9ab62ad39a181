import * as Fs from "node:fs"
import * as Path from "node:path"
import { orUndefined } from "../../internal/disk.js"
import type { Installation } from "../installation.js"

/** The folder of an environment that holds its programs. */
export const BIN = process.platform === "win32" ? "Scripts" : "bin"

export const installation: Installation = {
  programs: ["python3", "python"],
  variables: ["PYENV_VERSION", "CONDA_DEFAULT_ENV"],
  prefixes: ["VIRTUAL_ENV", "CONDA_PREFIX"],
  managers: { PYENV_ROOT: ".pyenv" },
  userBases: { PYTHONUSERBASE: ".local" },
  // Framework builds use the first, and all others the second, so no one value of the variable would serve.
  userFoldersOnMac: ["Library/Python", ".local/lib"],
  markers: { "pyvenv.cfg": ["pyvenv.cfg"], "conda-meta": ["conda-meta", "compiler_compat", "ssl"] },
  libraries: /^(python|pypy)\d/,
  base: (prefix) => {
    const config = orUndefined(() => Fs.readFileSync(Path.join(prefix, "pyvenv.cfg"), "utf8"))
    const home = config && /^home\s*=\s*(\/.*?)\s*$/m.exec(config)?.[1]
    return home ? Path.dirname(home) : undefined
  }
}
