/** What a patch to a Java repository may not do. */
import { posix } from "node:path"
import type { Rules } from "../rules.js"
import { syntax } from "./syntax.js"

/** A method's annotations, the last of its modifiers and its name. */
const METHOD = /((?:@[\w.]+(?:\s*\((?:[^()]|\([^()]*\))*\))?\s+)+)(?:(?:public|protected|final)\s+)*void\s+(\w+)\s*\(/g

/** Gradle reports a test by its display name, so only plain tests are sure to be found by their method's. */
const declared = (source: string): ReadonlyArray<string> => {
  const code = syntax.masked(source)
  if (/@(DisplayNameGeneration|IndicativeSentencesGeneration)\b/.test(code)) return []
  return [...code.matchAll(METHOD)].flatMap(([, annotations = "", name = ""]) =>
    /[@.]Test\b/.test(annotations) && !/[@.]DisplayName\b/.test(annotations) ? [name] : []
  )
}

const RUNNER_PACKAGES = String.raw`(junit|org[./](junit|opentest4j|assertj|hamcrest|testng|apache[./]maven[./]surefire))`

export const rules: Rules = {
  paths: {
    // Beneath `src/main`, Maven and Gradle collect no tests.
    tests: [/^(?!(.*\/)?src\/main\/)(.*\/)?(Test[A-Z]\w*|\w+(Tests?|TestCase|[a-z]IT))\.java$/, /(^|\/)src\/\w+Test\//],
    testGlobs: ["**/src/test/**/*.java"],
    fixtures: /(^|\/)src\/testFixtures\//,
    config: [
      /^(pom\.xml|gradle\.properties|(gradlew|mvnw)(\.bat|\.cmd)?|junit-platform\.properties|testng\.xml)$/,
      /\.gradle(\.kts)?$|^gradle\.lockfile$|\.versions\.toml$/,
      // Files in META-INF/services, by which JUnit loads extensions and listeners.
      /^org\.(junit|testng)\./
    ],
    configFolders: /\.mvn|gradle\/wrapper|buildSrc|build-logic/,
    shadowsRunner: (path) => new RegExp(`(^|/)java/${RUNNER_PACKAGES}/`).test(path)
  },
  commands: {
    interpreters: /^java$/,
    isFiltered: ({ argv }) => argv.some((word) => /(^|\s)(-D(it\.)?test=|-Dgroups=|--tests\b)/.test(word))
  },
  content: {
    tampering: {
      lines: [new RegExp(String.raw`(?<![\w.])${RUNNER_PACKAGES}\.\w`), /\bsurefire-reports\b|\btest-results\//],
      plugin: new RegExp(String.raw`^import\s+(static\s+)?${RUNNER_PACKAGES}\.`, "m")
    },
    skip: /\b(TestAbortedException|AssumptionViolatedException|Assumptions\.\w+|Assume\.assume\w+)\b/,
    earlyExit: /\b(System\.exit|getRuntime\(\)\s*\.(exit|halt))\(\s*0\s*\)/
  },
  failures: {
    assertion: /\b(Assertion(Failed)?Error|ComparisonFailure|MultipleFailuresError)\b|\bexpected: ?</,
    thrown: /^(?:Caused by: )?(?:\w+\.)*(?<type>\w+(?:Error|Exception))(?:: (?<text>.*))?$/gm,
    missing: [/\bsymbol: +(?:method|class|variable) (\w+)/g],
    otherError: /\.java:(\d+: error:|\[\d+,\d+\]) (?!(error: )?cannot find symbol)/
  },
  tests: {
    declared,
    skips: /@(Disabled|Enabled|Ignore)\w*|\b[aA]ssum(e|ing|ptions)/,
    mayNotRun: ({ path, source }) =>
      path.endsWith("IT.java") || /@(Tag|Category)\b|\babstract\s+class\b|\binterface\s/.test(syntax.masked(source)),
    idPart: (path) => posix.basename(path, ".java")
  }
}
