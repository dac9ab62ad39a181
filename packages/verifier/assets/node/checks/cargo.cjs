// Stands in for `cargo test`: records its JSON events, and prints them as the test harness would have.
const { spawnSync } = require("node:child_process")
const { nextest } = require("./nextest.cjs")
const { ownHarnesses } = require("./own-harness.cjs")
const { parse, passThrough, relay } = require("./relay.cjs")
const { begin, has, isWanted, withOptions, selection: wanted } = require("./runs.cjs")

const [, , cargo, ...args] = process.argv
const harness = JSON.parse(process.env.CODER_RUST_HARNESS)
const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args
const subcommand = own.find(
  (arg, index) => !/^[-+]/.test(arg) && !["--color", "--config", "-Z"].includes(own[index - 1])
)
const SELECTORS = ["--lib", "--bin", "--bins", "--test", "--tests", "--doc", "--example", "--examples"]
const BENCH_SELECTORS = ["--bench", "--benches", "--all-targets"]
const WORDS = { ok: "ok", failed: "FAILED", ignored: "ignored" }

const metadata = () => {
  const at = own.findIndex((arg) => has([arg], "--manifest-path"))
  const manifest = at === -1 ? [] : own.slice(at, own[at].includes("=") ? at + 1 : at + 2)
  const toolchain = own.filter((arg) => arg.startsWith("+"))
  const question = [...toolchain, "metadata", "--no-deps", "--format-version=1", ...manifest]
  return parse(spawnSync(cargo, question, { encoding: "utf8", maxBuffer: 2 ** 28 }).stdout ?? "") ?? {}
}

const shown = new Set()
let failures = []

const render = (event) => {
  if (event.reason === "compiler-message") {
    const text = event.message.rendered ?? ""
    return shown.has(text) ? "" : shown.add(text) && text
  }
  if (event.type === "test" && event.event in WORDS) {
    if (event.event === "failed")
      failures.push(`\n---- ${event.name} ----\n${event.stdout ?? ""}${event.message ?? ""}`)
    return `test ${event.name} ... ${WORDS[event.event]}\n`
  }
  if (event.type !== "suite") return ""
  if (event.event === "started") return `\nrunning ${event.test_count} test${event.test_count === 1 ? "" : "s"}\n`
  const details = failures.length > 0 ? `\nfailures:\n${failures.join("")}` : ""
  failures = []
  const counts = `${event.passed} passed; ${event.failed} failed; ${event.ignored} ignored; ${event.filtered_out} filtered out`
  return `${details}\ntest result: ${WORDS[event.event]}. ${counts}\n\n`
}

/** Runs the tests of some targets, and says which did not compile. */
const test = async (run, selection) => {
  const toTheEnd = has(own, "--no-fail-fast") ? [] : ["--no-fail-fast"]
  const options = [...selection, ...run.options, "--message-format=json", ...toTheEnd]
  // Being quiet, cargo would not say which program it is running.
  const loud = withOptions(args, ...options).filter((arg) => arg !== "-q" && arg !== "--quiet")
  const uncompiled = []
  const code = await relay(
    cargo,
    [...loud, ...(args.includes("--") ? [] : ["--"]), ...harness.arguments, ...run.filters],
    {
      report: run.report,
      env: { ...harness.environment, ...process.env, ...run.env },
      onLine: (line, output) => {
        const start = line.startsWith('{"reason"') ? 0 : line.indexOf('{ "type": ')
        const event = start === -1 ? undefined : parse(line.slice(start))
        if (event?.message?.level === "error") uncompiled.push(event.target)
        output.write(event === undefined ? `${line}\n` : line.slice(0, start) + render(event))
      }
    }
  )
  return { code, uncompiled }
}

/** Cargo runs nothing if one test file does not compile, so the other targets are then asked for one by one. */
const testTheRest = async (run, members, uncompiled) => {
  const named = own.filter((_, index) => ["-p", "--package"].includes(own[index - 1]))
  const targets = members
    .filter((member) => named.length === 0 || named.includes(member.name))
    .flatMap((member) => member.targets)
  const ofKind = (kind) => targets.filter((target) => target.test && target.kind.includes(kind))
  const files = ofKind("test").filter(
    (target) => !target["required-features"] && !uncompiled.some(({ name }) => name === target.name)
  )
  const selections = [
    ...[...new Set(files.map(({ name }) => name))].map((name) => ["--test", name]),
    ...(ofKind("lib").length > 0 ? [["--lib"]] : []),
    ...(ofKind("bin").length > 0 ? [["--bins"]] : []),
    ...(targets.some((target) => target.doctest) ? [["--doc"]] : [])
  ]
  for (const selection of selections) {
    const result = await test(run, selection)
    const isLibraryBroken = selection[0] === "--test" && result.uncompiled.some(({ kind }) => !kind.includes("test"))
    if (isLibraryBroken) return
  }
}

/** The options that pick the targets of the wanted tests, and the harness's filters for their names. */
const narrowing = (members) => {
  const { files, ids } = wanted("/")
  const targets = members.flatMap((member) => member.targets).filter((target) => files.includes(target.src_path))
  const options = targets.flatMap(({ kind: [kind], name }) =>
    ["test", "bin", "example", "bench"].includes(kind) ? [`--${kind}=${name}`] : ["--lib"]
  )
  return {
    targets: has(own, ...SELECTORS, ...BENCH_SELECTORS) ? [] : [...new Set(options)],
    filters: ids?.map((id) => id.slice(id.indexOf("::") + 2)) ?? []
  }
}

const main = async () => {
  const isPlain = !has(args, "--no-run", "--message-format", "--format", "--list", "--help", "-h")
  const isNextest = subcommand === "nextest" && own.some((arg) => ["run", "r"].includes(arg))
  if (isWanted() && isNextest && !has(args, "--no-run", "--help", "-h")) return nextest(cargo, args, metadata())
  if (!isWanted() || !["test", "t"].includes(subcommand) || !isPlain) return passThrough(cargo, args)
  const members = metadata().packages ?? []
  const setUp = ownHarnesses(members, { args: own, withBenches: has(own, ...BENCH_SELECTORS) })
  if (setUp === undefined) return passThrough(cargo, args)
  const { targets, filters } = narrowing(members)
  const run = { ...setUp, filters, report: begin("cargo") }
  const { code, uncompiled } = await test(run, targets)
  if (uncompiled.length > 0 && targets.length === 0 && !has(own, ...SELECTORS, ...BENCH_SELECTORS))
    await testTheRest(run, members, uncompiled)
  return code
}

void main().then((code) => (process.exitCode = code))
