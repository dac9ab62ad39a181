// Mocha loads this through `--require`. It listens to the runner, so the project's own reporter stays as it is.
const { openSync, writeSync } = require("node:fs")
const { inspect } = require("node:util")
const { begin, isWanted, selection } = require("./runs.cjs")

const MESSAGE_KEPT = 20_000
const { stringify } = JSON

const describe = (error) => {
  const lines = String(error?.stack ?? "").split("\n")
  const stack = lines.filter((line) => !line.includes(__filename)).join("\n")
  const text = stack.includes(error?.message) ? stack : `${error?.message}\n${stack}`
  const values = error?.expected === undefined ? [] : [inspect({ actual: error.actual, expected: error.expected })]
  return [text, ...values].join("\n").slice(0, MESSAGE_KEPT)
}

const place = (test) => ({ id: test.titlePath().join(" > "), file: test.file ?? undefined })

const listen = (runner, { grep, invert }, emit) => {
  const ended = new Set()
  const failedHooks = []
  let current

  const name = (test) => stringify(place(test))
  const end = (test, status, message) => {
    ended.add(name(test))
    current = undefined
    emit({ type: "end", ...place(test), key: test.id ?? name(test), status, message })
  }

  /** A hook that fails keeps the rest of its suite from running. A parallel run does not say which tests those are. */
  const blame = ({ hook, message }) => {
    const keptBack = []
    hook.parent?.eachTest?.((test) => {
      const isChosen = !grep || (test.fullTitle().search(grep) !== -1) !== Boolean(invert)
      if (isChosen && !test.isPending() && !ended.has(name(test))) keptBack.push(test)
    })
    for (const test of keptBack) end(test, "failed", message)
    const suite = hook.titlePath().slice(0, -1).join(" > ")
    if (keptBack.length === 0) emit({ type: "end", ...place(hook), id: suite, status: "failed", message })
  }

  runner.on("test", (test) => emit({ type: "start", ...place((current = test)) }))
  runner.on("retry", (test) => emit({ type: "leave", ...place(test) }))
  runner.on("pass", (test) => end(test, "passed"))
  runner.on("pending", (test) => end(test, "skipped"))
  runner.on("fail", (test, error) => {
    if (test.type === "test") return end(test, "failed", describe(error))
    const message = `${test.title}: ${describe(error)}`
    if (test.type !== "hook") return emit({ type: "note", name: "uncaught", value: message })
    if (current === undefined) failedHooks.push({ hook: test, message })
    else {
      end(current, "failed", message)
      if (test.parent?.eachTest) failedHooks.push({ hook: test, message })
    }
  })
  runner.once("end", () => {
    failedHooks.forEach(blame)
    emit({ type: "done" })
  })
}

/** Every file loads, since any may hold root hooks. A wanted file runs whole, since its tests often build on each other. */
const prune = (suite, files) => {
  suite.tests = suite.tests.filter((test) => files.includes(test.file))
  for (const inner of suite.suites) prune(inner, files)
}

const observe = ({ prototype }) => {
  const { loadFilesAsync, run } = prototype
  const { files } = selection("/")
  let descriptor
  const emit = (event) => writeSync(descriptor, `${stringify(event)}\n`)
  const open = () => (descriptor ??= isWanted() ? openSync(begin("mocha"), "a") : undefined)
  let outermost

  prototype.loadFilesAsync = async function (...args) {
    if ((outermost ??= this) !== this || open() === undefined) return loadFilesAsync.apply(this, args)
    let file
    this.suite.on("pre-require", (_, loading) => (file = loading))
    try {
      return await loadFilesAsync.apply(this, args)
    } catch (error) {
      emit({ type: "end", id: "", file, status: "load-error", message: describe(error) })
      throw error
    }
  }

  prototype.run = function (...args) {
    const isReported = (outermost ??= this) === this && open() !== undefined
    if (isReported && files.length > 0) prune(this.suite, files)
    const runner = run.apply(this, args)
    if (isReported) listen(runner, this.options, emit)
    return runner
  }
}

const mocha = Object.keys(require.cache).find((file) => /[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/.test(file))
if (mocha !== undefined && isWanted()) observe(require(mocha))
