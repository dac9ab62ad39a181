/** Repositories built with Maven or Gradle. */
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Complaint } from "../../commands.js"
import type { Project } from "../../project.js"
import { defaults } from "./defaults.js"
import { open } from "./homes.js"
import { amend } from "./results.js"
import { env, selects } from "./selection.js"

const BUILD_FILES = new Map([
  ["target", ["pom.xml"]],
  ["build", ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]]
])

const FETCH = "Commands cannot download, so run this one once yourself first."

const complaints: ReadonlyArray<Complaint> = [
  [/Cannot access \S+ \(.*?\) in offline mode.*|No plugin found for prefix '.*?'/, "missing-dependency", FETCH],
  [
    /No cached version (of .* )?available for offline mode|^Plugin \[id: .*\] was not found/m,
    "missing-dependency",
    FETCH
  ],
  [/Could not create local repository at .*/, "missing-dependency", FETCH],
  // The wrappers, when the release that they name is not installed.
  [/^Downloading \S+\/gradle-\S+\.zip|^\w+: Failed to fetch \S+\/apache-maven-.*/m, "missing-dependency", FETCH],
  [
    /Could not determine a usable (wildcard|local) IP|java\.net\.SocketException: Operation not permitted/,
    "not-executable",
    "Gradle talks to itself through sockets, which this sandbox forbids. Set `network: true` under `sandbox`."
  ],
  [/No tests (were executed!|matching pattern ".*" were executed!|found for given includes: .*)/, "no-tests"],
  [/Unknown lifecycle phase ".*?"|there is no POM in this directory|^Unable to parse command line.*/m, "bad-arguments"],
  [/^(Task '.*' not found in .*|Unknown command-line option .*|.* does not contain a Gradle build)/m, "bad-arguments"]
]

export const project: Project = {
  caches: [".gradle"],
  isBuilt: (path) =>
    BUILD_FILES.get(Path.basename(path))?.some((name) => Fs.existsSync(Path.join(path, "..", name))) === true,
  offlineEnv: { CODER_OFFLINE: "1" },
  open,
  defaults,
  commands: { amend, env, selects, complaints, noise: /^Picked up JAVA_TOOL_OPTIONS: .*\n/gm }
}
