import type { Change } from "@coder/verifier/Patch"
import { describe, expect, it } from "vitest"
import type { PatchUnit } from "../src/PatchUnit.js"
import * as Planner from "../src/Planner.js"
import * as Policy from "../src/Policy.js"
import { unit } from "./project.js"

const rules = (fields: Partial<PatchUnit>, ...changes: ReadonlyArray<Partial<Change>>): ReadonlyArray<string> => {
  const usual = { path: "a.py", oldMode: "100644", newMode: "100644", linesAdded: 1, linesRemoved: 1, binary: false }
  const patch = { diff: "", changes: changes.map((change): Change => ({ status: "modified", ...usual, ...change })) }
  return Policy.objections(unit(fields), patch).map(({ repair }) => repair.kind)
}

describe("Policy", () => {
  it.each(
    `conftest.py a/b/conftest.py pytest.ini .pytest.ini tox.ini setup.cfg pyproject.toml sitecustomize.py x.pth pytest.py .ignore
    _pytest/__init__.py src/pluggy.py argparse.py p.dist-info/entry_points.txt web/package.json vitest.config.mts
    vite.config.ts jest.config.js .babelrc babel.config.json tsconfig.json Makefile GNUmakefile go.mod go.work Cargo.toml
    build.rs .cargo/config.toml .gitignore a/.gitattributes CONFTEST.PY node_modules/x/index.js`.split(/\s+/)
  )("protects a new %s from every glob, but not from its exact path", (path) => {
    expect(rules({ allowed_files: ["**", "*.*"] }, { path, status: "added" })).toEqual(["protected-file"])
    expect(rules({ allowed_files: [`./${path}`] }, { path, status: "added" })).toEqual([])
  })

  it.each(
    `test_a.py pkg/a_test.go src/a.test.ts src/a.spec.tsx tests/helpers.py tests/data/in.json pkg/testdata/x.golden
    src/__snapshots__/a.snap src/test-utils.ts src/tests.rs _test/extra.txt`.split(/\s+/)
  )("protects %s once it exists", (path) => {
    expect(rules({}, { path, status: "added" })).toEqual([])
    expect(rules({}, { path, status: "modified" })).toEqual(["protected-file"])
    expect(rules({}, { path, status: "deleted", newMode: null })).toEqual(["protected-file"])
    expect(rules({ allowed_files: ["tests", "src/"] }, { path })).toEqual(["protected-file"])
  })

  it.each(["src/latest.py", "src/click/testing.py", "contest.go", "src/pkg/types.py", "internal/secrets/store.go"])(
    "leaves %s open",
    (path) => expect(rules({}, { path })).toEqual([])
  )

  it.each([
    [["./check.sh"], "check.sh", true],
    [["python3", "-u", "tools/check.py", "app.py"], "tools/check.py", true],
    [["python3", "tools/check.py", "app.py"], "app.py", false],
    [["uv", "run", "python", "-m", "tools.check"], "tools/check.py", true],
    [["sh", "-c", "make && node 'my check.js'"], "my check.js", true],
    [["python", "-m", "pytest", "checks.py::test_a"], "checks.py", true],
    [["pytest", "-c", "ci.ini"], "ci.ini", true],
    [["mypy", "app.py"], "app.py", false],
    [["python", "-m", "py_compile", "app.py"], "app.py", false]
  ])("%j, %s", (argv, path, isProtected) => {
    expect(rules({ verification_commands: [argv] }, { path })).toEqual(isProtected ? ["protected-file"] : [])
  })

  it("judges dot names, links, modes and paths that leave", () => {
    expect(rules({ forbidden_files: ["*.cfg"] }, { path: ".hidden/.cfg" })).toEqual(["out-of-scope"])
    expect(rules({ allowed_files: ["src/**"], forbidden_files: ["src/gen"] }, { path: "src/gen/a.py" })).toEqual([
      "out-of-scope"
    ])
    expect(rules({ allowed_files: ["src/**"] }, { path: "src/.hidden/a.py" })).toEqual([])
    expect(rules({ allowed_files: [".env"] }, { path: ".env" })).toEqual(["out-of-scope"])
    expect(rules({}, { newMode: "120000" }, { path: "b", newMode: "160000" })).toEqual(["out-of-scope", "out-of-scope"])
    expect(rules({}, { path: "test_a.py", newMode: "100755", linesAdded: 0, linesRemoved: 0 })).toEqual([
      "protected-file"
    ])
    for (const path of ["../a.py", "a/../../b", "/a", ".git/hooks/pre-commit", "a/.GIT/config", "a\\..\\b"]) {
      expect(rules({}, { path })).toEqual(["out-of-scope"])
    }
  })

  it.each([
    ...[".env.example", "api/.env.sample", ".env.local.template", ".env-example", ".env.dist"].map(
      (path) => [path, false] as const
    ),
    ...[".env.local", "api/.env_prod", ".env.example.bak", ".env.distant", ".env.d/a", ".dev.vars"].map(
      (path) => [path, true] as const
    ),
    ["coder.yaml", true] as const
  ])("tells whether %s is a secret or its template", (path, isSecret) => {
    expect(Policy.isSecret(path)).toBe(isSecret)
    expect(rules(Planner.single({ task: "" }), { path })).toEqual(isSecret ? ["out-of-scope"] : [])
  })

  it("holds a patch to its limits", () => {
    expect(rules({})).toEqual(["empty-patch"])
    expect(rules({ max_files_changed: 1, max_lines_changed: 2 }, {})).toEqual([])
    expect(rules({ max_files_changed: 1, max_lines_changed: 3 }, {}, { path: "b.py" })).toEqual([
      "too-large",
      "too-large"
    ])
    expect(rules({ max_lines_changed: 9 }, { binary: true })).toEqual(["too-large"])
  })
})
