// Stands in for `bun test`: asks for JUnit XML, and records the output, which alone says why a test failed.
const { passThrough, relay } = require("./relay.cjs")
const { begin, has, isWanted, withOptions } = require("./runs.cjs")

const [, , bun, ...args] = process.argv

const main = async () => {
  if (!isWanted() || has(args, "--help", "-h", "--reporter-outfile")) return passThrough(bun, args)
  const report = begin("bun")
  const junit = ["--reporter=junit", `--reporter-outfile=${report.replace(/report$/, "xml")}`]
  return relay(bun, withOptions(args, ...junit), { report, onLine: (line, output) => output.write(`${line}\n`) })
}

void main().then((code) => (process.exitCode = code))
