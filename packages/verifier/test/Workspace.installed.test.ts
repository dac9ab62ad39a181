import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { afterEach, describe, expect, vi } from "vitest"
import { backingOf } from "../src/internal/workspace/snapshot.js"
import * as Workspace from "../src/Workspace.js"
import { edit, fingerprint, folder, repository, scenario, write } from "./workspace/project.js"

afterEach(() => vi.unstubAllEnvs())

/** The output of the last of some commands on one copy. */
const last = (snapshot: Workspace.Snapshot, ...scripts: Array<string>) =>
  Effect.gen(function* () {
    const copy = yield* snapshot.copy()
    let output = ""
    for (const script of scripts) {
      const ran = yield* copy.run(["sh", "-ec", script], { timeout: "2 minutes" })
      expect(ran.exitCode, ran.output).toBe(0)
      output = ran.output.trim()
    }
    return output
  }).pipe(Effect.scoped)

const extension = (answer: number) => `#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, NULL};
PyMODINIT_FUNC PyInit_fast(void) {
  PyObject *module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "N", ${answer});
  return module;
}
`

const SETUP = `from setuptools import Extension, setup
open("src/calc/_version.py", "w").write("V = 7")
setup(name="calc", version="1", packages=["calc"], package_dir={"": "src"}, ext_modules=[Extension("calc.fast", ["fast.c"])])
`

describe.each(["namespaces", "landlock"] as const)("installed packages at %s", (isolation) => {
  scenario("take writes, for the next command and not for the next candidate", { isolation }, () =>
    Effect.gen(function* () {
      const directory = repository({ ".gitignore": "node_modules\nvendor/\n" })
      write(directory, {
        "node_modules/tool/index.js": "module.exports = 'old'",
        "node_modules/plugin/package.json": '{"peerDependencies": {"tool": "*"}}',
        "node_modules/plugin/index.js": "module.exports = require('tool')",
        "node_modules/client/index.js": "module.exports = require('.made')",
        "node_modules/.made/index.js": "module.exports = 'old'",
        "vendor/a/b.txt": "old"
      })
      const before = fingerprint(directory)
      const base = yield* Workspace.snapshot(directory)
      const rewrite = (name: string) => `echo "module.exports = 'new'" > node_modules/${name}/index.js`
      const show = `node -p "require('plugin') + require('client')"; cat vendor/a/b.txt`
      expect(yield* last(base, rewrite("tool"), "echo new > vendor/a/b.txt", show)).toBe("newold\nnew")
      expect(yield* last(base, rewrite(".made"), show)).toBe("oldnew\nold")
      expect(yield* last(base, show)).toBe("oldold\nold")
      expect(fingerprint(directory)).toEqual(before)
    })
  )

  scenario("lead a file: copy and an injected package to their source", { isolation }, () =>
    Effect.gen(function* () {
      const pack = (at: string, name: string) => ({
        [`${at}/package.json`]: JSON.stringify({ name }),
        [`${at}/index.js`]: "module.exports = 'old'"
      })
      const directory = repository({
        ".gitignore": "node_modules\n",
        "package.json": '{"dependencies": {"a": "file:libs/a"}}',
        ...pack("libs/a", "a"),
        ...pack("libs/b", "b")
      })
      const injected = ".pnpm/b@file+libs+b/node_modules/b"
      write(directory, { ...pack("node_modules/a", "a"), ...pack(`node_modules/${injected}`, "b") })
      Fs.symlinkSync(injected, Path.join(directory, "node_modules/b"))
      const text = "module.exports = 'new'"
      const changed = yield* edit(yield* Workspace.snapshot(directory), {
        "libs/a/index.js": text,
        "libs/b/index.js": text
      })
      expect(yield* last(changed, `node -p "require('a') + require('b')"`)).toBe("newnew")
    })
  )

  for (const where of ["inside", "outside"]) {
    scenario(`lead what pip installed ${where} the project to its source`, { isolation, programs: ["cc"] }, () =>
      Effect.gen(function* () {
        const directory = repository({
          ".gitignore": ".venv\nbuild\n*.egg-info\n_version.py\n",
          "setup.py": SETUP,
          "fast.c": extension(1),
          "src/calc/__init__.py": "ONE = 'old'\n",
          "src/calc/gone.py": "",
          "src/calc/dropped.py": ""
        })
        const prefix = where === "inside" ? Path.join(directory, ".venv") : folder({})
        vi.stubEnv("VIRTUAL_ENV", where === "inside" ? "" : prefix)
        execFileSync("python3", ["-m", "venv", "--system-site-packages", "--without-pip", prefix])
        execFileSync(`${prefix}/bin/python`, ["-m", "pip", "install", "-q", "setuptools>=70.1"], { stdio: "pipe" })
        const install = ["-m", "pip", "install", "-q", "--no-build-isolation", "--no-deps", "."]
        execFileSync(`${prefix}/bin/python`, install, { cwd: directory, stdio: "pipe" })
        for (const path of ["build", "src/calc/_version.py", "src/calc/dropped.py"]) {
          Fs.rmSync(Path.join(directory, path), { recursive: true })
        }
        const before = fingerprint(prefix)
        const base = yield* Workspace.snapshot(directory)
        const changes = { "src/calc/__init__.py": "ONE = 'new'\n", "src/calc/gone.py": null, "fast.c": extension(2) }
        const changed = yield* edit(base, changes)
        const python = where === "inside" ? ".venv/bin/python -I" : `'${prefix}/bin/python'`
        const show = `${python} -c "from calc import ONE, _version, fast; from importlib.util import find_spec as f
print(ONE, _version.V, fast.N, f('calc.gone'), f('calc.dropped'))"`
        expect(yield* last(changed, show)).toBe("new 7 1 None None")

        const { tools } = (yield* backingOf(base)).origin
        const [stale] = tools.flatMap(({ installedCopy }) => installedCopy?.("fast.c") ?? [])
        expect(stale?.path).toMatch(/calc\/fast.*\.so$/)
        expect(yield* last(changed, stale?.setup ?? "", show)).toBe("new 7 2 None None")
        expect(yield* last(changed, show)).toBe("new 7 1 None None")
        expect(fingerprint(prefix)).toEqual(before)
      })
    )
  }
})
