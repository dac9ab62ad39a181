/** pytest and unittest find our hooks through `PYTHONPATH`, however indirectly they are started. */
import * as Path from "node:path"
import { quote } from "shlex"
import { asset } from "../../../assets.js"
import type { Commands } from "../../commands.js"
import { redirection } from "./environment.js"
import { readPytest, readUnittest } from "./reports.js"

const plugin = asset("python/coder_report")

/** Makefiles often replace `PYTHONPATH`, which would lose the plugin and the redirection of imports. */
const restorePythonPath = `case ":$PYTHONPATH:" in *:${quote(plugin)}:*) ;; *) export PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}$CODER_PYTHONPATH" ;; esac`

/** tox drops the variables that it is not told to pass on. Each kind of its config files has its own name for the list. */
const throughTox = ["testenv", "env_run_base", "tool.tox.env_run_base"].flatMap((table) =>
  ["CODER_*", "PYTHONPATH"].map((name) => `${table}.pass_env+=${name}`)
)

/** Naming the plugin keeps it loaded in projects that turn off pytest's discovery of plugins. */
const withPlugin = (argv: ReadonlyArray<string>): ReadonlyArray<string> => {
  const program = Path.basename(argv[0] ?? "")
  const isModule = /^python[\d.]*$/.test(program) && argv[1] === "-m" && argv[2] === "pytest"
  const at = program === "pytest" ? 1 : isModule ? 3 : undefined
  return at === undefined ? argv : argv.toSpliced(at, 0, "-p", "coder_report")
}

export const commands: Commands = {
  standIns: { pytest: restorePythonPath, python: restorePythonPath, python3: restorePythonPath },
  argv: withPlugin,
  env: (users) => ({
    PYTHONPATH: [...users("PYTHONPATH"), plugin].join(Path.delimiter),
    TOX_OVERRIDE: [...users("TOX_OVERRIDE"), ...throughTox].join(";"),
    CODER_PYTHONPATH: [redirection, plugin].join(Path.delimiter)
  }),
  tracing: (tests, folder, env) => {
    const own = tests.filter(({ id, file = id }) => /\.py\b/.test(file))
    const names = own.flatMap(({ id }) => /\w+(?=$|[[ ])/.exec(id.replace(/^.*?::/, ""))?.[0] ?? [])
    if (names.length === 0) return undefined
    return {
      CODER_TRACE: JSON.stringify({ folder, names }),
      PYTHONPATH: [redirection, env["PYTHONPATH"]].join(Path.delimiter)
    }
  },
  readable: [plugin],
  selects: (runner, { file }) =>
    ["pytest", "unittest"].includes(runner) && file !== undefined && Path.basename(file) !== "conftest.py",
  readers: { pytest: readPytest, unittest: readUnittest },
  fatal: /\[syntax\]|\b(invalid-syntax|syntax-error|SyntaxError|E999)\b/,
  complaints: [
    [
      /^\S+: (exit \d+ .* (pip|uv pip) install .*|failed with \S+ is not allowed, use allowlist_externals.*)/m,
      "missing-dependency",
      "Make tox's environments first: tox --notest."
    ],
    [/^error: Failed to spawn: .*/m, "missing-program", "Run uv sync, or correct the command."],
    [/^Command not found: \S+$/m, "missing-program", "Run poetry install, or correct the command."],
    [/^pyenv: \S+: command not found$/m, "missing-program"],
    [/^(\S[^\n:]*)?python[\d.]*: No module named \w+$/m, "missing-program"],
    [/^(\S[^\n:]*)?python[\d.]*: can't open file .*/m, "bad-arguments"],
    [/^NO TESTS RAN.*/m, "no-tests"]
  ]
}
