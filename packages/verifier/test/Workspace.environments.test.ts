/** The folders that Poetry, uv, conda, tox and Yarn leave, written out so that none of them need be installed. */
import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import { createHash } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { pathToFileURL } from "node:url"
import { afterEach, describe, expect, vi } from "vitest"
import * as Workspace from "../src/Workspace.js"
import { check, edit, folder, levels, repository, scenario, write } from "./workspace/project.js"

afterEach(() => vi.unstubAllEnvs())

/** Makes an environment, and returns its `site-packages`. */
const environment = (prefix: string): string => {
  execFileSync("python3", ["-m", "venv", "--without-pip", prefix])
  return Path.join(prefix, "lib", Fs.readdirSync(Path.join(prefix, "lib"))[0] ?? "", "site-packages")
}

const python = () => repository({ "pyproject.toml": "", "src/calc/__init__.py": "ONE = 'old'\n" })

const printedByPatch = (directory: string, ...argv: Array<string>) =>
  Effect.gen(function* () {
    const patched = yield* edit(yield* Workspace.snapshot(directory), { "src/calc/__init__.py": "ONE = 'new'\n" })
    return (yield* check(patched, ...argv, "-c", "import calc, lent; print(calc.ONE)")).output.trim()
  })

for (const isolation of levels) {
  describe(`what a tool installed is lent (${isolation})`, () => {
    scenario("Poetry's environment", { isolation }, () =>
      Effect.gen(function* () {
        const [directory, cache] = [python(), folder({})]
        for (const name of ["VIRTUAL_ENV", "CONDA_PREFIX"]) vi.stubEnv(name, "")
        vi.stubEnv("POETRY_CACHE_DIR", cache)
        const hash = createHash("sha256").update(directory).digest("base64url").slice(0, 8)
        const site = environment(Path.join(cache, "virtualenvs", `calc-${hash}-py3.11`))
        write(site, { "lent.py": "", "calc.pth": `${directory}/src\n` })
        expect(yield* printedByPatch(directory, "python")).toBe("new")
      })
    )

    scenario("uv's environment outside the project", { isolation }, () =>
      Effect.gen(function* () {
        const [directory, prefix] = [python(), folder({})]
        for (const name of ["VIRTUAL_ENV", "CONDA_PREFIX"]) vi.stubEnv(name, "")
        vi.stubEnv("UV_PROJECT_ENVIRONMENT", prefix)
        write(environment(prefix), { "lent.py": "", "calc.pth": `${directory}/src\n` })
        expect(yield* printedByPatch(directory, "python")).toBe("new")
      })
    )

    scenario("the conda environment that the project names", { isolation }, () =>
      Effect.gen(function* () {
        const [directory, prefix] = [python(), folder({ "conda-meta/history": "" }, "calc")]
        for (const name of ["VIRTUAL_ENV", "CONDA_PREFIX"]) vi.stubEnv(name, "")
        write(directory, { "environment.yml": "name: calc\n" })
        write(environment(prefix), { "lent.py": "", "calc.pth": `${directory}/src\n` })
        vi.stubEnv("HOME", folder({ ".conda/environments.txt": `${prefix}\n` }))
        expect(yield* printedByPatch(directory, "python")).toBe("new")
      })
    )

    scenario("tox's environments, without their fixed copy of the project", { isolation }, () =>
      Effect.gen(function* () {
        const directory = python()
        const url = pathToFileURL(Path.join(directory, ".tox/.tmp/package/1/calc-1.tar.gz"))
        write(environment(Path.join(directory, ".tox/py")), {
          "lent.py": "",
          "calc/__init__.py": "ONE = 'old'\n",
          "calc-1.dist-info/RECORD": "calc/__init__.py,,\r\n",
          "calc-1.dist-info/direct_url.json": JSON.stringify({ url, archive_info: {} })
        })
        expect(yield* printedByPatch(directory, "env", "-i", ".tox/py/bin/python")).toBe("new")
      })
    )

    scenario("the cache that Yarn's map names", { isolation }, () =>
      Effect.gen(function* () {
        const [directory, cache] = [repository({ "a.js": "" }), folder({ "ms.zip": "zipped" })]
        const packageLocation = `${Path.relative(directory, cache)}/ms.zip/node_modules/ms/`
        write(directory, { ".pnp.cjs": `module.exports = ${JSON.stringify({ packageLocation }, null, 2)}` })
        const script = `fs.readFileSync(path.resolve(require("./.pnp.cjs").packageLocation, "../.."), "utf8")`
        expect((yield* check(yield* Workspace.snapshot(directory), "node", "-p", script)).output.trim()).toBe("zipped")
      })
    )
  })
}

scenario("a repository that git does not trust is refused, with git's cure", {}, () =>
  Effect.gen(function* () {
    const directory = repository({ "sub/a.txt": "" })
    vi.stubEnv("PATH", `${otherOwner()}${Path.delimiter}${process.env["PATH"]}`)
    const { message } = yield* Effect.flip(Workspace.snapshot(Path.join(directory, "sub")))
    expect(message).toContain("git config --global --add safe.directory")
  })
)

/** A folder with a `git` that takes every repository to be another user's, by git's own switch for tests. */
const otherOwner = (): string => {
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim()
  const switches = "GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1"
  const bin = folder({ git: `#!/bin/sh\n${switches} exec '${real}' "$@"\n` })
  Fs.chmodSync(Path.join(bin, "git"), 0o755)
  return bin
}
