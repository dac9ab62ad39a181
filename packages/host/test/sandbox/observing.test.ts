/** What a command is lent, and what it is seen to miss. It touches only files and listeners of the test's own. */
import * as Fs from "node:fs"
import { describe, expect, it } from "vitest"
import { remove } from "../../src/Disk.js"
import { observations } from "../../src/internal/sandbox/observations.js"
import { fixture, freePort, installation, outside, users } from "./fixture.js"

const installed = installation()

const levels = ["namespaces", "landlock"] as const
describe.each(levels.flatMap((via) => users.map((user) => ({ via, user }))))("$via, as $user", ({ user, via }) => {
  const { cwd, python, run, sh, world } = fixture(installed, via, user)

  it.each([false, true])("reports connections to the machine's servers only (network: %s)", async (network) => {
    const path = `${world().home}/${network}.socket`
    const [tcp, unix, closed] = [await outside(), await outside({ path, writableAll: true }), await freePort()]
    const { connections, output } = await run(
      python(`import socket
own = socket.create_server(("127.0.0.1", 0))
socket.create_connection(own.getsockname())
own = socket.create_server("own", family=socket.AF_UNIX)
for port in (${tcp.port}, ${tcp.port}, ${closed}): socket.socket().connect_ex(("127.0.0.1", port))
for path in ("own", "${path}", "${path}.absent"): socket.socket(socket.AF_UNIX).connect_ex(path)`),
      { network }
    )
    expect(output).toBe("")
    expect(connections).toEqual([
      { address: "127.0.0.1", port: tcp.port, local: true, refused: !network },
      { address: path, port: 0, local: true, refused: true }
    ])
    expect(unix.clients()).toBe(0)
  })

  it("shows what is lent from the home folder in the private one", async () => {
    world().write({ "home/.cache/model/weights": "lent", "home/.cache/other": "hidden", "home/out/.keep": "" })
    const options = { readable: ["~/.cache/model", "~/.cache/model/weights", "~/absent"], writable: ["~/out"] }
    const script = "cat ~/.cache/model/weights; mkdir ~/.cache/own; touch ~/out/made; ls ~/.cache"
    expect(await run(sh(script), options)).toMatchObject({ output: "lentmodel\nown\n" })
    expect(Fs.readdirSync(`${world().home}/.cache`)).toEqual(["model", "other"])
    expect(Fs.existsSync(`${world().home}/out/made`)).toBe(true)
  })

  it("names the hidden files that were looked for, when asked to", async () => {
    world().write({ "home/.config/key": "canary", "home/data/set": "canary", "home/lent": "", "home/cache/.keep": "" })
    const { home } = world()
    const script = `cat ~/.config/key ~/absent "${home}/absent" "${home}/lent" .keep; test -e "${home}/data/set"; ls /tmp
      test -d ~/cache || mkdir ~/cache`
    const options = { readable: ["~/lent"] }
    const { output, sought } = await run(sh(script, { traceFiles: true, env: { LC_ALL: "C" } }), options)
    expect(output).not.toContain("canary")
    expect(sought?.filter((path) => !path.startsWith("/etc/"))).toEqual([`${home}/.config/key`, `${home}/data/set`])
    expect((await run(sh(script), options)).sought).toBeUndefined()
  })

  it("reports the writes that it denied beneath what is readable", async () => {
    world().write({ "home/packages/a": "", "home/packages/b": "", "home/packages/c": "", "home/packages/read": "" })
    const packages = `${world().home}/packages`
    const script = `ln -s "${packages}" p; cat p/read; touch own; mkdir -p p/; rm -f p/absent
      echo > p/a; rm -f p/b; mkdir p/folder; ln -s a p/link; cd p; python3 -Sc 'import os; os.rename("c", "d")'`
    // A file cannot have an overlay, so at `namespaces` it stands for a kernel that has none.
    const mounts = [{ source: `${packages}/read`, target: `${cwd()}/file`, scratch: `${cwd()}-scratch` }]
    const { deniedWrites } = await run(sh(script, { readable: [packages], mounts }))
    expect(deniedWrites).toEqual(["a", "b", "folder", "link", "c", "d"].map((name) => `${packages}/${name}`))
  })

  it.runIf(via === "namespaces")("keeps the writes to a mount in its scratch folder", async () => {
    world().write({ "home/store/a": "old\n", "home/modules/gone/file": "" })
    const [source, scratch] = [`${world().home}/modules`, `${cwd()}-scratch`]
    Fs.linkSync(`${world().home}/store/a`, `${source}/a`)
    const mounts = [{ source, target: `${cwd()}/m`, scratch }]
    const first = await run(sh("set -e; echo new >> m/a; rm -r m/gone; mkdir m/made", { mounts }))
    expect(first).toEqual({ exitCode: 0, timedOut: false, output: "", outputBytes: 0 })

    const port = await freePort()
    const service = sh(`touch m/served; exec python3 -m http.server -b 127.0.0.1 ${port}`, { mounts })
    const second = await run(sh("touch m/too; cat m/a; ls m", { mounts }), {}, [{ command: service, port }])
    expect(second.output).toBe("old\nnew\na\nmade\nserved\ntoo\n")
    expect([Fs.readdirSync(source), Fs.readFileSync(`${source}/a`, "utf8")]).toEqual([["a", "gone"], "old\n"])
    remove(scratch)
    expect(Fs.existsSync(scratch)).toBe(false)
  })
})

it("counts a try at another host, and not the C library's own sockets", () => {
  const remote = { address: "198.51.100.7", port: 443, refused: true }
  const tries = [
    { kind: "tcp", ...remote },
    { kind: "udp", ...remote },
    { kind: "udp", address: "127.0.0.1", port: 9, refused: true },
    { kind: "unix", address: "/var/run/nscd/socket", port: 0, refused: true }
  ] as const
  expect(observations({ tries, deniedWrites: [], sought: [] })).toEqual({ connections: [{ ...remote, local: false }] })
})
