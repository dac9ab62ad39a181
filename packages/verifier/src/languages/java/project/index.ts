/** Repositories built with Maven or Gradle. */
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Commands, Complaint, Wanted } from "../../commands.js"
import type { Defaults, Project } from "../../project.js"
import { open } from "./homes.js"
import { amend } from "./results.js"

const TOOLS = [
  { program: "mvn", wrapper: "mvnw", build: /^pom\.xml$/ },
  { program: "gradle", wrapper: "gradlew", build: /^(build|settings)\.gradle(\.kts)?$/ }
]

/** Maven's or Gradle's `test`, through the project's wrapper if it has one. */
const defaults: Defaults = {
  reads: [],
  suggest: ({ files }) =>
    TOOLS.flatMap(({ program, wrapper, build }) => {
      const source = files.find((path) => build.test(path))
      return source === undefined
        ? []
        : [{ argv: [files.includes(wrapper) ? `./${wrapper}` : program, "test"], source }]
    })
}

const selects: NonNullable<Commands["selects"]> = (runner, { file }) =>
  runner === "junit" && file?.endsWith(".java") === true

/** `p.CartTest::adds(int)[1]` is `p.CartTest#adds`. A display name hides the method, so its whole class runs. */
const pattern = ({ id = "", file = "" }: Wanted): string =>
  /^[\w.$]+::\w+(?=$|[([])/.exec(id)?.[0].replace("::", "#") ?? `${Path.basename(file, ".java")}*`

/** Asks Maven and Gradle for only some tests. */
const env: NonNullable<Commands["env"]> = (_, only) => {
  const tests = [...new Set(only.filter(({ file }) => file?.endsWith(".java")).map(pattern))].join(",")
  if (tests === "") return {}
  return {
    // Both `mvn` and its wrapper hand this to the JVM, and a `-Dtest` of the command's own still wins.
    MAVEN_DEBUG_OPTS: `-Dtest=${tests} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`,
    CODER_GRADLE_TESTS: tests.replaceAll("#", ".")
  }
}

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
    "Gradle talks to itself through sockets, which the sandbox cannot give it here. In Docker, add `--cap-add SYS_PTRACE`, or set `network: true` under `sandbox`."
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
