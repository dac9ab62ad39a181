// Stands in for `go test`: records its JSON events, and prints what it would have printed without them.
const fs = require("node:fs")
const path = require("node:path")
const { parse, passThrough, relay } = require("./relay.cjs")
const { begin, has, isWanted, anyOf, selection } = require("./runs.cjs")

const [, , go, ...args] = process.argv
const flags = args.map((arg) => arg.replace(/^--/, "-"))
const changeAt = flags.slice(0, 2).findIndex((flag) => has([flag], "-C"))
const changeWords = changeAt === -1 ? 0 : flags[changeAt] === "-C" ? 2 : 1
const folder = path.resolve(changeAt === -1 ? "." : flags[changeAt].slice("-C=".length) || args[changeAt + 1])

const moduleOf = (directory) => {
  const file = path.join(directory, "go.mod")
  if (!fs.existsSync(file)) return directory === path.dirname(directory) ? {} : moduleOf(path.dirname(directory))
  return { cwd: directory, module: /^\s*module\s+"?([^\s"]+)/m.exec(fs.readFileSync(file, "utf8"))?.[1] }
}

/** Without -v, the output of a test is shown only if it fails. */
const quietPrinter = () => {
  const held = new Map()
  const print = (text) => process.stdout.write(text)
  return ({ Action, Package, Test, Output = "" }) => {
    const key = `${Package} ${Test?.split("/")[0]}`
    if (Test !== undefined && !/^=== (RUN|PAUSE|CONT|NAME)|^\s*--- (PASS|SKIP)/.test(Output)) {
      held.set(key, (held.get(key) ?? "") + Output)
    }
    if (Test === undefined) {
      // What is still held belongs to a test that was cut off.
      for (const [other, text] of held) if (other.startsWith(`${Package} `) && held.delete(other)) print(text)
      if (Output !== "PASS\n") print(Output)
    } else if (!Test.includes("/") && ["pass", "fail", "skip"].includes(Action)) {
      if (Action === "fail") print(held.get(key))
      held.delete(key)
    }
  }
}

/** The arguments after `test`, for only the wanted packages and test functions. */
const narrowed = (rest) => {
  const { files, ids } = selection(folder)
  const packages = files.map((file) => `./${path.relative(folder, file)}`)
  const functions = ids?.map((id) => /\.((?:Test|Example|Fuzz)[^./]*)(?:\/|$)/.exec(id)?.[1])
  const names = has(flags, "-run") || functions?.includes(undefined) ? undefined : anyOf(functions)
  return [
    ...(names === undefined ? [] : [`-run=^${names}$`]),
    ...rest.flatMap((arg) => (arg === "./..." && packages.length > 0 ? packages : [arg]))
  ]
}

const main = async () => {
  const isTest = args[changeAt === 0 ? changeWords : 0] === "test"
  if (!isWanted() || !isTest || has(flags, "-c", "-n", "-h", "-help", "-list", "-fuzz", "-bench")) {
    return passThrough(go, args)
  }
  // A cached result would confirm a flaky pass without running it.
  const added = ["-json", ...(has(flags, "-count") ? [] : ["-count=1"])]
  const print = has(flags, "-v") ? (event) => process.stdout.write(event.Output ?? "") : quietPrinter()
  return relay(go, [...args.slice(0, changeWords + 1), ...added, ...narrowed(args.slice(changeWords + 1))], {
    report: begin("go", moduleOf(folder)),
    onLine: (line, output) => {
      const event = has(flags, "-json") ? undefined : parse(line)
      if (event?.Action === undefined) output.write(`${line}\n`)
      else print(event)
    }
  })
}

void main().then((code) => (process.exitCode = code))
