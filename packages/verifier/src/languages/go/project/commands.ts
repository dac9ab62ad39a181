import * as Path from "node:path"
import { relay, relayed } from "../../../internal/testing/command/relay.js"
import type { Commands, Reader } from "../../commands.js"
import { goReport } from "../testJson.js"

const read: Reader = (report) => {
  const tests = relayed(report, goReport({ module: report.module }))
  return {
    tests: tests.map((test) => ({ ...test, file: test.file && Path.join(report.cwd, test.file) })),
    // Go reports a missing module or a rejected flag as a failure of the package.
    mayNotHaveStarted: tests.every(
      ({ status, message }) => status === "load-error" || message?.startsWith("flag provided but not defined")
    )
  }
}

export const commands: Commands = {
  standIns: { go: relay("go") },
  readers: { go: read },
  selects: (runner, { file }) => runner === "go" && file !== undefined,
  fatal: /^vet: |: syntax error: /,
  complaints: [
    [/^(flag provided but not defined: .*|go \S+: unknown command|invalid value ".*" for flag .*)/m, "bad-arguments"],
    [
      /^(go: )?(go\.mod file not found|cannot find main module|no Go files in |no packages to test).*/m,
      "bad-arguments"
    ],
    [/^(pattern \S+: .*|stat .*: directory not found)$/m, "bad-arguments"],
    [/^.*module lookup disabled by GOPROXY=off/m, "missing-dependency"]
  ],
  allowsNoTests: /^(-run=)?\^\$$/
}
