import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { describe, expect, it } from "vitest"
import { testCommand } from "../../src/TestCommand.js"

/** The chosen command, or a list of the likely ones. */
const found = (files: Record<string, string>) => {
  const choice = testCommand({
    files: Effect.succeed(Object.keys(files).map((path) => ({ path, bytes: 1, mode: "100644" }))),
    read: (paths) =>
      Effect.succeed(
        new Map(paths.filter((path) => path in files).map((path) => [path, Buffer.from(files[path] ?? "")]))
      )
  })
  return Either.match(Effect.runSync(choice), {
    onRight: ({ argv }) => argv.join(" "),
    onLeft: (likely) => likely.map(({ argv }) => argv.join(" "))
  })
}

const npm = (scripts: Record<string, string>, more = {}) => ({ "package.json": JSON.stringify({ scripts, ...more }) })
const jest = npm({ test: "jest" })

const cases: Array<[Record<string, string>, string | Array<string>]> = [
  [{ "README.md": "" }, []],
  [{ "pytest.ini": "" }, "pytest"],
  [{ "pyproject.toml": "[tool.pytest.ini_options]\n", "calc.py": "", "tests/test_a.py": "" }, "python3 -m pytest"],
  [{ "pyproject.toml": '[dependency-groups]\ndev = ["pytest>=8"]\n' }, "pytest"],
  [{ "pyproject.toml": '# "pytest"\n', "test_a.py": "" }, ["pytest", "python3 -m unittest"]],
  [{ "tox.ini": "[testenv]\ncommands = pytest\n" }, "tox"],
  [{ "tox.ini": "[flake8]\n" }, []],
  [{ "manage.py": "" }, "python3 manage.py test"],
  [jest, "npm test"],
  [{ "package.json": "{" }, ["npm test"]],
  [{ ...jest, "yarn.lock": "" }, "yarn test"],
  [{ ...jest, "../../pnpm-lock.yaml": "" }, "pnpm test"],
  [{ ...jest, "bun.lock": "" }, "bun run test"],
  [{ ...jest, "yarn.lock": "", "package-lock.json": "" }, ["yarn test", "npm test"]],
  [{ ...npm({ test: "jest" }, { packageManager: "pnpm@9.0.0" }), "yarn.lock": "" }, "pnpm test"],
  [npm({ test: 'echo "Error: no test specified" && exit 1' }), []],
  [{ ...npm({ test: "exit 0" }), "go.mod": "" }, "go test ./..."],
  [npm({ test: "echo start && jest -w 2" }), "npm test"],
  [npm({ test: "jest --watchAll" }), ["sh -c jest"]],
  [npm({ test: "jest --watchAll=false" }), "npm test"],
  [npm({ test: "vitest watch", "test:run": "vitest run" }), "npm run test:run"],
  [npm({ test: "npm run unit", unit: "mocha -w" }), []],
  [npm({ test: "react-scripts test" }), "npm test -- --watchAll=false"],
  [npm({ "test:unit": "jest" }), ["npm run test:unit"]],
  [{ "Cargo.toml": "[package]\n" }, "cargo test"],
  [{ "Cargo.toml": "[workspace]\n" }, "cargo test --workspace"],
  [{ "pom.xml": "", mvnw: "" }, "./mvnw test"],
  [{ "build.gradle.kts": "" }, "gradle test"],
  [{ ...jest, "go.mod": "" }, ["npm test", "go test ./..."]],
  [{ Makefile: "test: build\n\tgo test -race ./...\n", "go.mod": "" }, "make test"],
  [{ Makefile: "test:\n\t./check\n\nall:\n\tgo build\n", "go.mod": "" }, ["make test", "go test ./..."]],
  [{ Makefile: "test := 1\n.PHONY: test\n" }, []]
]

describe("the test command of a project", () => {
  it.each(cases)("%j gives %j", (files, expected) => {
    expect(found(files)).toEqual(expected)
    const saved = Object.entries(files).map(([path, text]) => [path, `\ufeff${text.replaceAll("\n", "\r\n")}`])
    expect(found(Object.fromEntries(saved))).toEqual(expected)
  })
})
