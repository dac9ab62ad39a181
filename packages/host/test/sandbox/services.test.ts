/** Services and lent ports, with real databases. Every server here is the test's own. */
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { entriesIfAny } from "../../src/Disk.js"
import { fixture, freePort, installation, outside, users } from "./fixture.js"
import { running } from "./world.js"

const installed = installation()
const debian = entriesIfAny("/usr/lib/postgresql").map(({ name }) => `/usr/lib/postgresql/${name}/bin`)
const folders = [...debian, "/usr/bin", "/bin", ...(process.env["PATH"] ?? "").split(":")]
const env = { PATH: folders.join(":") }
const lacks = (program: string) => !process.env["CI"] && !folders.some((each) => Fs.existsSync(`${each}/${program}`))

const saying = (port: number, words: string) => `
import socket
server = socket.create_server(("127.0.0.1", ${port}))
while True:
    with server.accept()[0] as client:
        try: client.sendall(${words})
        except OSError: pass`
const hear = (port: number, host = "127.0.0.1") => `socket.create_connection(("${host}", ${port})).recv(99)`
const hearing = (port: number, host?: string) => `import socket; print(${hear(port, host)}.decode())`
const initdb = 'initdb -D "$TMPDIR/db" -U postgres -A trust --no-sync >/dev/null'

const levels = ["namespaces", "landlock"] as const
describe.each(levels.flatMap((via) => users.map((user) => ({ via, user }))))("$via, as $user", ({ user, via }) => {
  const { python, run, sh, world } = fixture(installed, via, user)

  it.each([false, true])("gives each run its own service, beside the user's (network: %s)", async (network) => {
    const real = await outside()
    const { port } = real
    const second = world().start()
    onTestFinished(() => second.stop())
    const meeting = (mine: string, theirs: string) =>
      python(`import os, time
open("${mine}", "w").close()
while not os.path.exists("${theirs}"): time.sleep(0.01)
${hearing(port)}
${hearing(port, "::1")}`)
    const service = (word: string) => [{ command: python(saying(port, `b"${word}"`)), port }]
    const outcomes = await Promise.all([
      run(meeting("a", "b"), { network }, service("a")),
      second.run({ via, options: { network }, command: meeting("b", "a"), services: service("b") })
    ])
    expect(outcomes.map(({ output }) => output)).toEqual(["a\na\n", "b\nb\n"])
    expect(outcomes.map(({ connections }) => connections)).toEqual([undefined, undefined])
    expect(real.clients()).toBe(0)
  })

  it("gives a service earlier services and lent ports, and leaves no process", async () => {
    const { port: lent } = await outside()
    const [port, token] = [await freePort(), randomUUID()]
    const services = [
      { command: python(saying(port, `b"first " # ${token}\n`)), port },
      { command: python(saying(80, `${hear(port)} + ${hear(lent)}`)), port: 80 }
    ]
    expect(await run(python(hearing(80)), { ports: [lent] }, services)).toMatchObject({ output: "first outside\n" })
    expect(running(token)).toEqual([])
  })

  it("carries much data both ways, and the end of it", async () => {
    const port = await freePort()
    const echo = `import socket
server = socket.create_server(("", ${port}))
while True:
    with server.accept()[0] as client: client.sendall(client.makefile("rb").read())`
    const client = `import os, socket
data, line = os.urandom(20 << 20), socket.create_connection(("localhost", ${port}))
line.sendall(data); line.shutdown(socket.SHUT_WR); print(line.makefile("rb").read() == data)`
    expect(await run(python(client), {}, [{ command: python(echo), port }])).toMatchObject({ output: "True\n" })
  })

  it("gives the outcome of a service that fails, ends or is late", async () => {
    const port = await freePort()
    const start = (script: string, timeout = 100_000) =>
      run(sh("true"), {}, [{ command: sh(script, { timeout }), port }])
    expect(await start("echo broken; exit 3")).toMatchObject({ exitCode: 3, output: "broken\n" })
    expect((await start("true")).output).toContain("in the foreground")
    expect(await start("sleep 120", 200)).toMatchObject({ exitCode: -1, timedOut: true })
    await expect(run(sh("true"), {}, [{ command: sh("true"), port: 0 }])).rejects.toThrow("port is 0")
  })

  it.skipIf(lacks("initdb")).each([
    ["in the foreground", `exec postgres -D "$TMPDIR/db" -p 5432 -k ''`, false],
    ["as a daemon, with the network", `pg_ctl start -D "$TMPDIR/db" -o "-p 5432 -k ''"`, true]
  ])("serves PostgreSQL %s", async (_, start, network) => {
    const real = await outside()
    const command = sh(`cat .keep && touch made && ${initdb} && ${start.replace("5432", String(real.port))}`, { env })
    const sql = "create table t (n int); insert into t values (7); select n from t"
    const client = sh(`psql -h localhost -p ${real.port} -U postgres -Atqc '${sql}'`, { env })
    expect(await run(client, { network }, [{ command, port: real.port }])).toMatchObject({ exitCode: 0, output: "7\n" })
    expect(real.clients()).toBe(0)
  })

  it.skipIf(lacks("redis-server"))("serves a fresh Redis each time", async () => {
    const { port } = await outside()
    const command = sh(`redis-server --port ${port} --save '' --dir "$TMPDIR"`, { env })
    for (const _ of [1, 2]) {
      expect(await run(sh(`redis-cli -p ${port} incr n`, { env }), {}, [{ command, port }])).toMatchObject({
        output: "1\n"
      })
    }
  })

  it("lends the ports that are named, and no other", async () => {
    const [lent, other, closed] = [await outside(), await outside(), await freePort()]
    const options = { ports: [lent.port, closed] }
    expect(await run(python(hearing(lent.port)), options)).toMatchObject({
      output: "outside\n",
      connections: [{ address: "127.0.0.1", port: lent.port, local: true, refused: false }]
    })
    for (const port of [other.port, closed]) {
      expect((await run(python(hearing(port)), options)).output).toContain("ConnectionRefusedError")
    }
    expect(other.clients()).toBe(0)
    await expect(run(sh("true"), { ports: [70000] })).rejects.toThrow("ports include 70000")
  })
})

describe.each(["process", "portable"] as const)("%s", (via) => {
  const { python, run, sh } = fixture(installed, via, "ordinary")

  it("serves on the machine's loopback, unless the port is taken", async () => {
    const [port, token] = [await freePort(), randomUUID()]
    const command = python(saying(port, `b"plain" # ${token}\n`))
    expect(await run(python(hearing(port)), {}, [{ command, port }])).toMatchObject({ output: "plain\n" })
    await vi.waitFor(() => expect(running(token)).toEqual([]), 60_000)
    await outside({ host: "127.0.0.1", port })
    await expect(run(sh("true"), {}, [{ command, port }])).rejects.toThrow(`Port ${port} is taken`)
  })
})
