/** A throwaway home folder, with a coder that lives in it. */
import { build } from "esbuild"
import { execFileSync, fork } from "node:child_process"
import { once } from "node:events"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { asset } from "../../src/assets.js"
import type { Outcome } from "../../src/Sandbox.js"
import type { Reply, Request } from "./driver.js"

export const isRoot = process.getuid?.() === 0
const UNPRIVILEGED = 54321

export const temporary = (): string => Fs.realpathSync(Fs.mkdtempSync(Path.join(Os.tmpdir(), "coder test é-")))

/** Copies the driver and the jail to where any user can read them, which the checkout may not be. */
export const install = async (): Promise<string> => {
  const folder = temporary()
  Fs.cpSync(asset("python/jail"), Path.join(folder, "assets/python/jail"), { recursive: true })
  Fs.cpSync(Path.join(import.meta.dirname, "attempt.py"), Path.join(folder, "attempt.py"))
  await build({
    entryPoints: [Path.join(import.meta.dirname, "driver.ts")],
    outfile: Path.join(folder, "dist/driver.mjs"),
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url)' }
  })
  execFileSync("chmod", ["-R", "a+rX", folder])
  return folder
}

/** The command lines that hold a token. */
export const running = (token: string): ReadonlyArray<string> =>
  execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8", maxBuffer: 1 << 26 })
    .split("\n")
    .filter((line) => line.includes(token))

export class World {
  readonly root = temporary()
  readonly home = Path.join(this.root, "home")
  readonly temp = Path.join(this.root, "temp")
  /** Undefined for the user who runs the tests. */
  readonly uid: number | undefined
  private readonly installed: string

  constructor(installed: string, user: "root" | "ordinary", ordinaryUid = UNPRIVILEGED) {
    this.installed = installed
    this.uid = isRoot && user === "ordinary" ? ordinaryUid : undefined
    this.write({ "home/.profile": "", "temp/.keep": "" })
  }

  /** Writes executable files beneath the root, and gives everything there to the world's user. */
  write(files: Readonly<Record<string, string>>): void {
    for (const [name, content] of Object.entries(files)) {
      const path = Path.join(this.root, name)
      Fs.mkdirSync(Path.dirname(path), { recursive: true })
      Fs.writeFileSync(path, content, { mode: 0o755 })
    }
    if (this.uid !== undefined) execFileSync("chown", ["-hR", `${this.uid}:${this.uid}`, this.root])
  }

  start(env: Readonly<Record<string, string>> = {}) {
    const child = fork(Path.join(this.installed, "dist/driver.mjs"), this.uid === undefined ? [] : [String(this.uid)], {
      cwd: this.home,
      execArgv: [],
      env: { PATH: `/usr/bin:/bin:${process.env["PATH"]}`, HOME: this.home, TMPDIR: this.temp, ...env }
    })
    const exited = once(child, "exit")
    return {
      child,
      run: async (request: Request): Promise<Outcome> => {
        child.send(request)
        const reply = await new Promise<Reply>((resolve) => child.once("message", resolve))
        if ("error" in reply) throw new Error(reply.error)
        return reply
      },
      stop: async (signal: NodeJS.Signals = "SIGKILL"): Promise<void> => {
        child.kill(signal)
        await exited
      }
    }
  }

  remove(): void {
    Fs.rmSync(this.root, { recursive: true, force: true })
  }
}
