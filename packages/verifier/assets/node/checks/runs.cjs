// Each run of a test runner leaves NAME.run, which says what ran, and NAME.report.
const fs = require("node:fs")
const path = require("node:path")

/** Whether this process belongs to the checked command itself, and was not started by one of its tests. */
exports.isWanted = () => process.env.CODER_REPORTS !== undefined

/** Announces a run and returns the path for its report. Runs that its tests start will not be reported. */
exports.begin = (runner, details = {}) => {
  const stem = path.join(process.env.CODER_REPORTS, `${Date.now()}-${process.pid}`)
  delete process.env.CODER_REPORTS
  fs.writeFileSync(`${stem}.run`, JSON.stringify({ runner, cwd: process.cwd(), ...details }))
  return `${stem}.report`
}

/** Whether any of the named options is among the arguments, alone or with `=value`. */
exports.has = (args, ...names) => args.some((arg) => names.includes(arg.split("=")[0]))

/** Adds options before any `--`. */
exports.withOptions = (args, ...options) => {
  const end = args.includes("--") ? args.indexOf("--") : args.length
  return [...args.slice(0, end), ...options, ...args.slice(end)]
}

/** Longer lists would not fit on a command line, so more runs than was asked for. */
const MOST = 300

/** The `Wanted` files (see `languages/commands.ts`) beneath a folder, and the ids of their tests unless some file is wanted whole. */
exports.selection = (folder = process.cwd()) => {
  const listed = process.env.CODER_ONLY ? JSON.parse(fs.readFileSync(process.env.CODER_ONLY, "utf8")) : []
  const tests = listed.filter(({ file }) => file && path.relative(folder, file).split(path.sep)[0] !== "..")
  const files = [...new Set(tests.map(({ file }) => file))]
  const isByName = tests.length > 0 && tests.length <= MOST && tests.every(({ id }) => id !== undefined)
  return { files: files.length <= MOST ? files : [], ids: isByName ? tests.map(({ id }) => id) : undefined }
}

exports.escape = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")

/** A pattern for any of these texts. */
exports.anyOf = (texts) => texts && `(${[...new Set(texts)].map(exports.escape).join("|")})`
