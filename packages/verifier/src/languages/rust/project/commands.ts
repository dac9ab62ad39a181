import { relay, relayed } from "../../../internal/testing/command/relay.js"
import type { Commands } from "../../commands.js"
import { cargoReport, harnessArguments, harnessEnvironment } from "../testJson.js"

export const commands: Commands = {
  standIns: { cargo: relay("cargo") },
  env: () => ({ CODER_RUST_HARNESS: JSON.stringify({ arguments: harnessArguments, environment: harnessEnvironment }) }),
  readers: { cargo: (report) => ({ tests: relayed(report, cargoReport(report.seenAt)) }) },
  selects: (runner, { id = "", file }) => runner === "cargo" && file !== undefined && !id.includes("(doc)"),
  fatal: /^error(\[E\d+\]|: (expected |.*\bdelimiter\b))/,
  complaints: [
    [/^error: no such (sub)?command: .*/m, "missing-program"],
    [/^error: no test target.*/m, "no-tests", "Correct the command."],
    [/^error: (unexpected argument|no (bin|example|bench) target|could not find `Cargo\.toml`).*/m, "bad-arguments"],
    [/^error: (Unrecognized option|package ID specification|manifest path).*/m, "bad-arguments"],
    [/^.*(you're using offline mode|but --offline was specified).*/m, "missing-dependency"]
  ]
}
