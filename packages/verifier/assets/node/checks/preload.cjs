// Loaded into every Node process of a checked command. If the process is a test runner, it is asked for a report.
const { spawnSync } = require("node:child_process")
const fs = require("node:fs")
const path = require("node:path")
const { pathToFileURL } = require("node:url")
const { isMainThread } = require("node:worker_threads")
const { begin, has, isWanted, withOptions, anyOf, escape, selection } = require("./runs.cjs")

const [, script = "", ...args] = process.argv
const extend = (...options) => process.argv.push(...withOptions(process.argv.splice(2), ...options))
const isQuestion = has(args, "--help", "-h", "--version", "-v")

const titleOf = (id) => id.split(" > ").at(-1)

/** The arguments with which jest and vitest run only the wanted tests. Each has its own way to name a file. */
const narrowing = (filterOf) => {
  const { files, ids } = selection()
  if (files.length === 0) return []
  const titles = has(args, "-t", "--testNamePattern") ? undefined : anyOf(ids?.map(titleOf))
  return [
    ...(has(args, "--passWithNoTests") ? [] : ["--passWithNoTests=true"]),
    ...(titles === undefined ? [] : [`--testNamePattern=${titles}$`]),
    ...files.map(filterOf)
  ]
}

const jest = () => {
  if (isQuestion || has(args, "--listTests", "--showConfig", "--clearCache", "--init")) return
  const at = args.findIndex((arg) => has([arg], "--outputFile"))
  if (at === -1 && has(args, "--json")) return
  const report = begin("jest")
  extend(...narrowing(has(args, "--runTestsByPath") ? String : escape))
  if (at === -1) return extend("--json", `--outputFile=${report}`)
  const own = path.resolve(args[at].slice("--outputFile=".length) || args[at + 1])
  if (!has(args, "--json")) extend("--json")
  process.on("exit", () => fs.existsSync(own) && fs.copyFileSync(own, report))
}

const vitest = () => {
  if (isQuestion || ["list", "bench", "init"].includes(args[0])) return
  globalThis[Symbol.for("coder.report")] = begin("vitest")
  const readable = has(args, "--reporter") ? [] : ["--reporter=default"]
  // Vite may refuse to load a file from outside the project, but it leaves a data URL to Node.
  const file = JSON.stringify(pathToFileURL(path.join(__dirname, "vitest-reporter.mjs")))
  const reporter = `data:text/javascript;base64,${btoa(`export { default } from ${file}`)}`
  extend(...readable, `--reporter=${reporter}`, ...narrowing(String))
}

const mocha = () => {
  if (!isQuestion && args[0] !== "init") extend(`--require=${path.join(__dirname, "mocha.cjs")}`)
}

/** Node reads its reporters before any module runs, so the process is started again with ours added. */
const nodeTest = () => {
  const [major, minor] = process.versions.node.split(".").map(Number)
  if (major < 18 || (major === 18 && minor < 17)) return
  const given = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? "").split(" ")]
  const report = begin("node:test")
  const { files, ids } = selection()
  const names = has(given, "--test-name-pattern") ? undefined : anyOf(ids?.map(titleOf))
  const operands = files.length > 0 && process.execArgv.includes("--test") ? files : process.argv.slice(1)
  const options = [
    ...(names === undefined ? [] : [`--test-name-pattern=${names}$`]),
    ...(has(given, "--test-reporter") ? [] : [`--test-reporter=${major < 23 ? "tap" : "spec"}`]),
    ...(has(given, "--test-reporter-destination") ? [] : ["--test-reporter-destination=stdout"]),
    `--test-reporter=${pathToFileURL(path.join(__dirname, "..", "node-test-reporter.mjs")).href}`,
    `--test-reporter-destination=${report}`
  ]
  const exits = has(given, "--test-force-exit") ? {} : { CODER_EXITS: report.replace(/report$/, "exits") }
  const { status, signal } = spawnSync(process.execPath, [...process.execArgv, ...options, ...operands], {
    stdio: "inherit",
    env: { ...process.env, ...exits }
  })
  if (signal !== null) process.kill(process.pid, signal)
  process.exit(status ?? 1)
}

/** node:test counts a file that exits with 0 as passed, however many of its tests had yet to run. */
const watchForEarlyExit = () => {
  const exits = process.env.CODER_EXITS
  delete process.env.CODER_EXITS
  const { appendFileSync } = fs
  let isDone = false
  process.once("beforeExit", () => (isDone = true))
  process.on("exit", (code) => {
    Error.stackTraceLimit = 20
    const frames = new Error().stack.split("\n").slice(2)
    const caller = frames.find((frame) => !frame.includes("node:")) ?? ""
    // Test files end themselves from a hook to get rid of open handles.
    const isOwnHook = caller.includes(path.basename(script)) && frames.some((frame) => frame.includes("TestHook"))
    if (!isDone && code === 0 && !isOwnHook) appendFileSync(exits, `${script}\n`)
  })
}

const detect = () => {
  if (process.execArgv.includes("--test")) return nodeTest
  if (!fs.statSync(script, { throwIfNoEntry: false })?.isFile()) return undefined
  const file = fs.realpathSync(script).replaceAll(path.sep, "/")
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(file)) return jest
  if (file.endsWith("/vitest/vitest.mjs")) return vitest
  if (/\/mocha\/bin\/_?mocha(\.js)?$/.test(file)) return mocha
  // A process with a channel to its parent could not hand that on.
  const isOwnScript = !file.includes("/node_modules/") && process.send === undefined
  return isOwnScript && /(from |require\()["']node:test["']/.test(fs.readFileSync(file, "utf8")) ? nodeTest : undefined
}

/** Leaves word of an error in coder's own code, which would otherwise be blamed on the project. */
const watchForOurCrash = (reports) =>
  process.on("uncaughtExceptionMonitor", (error) => {
    const frame = String(error?.stack).match(/^ +at (?!.*\bnode:).*:\d+\)?$/m)?.[0]
    if (frame?.includes(path.dirname(__dirname))) fs.writeFileSync(path.join(reports, "crash"), String(error))
  })

if (isMainThread && isWanted()) {
  watchForOurCrash(process.env.CODER_REPORTS)
  detect()?.()
} else if (isMainThread && process.env.CODER_EXITS && !process.execArgv.includes("--test")) watchForEarlyExit()
