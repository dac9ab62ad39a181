// The tests that a run is to keep to: see `Wanted` in `languages/commands.ts`.
const fs = require("node:fs")
const path = require("node:path")

/** Longer lists would not fit on a command line, so more runs than was asked for. */
const MOST = 300

/** The wanted files beneath a folder, and the ids of their tests unless some file is wanted whole. */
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
