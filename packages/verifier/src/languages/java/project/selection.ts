/** Asks Maven and Gradle for only some tests. */
import * as Path from "node:path"
import type { Commands, Wanted } from "../../commands.js"

export const selects: NonNullable<Commands["selects"]> = (runner, { file }) =>
  runner === "junit" && file?.endsWith(".java") === true

/** `p.CartTest::adds(int)[1]` is `p.CartTest#adds`. A display name hides the method, so its whole class runs. */
const pattern = ({ id = "", file = "" }: Wanted): string =>
  /^[\w.$]+::\w+(?=$|[([])/.exec(id)?.[0].replace("::", "#") ?? `${Path.basename(file, ".java")}*`

export const env: NonNullable<Commands["env"]> = (_, only) => {
  const tests = [...new Set(only.filter(({ file }) => file?.endsWith(".java")).map(pattern))].join(",")
  if (tests === "") return {}
  return {
    // Both `mvn` and its wrapper hand this to the JVM, and a `-Dtest` of the command's own still wins.
    MAVEN_DEBUG_OPTS: `-Dtest=${tests} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`,
    CODER_GRADLE_TESTS: tests.replaceAll("#", ".")
  }
}
