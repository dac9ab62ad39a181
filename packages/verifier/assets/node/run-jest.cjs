// Runs one file under jest, in this process, with our own configuration.
const path = require("node:path")
const events = require("./events.cjs")

const config = {
  rootDir: events.directory,
  testRegex: ".",
  testEnvironment: path.join(__dirname, "jest-environment.cjs"),
  transform: { "\\.[cm]?[jt]sx?$": path.join(__dirname, "jest-transform.cjs") },
  ...(events.awaits && {
    extensionsToTreatAsEsm: [".ts", ".mts"],
    setupFiles: [path.join(__dirname, "jest-global.cjs")]
  }),
  moduleFileExtensions: ["js", "ts", "mjs", "mts", "cjs", "cts", "jsx", "tsx", "json", "node"],
  resolver: path.join(__dirname, "jest-resolver.cjs"),
  reporters: [],
  // The limit for each test is kept from outside, where it also holds for a test that never yields.
  testTimeout: 2 ** 31 - 1,
  watchman: false
}

const options = { _: [events.testsFile], runTestsByPath: true, runInBand: true, ci: true, silent: true }

void require("jest")
  .runCLI({ ...options, config: JSON.stringify(config) }, [events.directory])
  .then(({ results }) => {
    for (const { testExecError, testResults } of results.testResults) {
      if (!testExecError || /must contain at least one test/.test(testExecError.message)) continue
      const status = testResults.length === 0 ? "load-error" : "failed"
      events.end({ id: events.testsName, status, message: events.describe(testExecError) })
    }
    events.emit({ type: "done" })
    process.exit(0)
  })
