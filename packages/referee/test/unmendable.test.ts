import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { unmendable } from "../src/Unmendable.js"

const files: Record<string, string> = {
  "pyproject.toml": `\ufeff[project]\r
name = "shop"\r
dependencies = ["PyYAML>=6", "requests[socks]", "money"]\r
optional-dependencies.plots = ["numpy"]\r
`,
  "requirements-dev.txt": "# flask\nhypothesis==6\n",
  "package.json": JSON.stringify({ dependencies: { ms: "2", ui: "*" }, devDependencies: { "@a/b": "1" } }),
  "ui/package.json": JSON.stringify({ name: "ui" }),
  "src/money.py": "",
  "src/cart.py": "",
  "tests/test_cart.py": ""
}

const cause = (...messages: Array<string>) =>
  Effect.runSync(
    unmendable(
      {
        files: Effect.succeed(Object.keys(files).map((path) => ({ path, bytes: 1, mode: "100644" }))),
        read: (paths) => Effect.succeed(new Map(paths.map((path) => [path, Buffer.from(files[path] ?? "")])))
      },
      [
        {
          tests: messages.map((message) => ({ id: "t", status: "load-error", message })),
          exitCode: 1,
          output: "",
          timedOut: false
        }
      ]
    )
  )

const noModule = (name: string, from = "src/cart.py") =>
  `${from}:1: in <module>\nE   ModuleNotFoundError: No module named '${name}'`

describe("a baseline that no patch could mend", () => {
  it.each([
    [noModule("yaml"), "yaml is not installed, though pyproject.toml"],
    [noModule("requests"), "requests is not installed"],
    [noModule("numpy", "tests/test_cart.py"), "numpy is not installed"],
    [noModule("hypothesis", "tests/test_cart.py"), "requirements-dev.txt"],
    ["Error: Cannot find module 'ms'\nRequire stack:", "ms is not installed"],
    ["Cannot find package '@a/b' imported from a.test.js", "@a/b is not installed"]
  ])("is %j", (message, said) => expect(cause(message)).toContain(said))

  it.each([
    ["a module that is yet to be written", [noModule("discounts", "tests/test_cart.py")]],
    ["a mistyped import", [noModule("reqests")]],
    ["a wrong path within a package", [noModule("requests.nothing"), "Cannot find module 'ms/nothing'"]],
    ["the project's own package", [noModule("shop")]],
    ["a module that the project holds", [noModule("money")]],
    ["a workspace package", ["Cannot find module 'ui'"]],
    ["an extra that the source should do without", [noModule("numpy")]],
    ["a name in a comment", [noModule("flask", "tests/test_cart.py")]],
    ["one file among failures that can be mended", [noModule("yaml"), "assert 1 == 2"]]
  ])("is not %s", (_, messages) => expect(cause(...messages)).toBeUndefined())
})
