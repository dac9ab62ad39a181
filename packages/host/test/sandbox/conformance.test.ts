/** One suite for every level, as root and as an ordinary user. It touches only files and listeners of its own. */
import * as ConfigProvider from "effect/ConfigProvider"
import * as Effect from "effect/Effect"
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { createSocket } from "node:dgram"
import { once } from "node:events"
import * as Fs from "node:fs"
import * as Net from "node:net"
import * as Path from "node:path"
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest"
import * as SeatbeltRuntime from "../../src/internal/sandbox/seatbeltRuntime.js"
import type * as Sandbox from "../../src/Sandbox.js"
import { install, isRoot, running, World } from "./world.js"

const patience = { timeout: 60_000, interval: 50 }
const levels = ["namespaces", "landlock", "seatbelt", "process", "portable"] as const
const users = ["root", "ordinary"] as const

let installed: string
const cache = () => Path.join(installed, "cache")
beforeAll(async () => {
  installed = await install()
  // A world has no npm settings, so the library of `seatbelt` is installed for it.
  const settings = ConfigProvider.fromMap(new Map([["CODER_CACHE_DIR", cache()]]))
  await Effect.runPromise(Effect.ignore(Effect.withConfigProvider(SeatbeltRuntime.load, settings)))
  return () => Fs.rmSync(installed, { recursive: true })
})

const listen = async (address: Net.ListenOptions): Promise<Net.Server> => {
  const server = Net.createServer((client) => client.destroy()).listen(address)
  onTestFinished(() => void server.close())
  await once(server, "listening")
  return server
}

const port = (address: Net.AddressInfo | string | null): string =>
  typeof address === "object" ? `${address?.port}` : ""

describe.each(levels.flatMap((via) => users.map((user) => ({ via, user }))))("$via, as $user", ({ user, via }) => {
  const confined = via !== "process" && via !== "portable"
  let world: World
  let coder: ReturnType<World["start"]>
  let unavailable: string | undefined
  let cwd: string

  const request = (
    argv: ReadonlyArray<string>,
    extra: Partial<Sandbox.Command> = {},
    options: Sandbox.Options = {}
  ) => ({
    via,
    options: { readable: [installed], ...options },
    command: { argv, cwd, writable: [cwd], timeout: 60_000, ...extra }
  })
  const run = (...args: Parameters<typeof request>) => coder.run(request(...args))
  const sh = (script: string, extra?: Partial<Sandbox.Command>, options?: Sandbox.Options) =>
    run(["sh", "-c", script], extra, options)
  const attempting = (...attempts: ReadonlyArray<string>) => ["python3", "-S", `${installed}/attempt.py`, ...attempts]
  const attempt = async (targets: Record<string, string>, options?: Sandbox.Options): Promise<unknown> => {
    const { output } = await run(attempting(...Object.entries(targets).map((pair) => pair.join("="))), {}, options)
    return JSON.parse(output)
  }
  /** Where nothing confines them the attempts must work, which shows that the suite could see a breach. */
  const expectAll = async (targets: Record<string, string>, work: boolean, options?: Sandbox.Options) =>
    expect(await attempt(targets, options)).toEqual(
      Object.fromEntries(Object.keys(targets).map((name) => [name, work]))
    )
  const each = (names: string, target: string) => Object.fromEntries(names.split(" ").map((name) => [name, target]))

  beforeAll(async () => {
    world = new World(installed, user)
    coder = world.start({ CODER_CACHE_DIR: cache(), SECRET: "canary", WANTED: "yes" })
    cwd = world.home
    if (user === "root" && !isRoot) unavailable = "the tests do not run as root"
    else
      await run(["true"]).catch((error: Error) => {
        if (process.env["CI"] || !error.message.includes("requires")) throw error
        unavailable = error.message
      })
  })
  beforeEach((context) => {
    if (unavailable !== undefined) context.skip(unavailable)
    const name = `temp/${randomUUID()}`
    world.write({ [`${name}/.keep`]: "" })
    cwd = Path.join(world.root, name)
  })
  afterAll(async () => {
    await coder.stop()
    world.remove()
  })

  it("reports exit codes, signals and missing programs", async () => {
    expect(await sh("echo out; cat; exit 3")).toEqual({ exitCode: 3, timedOut: false, output: "out\n", outputBytes: 4 })
    // Bubblewrap reports a signal as a shell does.
    const killed = via === "seatbelt" && process.platform === "linux" ? 137 : -1
    expect(await sh("kill -9 $$")).toMatchObject({ exitCode: killed, timedOut: false })
    expect(await run(["no-such-program"])).toMatchObject({ exitCode: 127 })
  })

  it("scrubs the environment and gives a home that does not last", async () => {
    const script = 'echo "$SECRET,$WANTED,$ADDED"; ls -A "$HOME"; touch "$HOME/a" "$TMPDIR/b"'
    for (const _ of [1, 2]) {
      expect(await sh(script, { env: { ADDED: "é" } }, { env: ["WANTED"] })).toMatchObject({
        exitCode: 0,
        output: ",yes,é\n"
      })
    }
    expect(Fs.readdirSync(world.temp).filter((name) => name.startsWith("coder-home"))).toEqual([])
  })

  it("lets a command do anything in its own folder", async () => {
    await expectAll({ ...each("write read truncate chmod fchmod chown utime hardlink", "file"), pair: "" }, true)
    const stat = Fs.statSync(Path.join(cwd, "file"))
    expect([stat.mode & 0o777, stat.mtimeMs]).toEqual([0o777, 1000])
    const script = "mkdir a b; ln -s nowhere a/l; touch -h a/l; cp -a file a b; mv b/file a; tar cf t a; tar xf t -C b"
    expect(await sh(`set -e; ${script}; sleep 60 & kill $!`)).toMatchObject({ exitCode: 0, output: "" })
  })

  it.each(["home/secret", "temp/sibling/solution.py"])("keeps a command from %s", async (name) => {
    world.write({ [name]: "canary" })
    const canary = Path.join(world.root, name)
    const before = Fs.statSync(canary)
    await expectAll(each("read write truncate chmod chmod-link chown utime hardlink unlink", canary), !confined)
    await expectAll({ write: `${canary}.new` }, !confined)
    if (confined) expect(Fs.statSync(canary)).toEqual(before)
  })

  it.runIf(confined)("keeps what is readable unchanged, and opens what is writable", async () => {
    world.write({ "home/shared/file": "canary" })
    const shared = Path.join(world.home, "shared")
    await expectAll({ read: `${shared}/file` }, true, { readable: [installed, shared] })
    await expectAll(each("write truncate chmod fchmod utime hardlink unlink", `${shared}/file`), false, {
      readable: [installed, shared]
    })
    await expectAll(each("write chmod unlink", `${shared}/file`), true, { writable: ["~/shared"] })
  })

  it.runIf(confined)("leaves no capabilities, and none of root's secrets", async () => {
    const { output } = await sh(
      "grep -E '^Cap(Prm|Eff|Amb)' /proc/self/status | cut -f2; true < /etc/shadow || echo closed"
    )
    expect(output).toMatch(/^(0+\n){3}.*\nclosed\n$/)
  })

  it("keeps a command from the network unless it is allowed", async () => {
    const udp = createSocket("udp4").bind(0, "127.0.0.1")
    udp.on("message", (message, from) => udp.send(message, from.port, from.address))
    onTestFinished(() => void udp.close())
    await once(udp, "listening")
    const internet = { tcp: port((await listen({ host: "127.0.0.1", port: 0 })).address()), udp: port(udp.address()) }
    const unix = Path.join(world.home, "socket")
    await listen({ path: unix, writableAll: true })

    await expectAll({ ...internet, unix }, !confined)
    await expectAll({ loopback: "" }, true)
    await expectAll(internet, true, { network: true })
    await expectAll({ unix }, !confined, { network: true })
  })

  it.runIf(process.platform === "linux")("keeps a command from other processes", async () => {
    const other = spawn("sleep", ["120"], { env: { SECRET: "canary" }, cwd: "/", uid: world.uid, gid: world.uid })
    onTestFinished(() => void other.kill())
    await expectAll(each("signal environ", String(other.pid)), !confined)
  })

  it("leaves no process after an exit or a timeout", async () => {
    const token = randomUUID()
    const leave = `${via === "portable" ? "background" : "linger"}=${token}`
    const gone = () => expect(running(token)).toEqual([])
    expect(await run(attempting(leave))).toMatchObject({ exitCode: 0 })
    await (via === "portable" ? vi.waitFor(gone, patience) : gone())
    expect(await run(attempting(leave, "sleep"), { timeout: 300 })).toMatchObject({ exitCode: -1, timedOut: true })
    await (via === "portable" ? vi.waitFor(gone, patience) : gone())
  })

  it.each(user === "ordinary" || !isRoot ? (["SIGKILL"] as const) : (["SIGINT", "SIGTERM", "SIGKILL"] as const))(
    "leaves no process after coder gets %s",
    async (signal) => {
      const token = randomUUID()
      const doomed = world.start({ CODER_CACHE_DIR: cache() })
      doomed.child.send(
        request(attempting(`${via === "portable" ? "background" : "linger"}=${token}`, "write=up", "sleep"))
      )
      await vi.waitFor(() => Fs.accessSync(Path.join(cwd, "up")), patience)
      expect(running(token)).not.toEqual([])
      await doomed.stop(signal)
      await vi.waitFor(() => expect(running(token)).toEqual([]), patience)
    }
  )

  it.each(via === "portable" || via === "seatbelt" ? ["forks"] : ["forks", "threads"])("limits %s", async (kind) => {
    await expectAll({ [kind]: "4" }, true, { maxProcesses: 12 })
    const { output } = await run(attempting(`${kind}=40`, "sleep"), {}, { maxProcesses: 12 })
    expect(output).toMatch(/false|more than 12 processes/)
  })

  it("limits the memory of all the processes together", async () => {
    const outcome = await run(attempting("allocate=160", "sleep"), {}, { memoryMb: 100 })
    expect(outcome).toMatchObject({
      exitCode: -1,
      timedOut: false,
      output: expect.stringContaining("100 MB of memory")
    })
  })

  it("limits the size of a file and the output that is kept", async () => {
    const { exitCode } = await sh("head -c 3000000 /dev/zero > big", {}, { maxFileMb: 1 })
    expect(exitCode).not.toBe(0)
    expect(Fs.statSync(Path.join(cwd, "big")).size).toBeLessThanOrEqual(2 << 20)
    const outcome = await sh("yes | head -c 3000000; echo end", {}, { maxOutputKb: 1 })
    expect(outcome).toMatchObject({ outputBytes: 3_000_004, output: `${"y\n".repeat(510)}end\n` })
  })

  it.runIf(confined)("runs toolchains from the home folder without showing what lies beside them", async () => {
    const tool = (data: string) => `#!/bin/sh\ncat "${data}"\n`
    const secrets = [".cargo/credentials.toml", ".nvm/v20/etc/npmrc", ".local/share/keyring", "project/.env", "notes"]
    world.write({
      ...Object.fromEntries(secrets.map((name) => [`home/${name}`, "canary"])),
      "home/.cargo/bin/a": tool("$RUSTUP_HOME/toolchains/data"),
      "home/.rustup/toolchains/data": "a",
      "home/.nvm/v20/bin/b": tool(`${world.home}/.nvm/v20/lib/node_modules/data`),
      "home/.nvm/v20/lib/node_modules/data": "b",
      "home/.local/lib/python3.11/data": "c",
      "home/.local/bin/c": tool("$PYTHONUSERBASE/lib/python3.11/data"),
      "home/apps/d/pyvenv.cfg": "d",
      "home/apps/d/bin/d": tool(`${world.home}/apps/d/pyvenv.cfg`),
      "home/bin/.keep": "",
      "home/project/bin/e": "#!/bin/sh\nprintf e\n"
    })
    Fs.symlinkSync("../apps/d/bin/d", `${world.home}/bin/d`)
    const bins = [".cargo/bin", ".nvm/v20/bin", ".local/bin", "bin", "project/bin", ""]
    const PATH = [...bins.map((bin) => Path.join(world.home, bin)), "/usr/bin", "/bin"].join(":")
    const paths = secrets.map((name) => Path.join(world.home, name))
    const outcome = await run(["sh", "-c", 'a; b; c; d; e; cat "$@" 2>/dev/null', "sh", ...paths], { env: { PATH } })
    expect(outcome.output).toBe("abcde")
  })

  it.runIf(via === "namespaces")(
    "shows a copy at the original's path, with the original's packages read-only",
    async () => {
      world.write({ "home/app/file": "original", "home/app/deep/node_modules/package": "package" })
      const app = Path.join(world.home, "app")
      const packages = Path.join(app, "deep/node_modules")
      const mounts = [
        { source: cwd, target: app, writable: true },
        { source: packages, target: packages }
      ]
      const script = "pwd; echo copy > file; cat deep/node_modules/package; ! rm deep/node_modules/package 2>/dev/null"
      expect(await sh(script, { cwd: app, writable: [], mounts })).toMatchObject({
        exitCode: 0,
        output: `${app}\npackage`
      })
      expect([app, cwd].map((folder) => Fs.readFileSync(`${folder}/file`, "utf8"))).toEqual(["original", "copy\n"])
    }
  )

  it.runIf(confined)("does not follow a link that an earlier run left on its PATH", async () => {
    world.write({ "home/keys/key": "canary" })
    await run(["ln", "-s", `${world.home}/keys`, "bin"])
    expect(await sh("cat bin/key", { env: { PATH: `${cwd}/bin:/usr/bin:/bin` } })).toMatchObject({ exitCode: 1 })
  })

  it.runIf(confined)("works in a folder that is reached through a link", async () => {
    const link = Path.join(world.home, "link")
    Fs.symlinkSync(cwd, link)
    expect(await sh("touch made; chmod 600 made", { cwd: link, writable: [link] })).toMatchObject({ exitCode: 0 })
    expect(Fs.existsSync(Path.join(cwd, "made"))).toBe(true)
  })
})

it.runIf(process.platform === "linux")("leaves none of a Host.spawn tree after coder gets SIGKILL", async () => {
  const world = new World(installed, "ordinary")
  onTestFinished(() => world.remove())
  const token = randomUUID()
  const coder = world.start()
  const argv = ["python3", `${installed}/attempt.py`, `linger=${token}`, "write=up", "sleep"]
  coder.child.send({ via: "host", command: { argv, cwd: world.home } })
  await vi.waitFor(() => Fs.accessSync(Path.join(world.home, "up")), patience)
  await coder.stop()
  await vi.waitFor(() => expect(running(token)).toEqual([]), patience)
})
