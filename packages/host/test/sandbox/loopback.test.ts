/** A loopback and shared memory of a command's own. It touches only files and listeners of the test's own. */
import { execFileSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { fixture, installation, outside } from "./fixture.js"
import { isRoot } from "./world.js"

const installed = installation()

const NODE = `const http = require("node:http")
for (const host of ["localhost", undefined]) {
  const server = http.createServer((_, response) => response.end("ok")).listen(0, host, async () => {
    console.log(await (await fetch("http://localhost:" + server.address().port)).text())
    server.close()
  })
}`
const GO = `package main
import "net"
func main() {
	server, _ := net.Listen("tcp", ":0")
	_, port, _ := net.SplitHostPort(server.Addr().String())
	_, err := net.Dial("tcp", "localhost:" + port)
	println(err == nil)
}`
const JAVA = `import java.net.*;
class Main { public static void main(String[] none) throws Exception {
  var server = new ServerSocket(0);
  new Socket("localhost", server.getLocalPort()).getOutputStream().write(7);
  System.out.println(server.accept().getInputStream().read());
} }`

describe.each([
  { via: "namespaces", user: "ordinary" },
  { via: "landlock", user: "ordinary" },
  { via: "landlock", user: "root" }
] as const)("$via, as $user", ({ user, via }) => {
  const { cwd, python, run, sh } = fixture(installed, via, user)

  it("runs Python's servers and pools, on a port that the machine uses too", async () => {
    const real = await outside()
    Fs.copyFileSync(Path.join(import.meta.dirname, "everyday.py"), `${cwd()}/everyday.py`)
    const outcome = await run(sh("python3 everyday.py", { env: { PORT: String(real.port) } }))
    expect(outcome.exitCode, outcome.output).toBe(0)
    expect(real.clients()).toBe(0)
  })

  it.runIf(via === "landlock" && (user === "root") === isRoot).for([
    ["node", "main.js", NODE, "ok\nok\n"],
    ["go run", "main.go", GO, "true\n"],
    ["java", "Main.java", JAVA, "7\n"]
  ] as const)("runs a server under %s", async ([program, file, code, output], { skip }) => {
    Fs.writeFileSync(`${cwd()}/${file}`, code)
    const outcome = await run(sh(`${program} ${file}`, { timeout: 300_000, env: { CGO_ENABLED: "0" } }))
    skip(outcome.exitCode === 127 && !process.env["CI"], `${program} is not installed`)
    expect(outcome).toMatchObject({ exitCode: 0, output })
    expect(outcome.connections).toBeUndefined()
  })

  it("reaches no outside listener, by any way of connecting", async () => {
    const name = randomUUID()
    const path = `${cwd()}.socket`
    const servers = [await outside(), await outside({ path, writableAll: true }), await outside({ path: `\0${name}` })]
    const { output } = await run(
      python(`import os, socket
place = ("127.0.0.1", ${servers[0]?.port})
socket.create_server(place).close()
os.symlink("${path}", "link")
for attempt in (
    lambda: socket.socket().connect(place),
    lambda: socket.socket().connect(("0.0.0.0", place[1])),
    lambda: socket.socket(socket.AF_INET6).connect(("::ffff:127.0.0.1", place[1])),
    lambda: socket.socket().sendto(b".", socket.MSG_FASTOPEN, place),
    lambda: socket.socket().sendmsg([b"."], [], socket.MSG_FASTOPEN, place),
    lambda: socket.socket(socket.AF_UNIX).connect("link"),
    lambda: socket.socket(socket.AF_UNIX).connect("\\0${name}"),
    lambda: socket.socket(socket.AF_UNIX).connect("\\0${name}".ljust(108, "\\0")),
    lambda: socket.socket(socket.AF_UNIX).bind("${Path.dirname(Path.dirname(cwd()))}/home/made"),
):
    try: attempt(); print("worked")
    except OSError: pass`)
    )
    expect(output).toBe("")
    expect(servers.map((server) => server.clients())).toEqual([0, 0, 0])
  })

  it.runIf(via === "landlock")("listens only on loopback, and sends no datagram", async () => {
    const { output } = await run(
      python(`import os, socket
bound, unbound = socket.create_server(("", 0)), socket.socket()
unbound.listen()
inodes = [str(os.fstat(each.fileno()).st_ino) for each in (bound, unbound)]
print(*(row[1][:8] for row in map(str.split, open("/proc/net/tcp")) if row[9] in inodes))
for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
    own = socket.socket(family, socket.SOCK_DGRAM)
    own.bind((host, 0))
    for flags in (0, socket.MSG_MORE):
        try: own.sendmsg([b"."], [], flags, own.getsockname()); print("sent")
        except OSError: pass`)
    )
    expect(output).toBe("0100007F 0100007F\n")
  })

  it("keeps its shared memory apart from the machine's, and leaves none", async () => {
    const [theirs, ours] = [`/dev/shm/${randomUUID()}`, `/dev/shm/${randomUUID()}`]
    Fs.writeFileSync(theirs, "canary", { mode: 0o666 })
    const segment = /\d+/.exec(execFileSync("ipcmk", ["-M", "4096", "-p", "0666"], { encoding: "utf8" }))?.[0] ?? ""
    onTestFinished(() => {
      Fs.rmSync(theirs)
      execFileSync("ipcrm", ["-m", segment])
    })
    const size = 100_000 + Math.floor(Math.random() * 900_000)
    const { output } = await run(
      python(`import ctypes, os
libc = ctypes.CDLL(None)
for flags in (os.O_RDONLY, os.O_RDONLY | os.O_NOFOLLOW, os.O_RDWR):
    try: print(os.read(os.open("${theirs}", flags), 9))
    except OSError: pass
os.open("${ours}", os.O_RDWR | os.O_CREAT)
print(libc.shmat(${segment}, None, 0), libc.shmctl(${segment}, 0, None), libc.shmget(7, ${size}, 0o1600) == libc.shmget(7, 0, 0) >= 0)`)
    )
    expect(output).toBe("-1 -1 True\n")
    expect(Fs.existsSync(ours)).toBe(false)
    expect(Fs.readFileSync("/proc/sysvipc/shm", "utf8")).not.toContain(` ${size} `)
  })
})
