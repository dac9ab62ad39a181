// Runs `cargo nextest run`, and keeps its JUnit XML.
const fs = require("node:fs")
const path = require("node:path")
const { passThrough } = require("./relay.cjs")
const { begin, has, withOptions } = require("./runs.cjs")

/** The root file of each test program, by nextest's name for it. */
const rootFiles = (members) =>
  Object.fromEntries(
    members.flatMap((member) =>
      member.targets.map(({ kind: [kind], name, src_path }) => {
        if (kind === "test") return [`${member.name}::${name}`, src_path]
        const isLibrary = kind.endsWith("lib") || kind === "proc-macro"
        return [isLibrary ? member.name : `${member.name}::${kind}/${name}`, src_path]
      })
    )
  )

/** A path in the project's own config outranks ours, and lies in nextest's store. */
const ownReport = (root, since) => {
  const store = path.join(root, "target", "nextest")
  const files = fs.existsSync(store) ? fs.readdirSync(store, { recursive: true }) : []
  return files
    .map((file) => path.join(store, file))
    .find((file) => file.endsWith(".xml") && fs.statSync(file).mtimeMs >= since)
}

exports.nextest = (cargo, args, { packages = [], workspace_root = "." }) => {
  const report = begin("nextest")
  const beside = (extension) => report.replace(/report$/, extension)
  fs.writeFileSync(beside("files"), JSON.stringify(rootFiles(packages)))
  fs.writeFileSync(beside("toml"), `[profile.default.junit]\npath = ${JSON.stringify(report)}\n`)
  const toTheEnd = has(args, "--fail-fast", "--no-fail-fast", "--ff", "--nff", "--max-fail") ? [] : ["--no-fail-fast"]
  const code = passThrough(cargo, withOptions(args, `--tool-config-file=coder:${beside("toml")}`, ...toTheEnd))
  const own = fs.existsSync(report) ? undefined : ownReport(workspace_root, fs.statSync(beside("toml")).mtimeMs)
  if (own !== undefined) fs.copyFileSync(own, report)
  return code
}
