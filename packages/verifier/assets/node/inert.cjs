// What a solution gets in place of a test framework, so that tests of its own neither run nor change the caller's.
const inert = new Proxy(function () {}, {
  get: (_, key) => (key === "then" || key === "__esModule" || typeof key === "symbol" ? undefined : inert),
  set: () => true,
  apply: () => inert
})

// Node finds the named exports of a CommonJS module by reading assignments such as these.
exports.test = exports.it = exports.describe = exports.suite = exports.bench = inert
exports.before = exports.after = exports.beforeAll = exports.afterAll = exports.beforeEach = exports.afterEach = inert
exports.context = exports.specify = exports.setup = exports.teardown = inert
exports.expect = exports.assert = exports.chai = exports.mock = exports.vi = exports.jest = inert
exports.skip = exports.todo = exports.only = exports.onTestFinished = inert
module.exports = Object.assign(() => inert, exports)
