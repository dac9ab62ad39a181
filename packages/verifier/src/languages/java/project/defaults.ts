/** Maven's or Gradle's `test`, through the project's wrapper if it has one. */
import type { Defaults } from "../../defaults.js"

const TOOLS = [
  { program: "mvn", wrapper: "mvnw", build: /^pom\.xml$/ },
  { program: "gradle", wrapper: "gradlew", build: /^(build|settings)\.gradle(\.kts)?$/ }
]

export const defaults: Defaults = {
  reads: [],
  suggest: ({ files }) =>
    TOOLS.flatMap(({ program, wrapper, build }) => {
      const source = files.find((path) => build.test(path))
      return source === undefined
        ? []
        : [{ argv: [files.includes(wrapper) ? `./${wrapper}` : program, "test"], source }]
    })
}
