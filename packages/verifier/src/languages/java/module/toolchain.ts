/** The user's JDK, and coder's launcher compiled with it. */
import { lstat } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import { setting } from "@coder/host/Setting"
import { digest } from "@coder/host/Text"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as path from "node:path"
import { asset } from "../../../assets.js"
import type { Step } from "../../../internal/testing/runner.js"
import { executable, locate, provision, unusable } from "../../../internal/testing/toolchain.js"
import type { VerifierError } from "../../../Verifier.js"
import { jars } from "./jars.js"

const OLDEST = 17

const JAVA = { name: "java", cure: `Install a JDK, ${OLDEST} or later, and set JAVA_HOME or put \`java\` on PATH.` }

export interface Jdk {
  readonly version: string
  readonly home: string
}

/** The one that Maven and Gradle would use. */
export const jdk: Effect.Effect<Jdk, VerifierError> = Effect.gen(function* () {
  const chosen = yield* setting("JAVA_HOME")
  const named = chosen && path.join(chosen, "bin", executable("java"))
  if (named && !lstat(named)) return yield* unusable(JAVA, `JAVA_HOME is ${chosen}, which has no bin/java.`)
  const argv = [named || (yield* locate(JAVA)), "-XshowSettings:properties", "-version"]
  const { stderr } = yield* Host.run({ argv, timeout: "1 minute" })
  const [version, home] = [/ java\.version = (.*)/, / java\.home = (.*)/].map((line) => line.exec(stderr)?.[1])
  if (!version || !home) return yield* unusable(JAVA, `\`java\` does not work: ${stderr.trim()}\n`)
  if (Number.parseInt(version, 10) < OLDEST) return yield* unusable(JAVA, `Java ${version} is too old.`)
  if (!lstat(path.join(home, "bin", executable("javac")))) return yield* unusable(JAVA, `${home} has no compiler.`)
  return { version, home }
})

export interface Toolchain {
  /** Starts a JVM that has the launcher and the libraries. Its options and a main class follow. */
  readonly java: ReadonlyArray<string>
  readonly libraries: ReadonlyArray<string>
  readonly readable: ReadonlyArray<string>
}

export const toolchain: Step<Toolchain> = Effect.gen(function* () {
  const fs = yield* FileSystem
  const { version, home } = yield* jdk
  const program = (name: string) => path.join(home, "bin", executable(name))
  const libraries = yield* jars
  const launcher = asset("java/launcher")
  const sources = (yield* fs.readDirectory(path.join(launcher, "coder"))).map((name) =>
    path.join(launcher, "coder", name)
  )
  const texts = yield* Effect.forEach(sources.toSorted(), (file) => fs.readFileString(file))
  const key = digest(JSON.stringify([home, libraries, texts]), 8)
  const built = yield* Host.cached(`java-${version}-${key}`, (cwd) =>
    Effect.gen(function* () {
      yield* Effect.logInfo(`Preparing Java ${version} for testing. This happens once.`)
      const argv = [program("javac"), "-proc:none", "-cp", libraries.join(path.delimiter), "-d", cwd, ...sources]
      yield* provision("compile coder's JUnit launcher", { argv, cwd })
      yield* fs.copy(path.join(launcher, "META-INF"), path.join(cwd, "META-INF"))
    })
  )
  const classPath = [built, ...libraries].join(path.delimiter)
  return {
    java: [
      program("java"),
      "-XX:+UseSerialGC",
      "-XX:-UsePerfData",
      "-Xmx2g",
      "-Dfile.encoding=UTF-8",
      "-cp",
      classPath
    ],
    libraries,
    readable: [home, built, ...libraries]
  }
})
