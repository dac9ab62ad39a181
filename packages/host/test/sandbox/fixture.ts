/** A coder at one level, as one user, with a fresh folder for each test. */
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import * as Fs from "node:fs"
import * as Net from "node:net"
import * as Path from "node:path"
import { afterAll, beforeAll, beforeEach, onTestFinished } from "vitest"
import type * as Sandbox from "../../src/Sandbox.js"
import type { Request } from "./driver.js"
import { install, isRoot, World } from "./world.js"

/** PostgreSQL wants a user who has a name. */
const NOBODY = 65534

export const users = ["root", "ordinary"] as const

/** Call it at the top of a file. */
export const installation = (): (() => string) => {
  let folder: string
  beforeAll(async () => {
    folder = await install()
    return () => Fs.rmSync(folder, { recursive: true })
  })
  return () => folder
}

/** A server outside the sandbox, which says "outside" to each client. */
export const outside = async (address: Net.ListenOptions = { host: "127.0.0.1", port: 0 }) => {
  let clients = 0
  const server = Net.createServer((client) => {
    clients++
    client.on("error", () => {}).end("outside")
  }).listen(address)
  onTestFinished(() => void server.close())
  await once(server, "listening")
  const bound = server.address()
  return {
    port: typeof bound === "object" ? (bound?.port ?? 0) : 0,
    clients: () => clients,
    close: () => server.close()
  }
}

export const freePort = async (): Promise<number> => {
  const server = await outside()
  await once(server.close(), "close")
  return server.port
}

/** Call it in a `describe`. */
export const fixture = (installed: () => string, via: Request["via"], user: (typeof users)[number]) => {
  let world: World
  let coder: ReturnType<World["start"]>
  let unavailable: string | undefined
  let cwd: string

  const sh = (script: string, extra: Partial<Sandbox.Command> = {}): Sandbox.Command => ({
    argv: ["sh", "-c", script],
    cwd,
    writable: [cwd],
    timeout: 100_000,
    ...extra
  })
  const python = (code: string, extra: Partial<Sandbox.Command> = {}) =>
    sh("", { argv: ["python3", "-S", "-c", code], ...extra })
  const run = (command: Sandbox.Command, options: Sandbox.Options = {}, services: Request["services"] = []) =>
    coder.run({ via, options, command, services })

  beforeAll(async () => {
    world = new World(installed(), user, NOBODY)
    coder = world.start()
    cwd = world.home
    if (user === "root" && !isRoot) unavailable = "the tests do not run as root"
    else
      await run(sh("true")).catch((error: Error) => {
        if (process.env["CI"] || !error.message.includes("requires")) throw error
        unavailable = error.message
      })
  })
  beforeEach((context) => {
    if (unavailable !== undefined) context.skip(unavailable)
    const name = `temp/${randomUUID().slice(0, 8)}`
    world.write({ [`${name}/.keep`]: "" })
    cwd = Path.join(world.root, name)
    Fs.chmodSync(cwd, 0o700)
  })
  afterAll(async () => {
    await coder.stop()
    world.remove()
  })
  return { sh, python, run, world: () => world, cwd: () => cwd }
}
