/** Where each language's toolchain lives, since the sandbox must show it. */
import * as Path from "node:path"
import { textIfAny } from "../../Disk.js"

/** What the sandbox must show and pass on for a language's programs to start. */
interface Installation {
  /** Its programs, which a system's `bin` may hold as links to an installation elsewhere. */
  readonly programs?: ReadonlyArray<string>
  /** Variables that choose a toolchain. */
  readonly variables?: ReadonlyArray<string>
  /** Variables that name the folder above a `bin`. */
  readonly prefixes?: ReadonlyArray<string>
  /** Version managers' usual folders beneath the home, by the variable that names another. */
  readonly managers?: Readonly<Record<string, string>>
  /** The same for folders of which only `lib` is shown. */
  readonly userBases?: Readonly<Record<string, string>>
  /** On macOS, the folders beneath the home that are linked into the private one, in place of those defaults. */
  readonly userFoldersOnMac?: ReadonlyArray<string>
  /** Paths that show the parent of a `bin` to be an installation, each with the entries needed beyond the usual. */
  readonly markers?: Readonly<Record<string, ReadonlyArray<string>>>
  /** Names in `lib` that show the same. */
  readonly libraries?: RegExp
  /** The installation that the one at `prefix` was made from. */
  readonly base?: (prefix: string) => string | undefined
  /** A folder to show whole, for a folder of programs that lies within it. */
  readonly enclosing?: (folder: string) => string | undefined
}

const python: Installation = {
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
    const home = /^home\s*=\s*(\/.*?)\s*$/m.exec(textIfAny(prefix, "pyvenv.cfg"))?.[1]
    return home ? Path.dirname(home) : undefined
  }
}

const javascript: Installation = {
  programs: ["node", "npm"],
  managers: { NODENV_ROOT: ".nodenv", VOLTA_HOME: ".volta" },
  libraries: /^node_modules$/,
  enclosing: (folder) => /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0]
}

const go: Installation = {
  programs: ["go"],
  prefixes: ["GOROOT"],
  markers: { "pkg/tool": ["pkg", "src", "api", "misc", "go.env", "VERSION"] }
}

const rust: Installation = {
  programs: ["cargo", "rustc"],
  variables: ["RUSTUP_TOOLCHAIN"],
  managers: { RUSTUP_HOME: ".rustup" },
  libraries: /^rustlib$/
}

const java: Installation = {
  programs: ["java", "mvn", "gradle"],
  prefixes: ["JAVA_HOME"],
  markers: { "lib/jvm.cfg": ["conf", "jmods", "release"], "bin/m2.conf": ["boot", "conf"] },
  libraries: /^gradle-.*\.jar$/
}

/** What belongs to none of our languages, though a repository's commands may start it. */
const others: Installation = {
  variables: ["DEVELOPER_DIR", "SDKROOT"],
  managers: { RBENV_ROOT: ".rbenv", ASDF_DATA_DIR: ".asdf", MISE_DATA_DIR: ".local/share/mise" },
  markers: { Cellar: ["Cellar", "opt"] },
  libraries: /^(ruby|gcc|clang)$/
}

export const installations: ReadonlyArray<Installation> = [python, javascript, go, rust, java, others]
