/** JUnit and AssertJ, downloaded once into coder's cache. */
import * as Host from "@coder/host/Host"
import { setting } from "@coder/host/Setting"
import { runnerError } from "@coder/host/VerifierError"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { createHash } from "node:crypto"
import * as path from "node:path"
import type { Step } from "../../../internal/testing/runner.js"
import { layOut } from "../../../internal/testing/support.js"
import { provision } from "../../../internal/testing/toolchain.js"

const CENTRAL = "https://repo.maven.apache.org/maven2"

const JARS = [
  {
    group: "org.junit.platform",
    name: "junit-platform-console-standalone",
    version: "1.13.4",
    sha256: "3fdfc37e29744a9a67dd5365e81467e26fbde0b7aa204e6f8bbe79eeaa7ae892"
  },
  {
    group: "org.assertj",
    name: "assertj-core",
    version: "3.27.3",
    sha256: "5b8a26205f6d5ea60ad9ce65ce4a40a2afe4c48abeec61bd0740a088c24e89f5"
  },
  // AssertJ's soft assertions and assumptions need it.
  {
    group: "net.bytebuddy",
    name: "byte-buddy",
    version: "1.15.11",
    sha256: "fa08998aae1e7bdae83bde0712c50e8444d71c0e0c196bb2247ade8d4ad0eb90"
  }
] as const

type Jar = (typeof JARS)[number]

const placeOf = ({ group, name, version }: Jar): string =>
  [...group.split("."), name, version, `${name}-${version}.jar`].join("/")

const extension = ({ group, name, version }: Jar): string =>
  `<extension><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></extension>`

/** Maven knows the user's mirrors, proxies and passwords. It fetches a build's extensions with no plugin's help. */
const throughMaven = (mvn: string, cwd: string): Step<void> =>
  Effect.gen(function* () {
    const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>coder</groupId><artifactId>jars</artifactId>
      <version>1</version><build><extensions>${JARS.map(extension).join("")}</extensions></build></project>`
    yield* layOut(cwd, [], { "pom.xml": pom })
    const argv = [mvn, "--batch-mode", "--quiet", `-Dmaven.repo.local=${cwd}`, "validate"]
    yield* provision("download JUnit with Maven", { argv, cwd })
  })

/** The variable is the one by which Maven's wrapper is told of a mirror. */
const directly = (jar: Jar, directory: string): Step<void> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const url = `${((yield* setting("MVNW_REPOURL")) || CENTRAL).replace(/\/$/, "")}/${placeOf(jar)}`
    const bytes = yield* Effect.tryPromise({
      try: async (signal) => {
        const response = await fetch(url, { signal })
        if (!response.ok) throw new Error(`HTTP ${response.status}`)
        return new Uint8Array(await response.arrayBuffer())
      },
      catch: (cause) =>
        runnerError(
          `Could not download ${jar.name} (${String(cause)}). Install Maven, whose settings are then used, or set MVNW_REPOURL to a mirror.`,
          cause
        )
    })
    const file = path.join(directory, placeOf(jar))
    yield* fs.makeDirectory(path.dirname(file), { recursive: true })
    yield* fs.writeFile(file, bytes)
  })

/** The paths of the jars. */
export const jars: Step<ReadonlyArray<string>> = Effect.gen(function* () {
  const fs = yield* FileSystem
  const directory = yield* Host.cached(["java-junit", ...JARS.map(({ version }) => version)].join("-"), (cwd) =>
    Effect.gen(function* () {
      yield* Effect.logInfo("Downloading JUnit and AssertJ into coder's cache. This happens once.")
      const mvn = yield* Host.which("mvn")
      yield* Option.isSome(mvn) ? throughMaven(mvn.value, cwd) : Effect.forEach(JARS, (jar) => directly(jar, cwd))
      for (const jar of JARS) {
        const bytes = yield* fs.readFile(path.join(cwd, placeOf(jar)))
        if (createHash("sha256").update(bytes).digest("hex") === jar.sha256) continue
        const message = `The download of ${jar.name} ${jar.version} has the wrong checksum. Check your Maven mirror.`
        return yield* runnerError(message)
      }
    })
  )
  return JARS.map((jar) => path.join(directory, placeOf(jar)))
})
