/** Every Node process of a command loads our hook, which asks the test runners among them for a report. */
import { asset } from "../../../assets.js"
import { relay } from "../../../internal/testing/command/relay.js"
import type { Commands, Reader } from "../../commands.js"
import { readBun } from "./bun.js"
import { readJest, readMocha, readNodeTest } from "./reports.js"

const preload = `--require ${JSON.stringify(asset("node/checks/preload.cjs"))}`

const jest: Reader = ({ text, seenAt }) => ({ tests: readJest(text(), seenAt) ?? undefined })

/** A script that bun starts may itself be `bun test`, so the stand-in goes back on `PATH` for it. */
const bun = `if [ "$1" = test ]; then ${relay("bun")}; fi; real=$(command -v bun); PATH="$own:$PATH"; exec "$real" "$@"`

export const commands: Commands = {
  standIns: { bun },
  env: (users) => ({ NODE_OPTIONS: [preload, ...users("NODE_OPTIONS")].join(" ") }),
  selects: (runner, { file }) => ["jest", "vitest", "mocha", "node:test"].includes(runner) && file !== undefined,
  readers: {
    bun: readBun,
    jest,
    vitest: jest,
    mocha: readMocha,
    "node:test": (report) => ({ tests: readNodeTest(report) })
  },
  complaints: [
    [
      /^.*(This package doesn't seem to be present in your lockfile|doesn't seem to have been installed|Couldn't find the node_modules state file|Required package missing from disk)/m,
      "missing-dependency",
      "Run yarn install first."
    ],
    [/^npm (error|ERR!) (could not determine executable|npx canceled|code ENOTCACHED).*/m, "missing-program"],
    [/^(npm (error|ERR!) |.*ERR_PNPM_NO_SCRIPT.*)Missing script: .*/m, "bad-arguments"],
    [
      /^npm (error|ERR!) (enoent Could not read package\.json|No workspaces found)|^Unknown command: .*/m,
      "bad-arguments"
    ],
    [/^(error Command ".*" not found|Usage Error: Couldn't find a script named .*)/m, "bad-arguments"],
    [/^Error: no test specified$/m, "no-tests", "Give package.json a test script, or name the test runner."],
    [/^\S*node: bad option: .*|^Could not find '.*'$/m, "bad-arguments"],
    [/^(CACError: .*|● Unrecognized CLI Parameters?)/m, "bad-arguments"],
    [/^((Error: )?No test files found|No tests found).*/m, "no-tests"]
  ],
  fatal: /\bTS1[01]\d\d:|\bParsing error: /,
  allowsNoTests: /^--(passWithNoTests|pass-with-no-tests)$/,
  noise: /^Test results written to: .*coder-reports-.*\n/gm
}
