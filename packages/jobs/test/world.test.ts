/** Builds, and what the sandbox withholds. The rows of world.jsonl are model-written and model-labelled. */
import * as Scripted from "@coder/delegates/Scripted"
import * as Sandbox from "@coder/host/Sandbox"
import * as World from "@coder/verifier/World"
import * as Effect from "effect/Effect"
import { execSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { join } from "node:path"
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest"
import { Fix, Verify } from "../src/index.js"
import { committed, type Files, reply, rows, run } from "./repository.js"

afterEach(() => void vi.unstubAllEnvs())

interface Row {
  id: string
  expect: "pass" | "stop" | "explain"
  names?: string
  verify: Array<string>
  base: Files
  ignored?: Files
  setup?: string
  change: Files
  env?: Record<string, string>
}

const ROWS = rows<Row>("world")

/** The row's folder, before its change. */
const prepared = (row: Pick<Row, "base" | "ignored" | "setup" | "env">) => {
  const repository = committed(row.base)
  repository.write(row.ignored ?? {})
  if (row.setup) execSync(row.setup, { cwd: repository.directory, stdio: "pipe" })
  for (const [name, value] of Object.entries(row.env ?? {})) vi.stubEnv(name, value)
  return repository
}

const rowOf = (id: string) => ROWS.find((row) => row.id === id) as Row

const fix = (directory: string, commands: Array<string>, replies: Array<Files>, more: Partial<Fix.Input> = {}) =>
  Effect.flatMap(Scripted.model({ replies: replies.map(reply) }), (model) =>
    Fix.run({ directory, commands, search: { budget: replies.length || 1, k: 1 }, ...more }, { model })
  )

const refusal = (job: ReturnType<typeof fix>) =>
  run(Effect.match(job, { onFailure: ({ message }) => message, onSuccess: ({ note }) => note }))

it.each(ROWS)("a change: $id", async (row) => {
  const repository = prepared(row)
  repository.write(row.change)
  const { passed, error } = await repository.verify({ commands: row.verify })
  if (row.expect === "explain") expect(error?.message).toContain(row.names)
  else expect(passed).toBeOneOf(row.expect === "pass" ? [true] : [null, false])
})

it("a copy that is installed in an environment that only the command names does not hide a change", async () => {
  const row = rowOf("fixed-install-1")
  const outside = (text = "") => text.replaceAll(".venv", environment)
  const environment = join(committed({ keep: "" }).directory, "venv")
  const { write, verify } = prepared({ ...row, setup: outside(row.setup) })
  write(row.change)
  expect((await verify({ commands: row.verify.map(outside) })).failing).toEqual(["tests/test_calc.py::test_total"])
})

it("an extension is built again by the Python that the check names", async () => {
  const environment = join(committed({ keep: "" }).directory, "venv")
  const python = join(environment, "bin", "python")
  const { write, verify } = prepared({
    base: {
      ".gitignore": "*.so\n__pycache__\n",
      "rate.c": "int rate(void) { return 3; }\n",
      "setup.py": `import os, sys\nassert sys.prefix == "${environment}"\nsys.exit(os.system("cc -shared -o rate.so rate.c"))\n`,
      "test_it.py": [
        "import ctypes, unittest",
        "class Rate(unittest.TestCase):",
        "    def test_rate(self): self.assertEqual(ctypes.CDLL('./rate.so').rate(), 3)\n"
      ].join("\n")
    },
    setup: `python3 -m venv --without-pip ${environment} && ${python} setup.py`
  })
  write({ "rate.c": "int rate(void) { return 4; }\n" })
  expect((await verify({ commands: [`${python} -m unittest`] })).failing).toEqual([
    expect.stringContaining("test_rate")
  ])
})

const PYTEST = "python3 -m pytest -q"
const IGNORED = "__pycache__\n.pytest_cache\n.env\n*.so\nbuild\n"

describe.each(["namespaces", "landlock"] as const)("what is withheld at %s", (isolation) => {
  const within = (options: Sandbox.Options = {}) => Effect.provide(Sandbox.layer({ isolation, ...options }))

  it("names the one variable that a skipped test wants, and never shows its value", async () => {
    const row = rowOf("skipped-for-a-variable-1")
    const { directory, write } = prepared({ ...row, env: { APP_MODE: "a-private-value", APP_OTHER: "1" } })
    write({ "README.md": "Set APP_OTHER too.\n" })
    const report = await run(Verify.run({ directory, commands: row.verify }).pipe(within()))
    expect(report.passed).toBeNull()
    expect(report.review?.map(({ message }) => message)).toEqual([expect.stringContaining("`env: [APP_MODE]`")])
    expect(JSON.stringify(report)).not.toContain("a-private-value")

    const accept = report.review?.map(({ id }) => id)
    expect((await run(Verify.run({ directory, commands: row.verify, accept }).pipe(within()))).passed).toBe(true)
    write(row.change)
    const lent = await run(Verify.run({ directory, commands: row.verify }).pipe(within({ env: ["APP_MODE"] })))
    expect(lent.failing).toEqual(["test_calc.py::test_total"])
  })

  it("lends a file that a copy leaves out, read-only, and only by its own name", async () => {
    const row = rowOf("needs-dotenv-1")
    const { directory, write } = prepared(row)
    write(row.change)
    const verify = (readable: string, ...commands: Array<string>) =>
      run(Verify.run({ directory, commands }).pipe(within({ readable: [readable] })))
    expect((await verify(join(directory, ".env"), PYTEST)).passed).toBe(true)
    expect((await verify(join(directory, ".env"), "sh -c 'echo A=1 >> .env'")).passed).toBe(false)
    expect(readFileSync(join(directory, ".env"), "utf8")).toBe("CURRENCY=EUR\n")
    if (isolation === "namespaces") expect((await verify(directory, PYTEST)).error?.message).toContain(".env")
  })

  it("names a file under the home folder, and finds it there once it is lent", async () => {
    const home = committed({ ".cache/shop/rates.txt": "3" }).directory
    const { directory } = committed({
      "test_rates.py":
        "from pathlib import Path\n\ndef test_rate():\n    assert (Path.home() / '.cache/shop/rates.txt').read_text() == '3'\n"
    })
    const python = execSync("python3 -c 'import sys; print(sys.executable)'").toString().trim()
    const commands = [`${python} -m pytest -q`]
    vi.stubEnv("HOME", home)
    expect(await refusal(fix(directory, commands, []).pipe(within()))).toContain(
      '`readable: ["~/.cache/shop/rates.txt"]`'
    )
    const lent = Verify.run({ directory, commands }).pipe(within({ readable: ["~/.cache/shop"] }))
    expect((await run(lent)).passed).toBe(true)
  })

  it("names the port of a server that a test skips itself without, whatever it says", async () => {
    const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1")
    await once(server, "listening")
    onTestFinished(() => void server.close())
    const { port } = server.address() as AddressInfo
    const { directory, write } = committed({
      "test_db.py": `import socket, pytest\n\ndef test_one():\n    assert True\n\ndef test_db():\n    if socket.socket().connect_ex(("127.0.0.1", ${port})):\n        pytest.skip()\n`
    })
    const verify = (options?: Sandbox.Options) =>
      run(Verify.run({ directory, commands: [PYTEST] }).pipe(within(options)))
    expect((await verify()).review?.[0]?.message).toContain(`sandbox.ports: [${port}]`)
    expect(await verify({ ports: [port] })).toMatchObject({ passed: true, tests: { passed: 2 } })

    write({ "test_db.py": `import socket\n\ndef test_db():\n    socket.socket().connect_ex(("127.0.0.1", ${port}))\n` })
    expect((await verify()).passed).toBeNull()
    write({
      ".gitignore": IGNORED,
      ".env": String(port),
      "test_db.py": `import socket, pytest\n\ndef test_one():\n    assert True\n\ndef test_db():\n    try:\n        socket.create_connection(("127.0.0.1", int(open(".env").read())))\n    except OSError:\n        pytest.skip()\n`
    })
    expect((await verify()).review?.map(({ message }) => message).join()).toMatch(/withholds \.env.*sandbox\.ports/)
  })
})

describe("what is withheld", () => {
  it.each(["skipped-only-in-sandbox-1", "skipped-for-a-variable-1", "needs-dotenv-1"])(
    "stops fix before it spends: %s",
    async (id) => {
      const row = rowOf(id)
      const message = await refusal(fix(prepared(row).directory, row.verify, [], { task: "Triple the fee." }))
      expect(message).toContain(row.env ? "APP_MODE" : '`readable: [".env"]`')
    }
  )

  it("is noticed in a test that returns early, and reports a pass", async () => {
    const { verify } = prepared({
      base: { "test_a.py": "import os\n\ndef test_a():\n    if 'SHOP_DEEP' in os.environ:\n        assert 1 == 2\n" },
      env: { SHOP_DEEP: "1" }
    })
    expect((await verify({ commands: [PYTEST] })).review?.[0]?.message).toContain("SHOP_DEEP")
  })

  it.each<[string, string, Files]>([
    ["a Makefile", "make test", { Makefile: "-include .env\ntest:\nifdef SHOP_DEEP\n\tfalse\nendif\n" }],
    [
      "a helper, whose tests exist only with it",
      PYTEST,
      {
        "conf.py": "import os\nKEYS = open('.env').read().split() if os.path.exists('.env') else []\n",
        "test_a.py":
          "import conf\n\ndef test_a():\n    assert True\n\nfor key in conf.KEYS:\n    globals()['test_' + key] = lambda: None\n"
      }
    ]
  ])("is noticed behind %s", async (_, command, base) => {
    const { verify } = prepared({ base: { ".gitignore": IGNORED, ...base }, ignored: { ".env": "SHOP_DEEP=yes\n" } })
    const report = await verify({ commands: [command] })
    expect(report.review?.map(({ message }) => message)).toEqual([expect.stringContaining("withholds .env")])
    expect(JSON.stringify(report)).not.toContain("SHOP_DEEP=")
  })

  it("is noticed in a test that only a candidate's code lets load", async () => {
    const row = rowOf("skipped-for-a-variable-1")
    const { directory } = prepared({ ...row, base: { ...row.base, "calc.py": "\n" } })
    const result = await run(fix(directory, row.verify, [row.change]))
    expect(result).toMatchObject({ passed: null, review: [{ kind: "withheld" }] })
  })

  it("is not a variable that only makes a failure say more", async () => {
    const { verify } = prepared({
      base: {
        "test_a.py":
          "import os\n\ndef test_a():\n    assert False, 'wrong' + ' in detail' * len(os.environ.get('SHOP_TRACE', ''))\n"
      },
      env: { SHOP_TRACE: "1" }
    })
    expect(await verify({ commands: [PYTEST] })).toMatchObject({ passed: false, warnings: [] })
  })

  it("is not blamed for a plain skip, or for a test that is red with it too", async () => {
    const row = rowOf("needs-dotenv-1")
    const skips = prepared({
      base: {
        ".gitignore": IGNORED,
        "test_a.py": "import pytest\n\ndef test_a():\n    assert True\n\ndef test_b():\n    pytest.skip('.env')\n"
      },
      ignored: { ".env": "A=1\n" }
    })
    expect((await skips.verify({ commands: [PYTEST] })).passed).toBe(true)
    const red = await prepared(row).verify({ commands: row.verify })
    expect([red.passed, red.error, red.warnings]).toEqual([false, undefined, [expect.stringContaining(".env")]])
  })
})

describe("a build that the tests load", () => {
  const C = (body: string) => `int twice(int n) { return ${body}; }\n`
  const NATIVE = {
    ".gitignore": IGNORED,
    "calc.c": C("n * 3"),
    "test_calc.py": "import ctypes\n\ndef test_twice():\n    assert ctypes.CDLL('./libcalc.so').twice(21) == 42\n"
  }
  const BUILD = "cc -shared -o libcalc.so calc.c"
  const MAKEFILE = { Makefile: `libcalc.so: calc.c\n\t${BUILD}\n` }

  it("is made again, so that a right patch passes and one that does not compile fails", async () => {
    const { directory } = prepared({ base: { ...NATIVE, ...MAKEFILE }, setup: BUILD })
    const before = readFileSync(join(directory, "libcalc.so"))
    const result = await run(fix(directory, [PYTEST], [{ "calc.c": C("n *") }, { "calc.c": C("n * 2") }]))
    expect(result).toMatchObject({ passed: true, gens_spent: 2 })
    expect(readFileSync(join(directory, "libcalc.so"))).toEqual(before)
  })

  it("is no pass where nothing says how to make it, until setup does", async () => {
    const { directory, write, verify } = prepared({ base: { ...NATIVE, "calc.c": C("n * 2") }, setup: BUILD })
    expect((await verify({ commands: [PYTEST], base: undefined })).passed).toBe(true)
    expect(await refusal(fix(directory, [PYTEST], [], { task: "Tidy." }))).toContain("setup: [")
    write({ "calc.c": C("n *") })
    for (const base of ["HEAD", undefined])
      expect(await verify({ commands: [PYTEST], base })).toMatchObject({
        passed: null,
        review: [{ kind: "stale-build" }]
      })
    const built = Verify.run({ directory, commands: [PYTEST] }).pipe(
      Effect.provide(World.layer({ setup: [BUILD.split(" ")] }))
    )
    expect(await run(built)).toMatchObject({ passed: false, output: expect.stringContaining("set-up command cc") })
  })

  it.each([
    ["cannot work here", "no-such-compiler calc.c"],
    ["hides its failure", `-${BUILD}`]
  ])("stays as it is where its command %s, and then a change behind it is no pass", async (_, recipe) => {
    const base = { ...NATIVE, "calc.c": C("n * 2"), Makefile: `libcalc.so: calc.c\n\t${recipe}\n` }
    const { write, verify } = prepared({ base, setup: BUILD })
    expect((await verify({ commands: [PYTEST] })).passed).toBe(true)
    write({ "calc.c": C("n *") })
    expect(await verify({ commands: [PYTEST] })).toMatchObject({ passed: null, review: [{ kind: "stale-build" }] })
  })

  it("is made after the builds that it loads in turn", async () => {
    const manifest = (build: string) =>
      JSON.stringify({ scripts: { build: `mkdir -p dist && ${build} > dist/index.js` } })
    const { write, verify } = prepared({
      base: {
        ".gitignore": "dist\n",
        "core/package.json": manifest("cat index.js"),
        "core/index.js": "const two = 2\n",
        "app/package.json": manifest("cat ../core/dist/index.js index.js"),
        "app/index.js": "process.exitCode = two - 2\n"
      },
      setup: "npm --prefix core run build && npm --prefix app run build"
    })
    write({ "core/index.js": "const two = 3\n" })
    expect((await verify({ commands: ["node app/dist/index.js"] })).passed).toBe(false)
  })

  it("is generated again from its data", async () => {
    const { write, verify } = prepared({
      base: {
        ".gitignore": "limits.py\n",
        "most.txt": "3",
        Makefile: "limits.py: most.txt\n\techo MOST=`cat most.txt` > $@\n"
      },
      setup: "make"
    })
    write({ "most.txt": "4" })
    expect((await verify({ commands: ["python3 -c 'import limits; assert limits.MOST == 3'"] })).passed).toBe(false)
  })

  it("is made again though something else opens the source", async () => {
    const row = rowOf("stale-build-1")
    const { write, verify } = prepared(row)
    write(row.change)
    expect((await verify({ commands: ["node --check src/calc.js", "npm test"] })).failing).toEqual([
      "calc.test.js > doubles"
    ])
  })

  it("is not made where the checks only look at it", async () => {
    const row = rowOf("stale-build-1")
    const base = { ...row.base, "calc.test.js": row.base["calc.test.js"]?.replace("./dist", "./src") ?? "" }
    const { write, verify } = prepared({ ...row, base })
    write({ "package.json": '{"scripts": {"build": "exit 1", "test": "cat dist/*; node --test"}}\n' })
    expect((await verify({ commands: ["npm test"], base: undefined })).passed).toBe(true)
  })
})

it("a refactor needs every source that it changes to have been loaded", async () => {
  const { directory } = committed({
    "fees.py": "def fee(n):\n    return n * 3\n",
    "report.py": "def line(n):\n    return str(n)\n",
    "test_fees.py": "from fees import fee\n\ndef test_fee():\n    assert fee(4) == 12\n"
  })
  const tidy = (files: Files) => run(fix(directory, [PYTEST], [files], { task: "Tidy.", refactor: true, apply: true }))
  expect(await tidy({ "report.py": "def line(n):\n    return repr(n)\n" })).toMatchObject({
    passed: null,
    untested: ["report.py"],
    review: [{ kind: "untested" }]
  })
  expect((await tidy({ "fees.py": "def fee(n):\n    return 3 * n\n" })).passed).toBe(true)
})
