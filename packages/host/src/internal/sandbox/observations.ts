/** The jail notes what a command reached for. Only out here can we tell which of those things the machine has. */
import * as Schema from "effect/Schema"
import * as Dns from "node:dns"
import * as Fs from "node:fs"
import * as Os from "node:os"
import { orUndefined, within } from "../../Disk.js"
import * as Ports from "./ports.js"
import type { Connection, Outcome } from "./terms.js"

const Try = Schema.Struct({
  kind: Schema.Literal("tcp", "udp", "unix"),
  address: Schema.String,
  port: Schema.Int,
  refused: Schema.Boolean
})

/** As assets/python/jail/witness.py writes it. */
export const Seen = Schema.Struct({
  tries: Schema.Array(Try),
  deniedWrites: Schema.Array(Schema.String),
  sought: Schema.Array(Schema.String)
})

const MOST = 256

/** The C library asks these for names and users, or logs to them, and does as well without. */
const SYSTEM_SOCKETS =
  /^(\/var)?\/run\/(nscd|systemd|avahi-daemon|nslcd|samba\/winbindd)\/|^\/var\/lib\/sss\/|^\/dev\/log$/

const stat = (path: string): Fs.Stats | undefined => orUndefined(() => Fs.statSync(path, { throwIfNoEntry: false }))

const connections = (tries: ReadonlyArray<typeof Try.Type>): ReadonlyArray<Connection> => {
  if (tries.length === 0) return []
  const own = Object.values(orUndefined(Os.networkInterfaces) ?? {}).flatMap((each) => each ?? [])
  const listening = Ports.listening()
  const found = tries.flatMap(({ kind, ...tried }): ReadonlyArray<Connection> => {
    const { address, port } = tried
    if (kind === "unix") {
      return !SYSTEM_SOCKETS.test(address) && stat(address)?.isSocket() ? [{ ...tried, local: true }] : []
    }
    // A name server on loopback only passes the question on.
    const lookup = port === 53 && Dns.getServers().includes(address)
    const local = !lookup && (/^(127\.|::1$)/.test(address) || own.some((each) => each.address === address))
    return !local || (kind === "tcp" && listening.has(port)) ? [{ ...tried, local }] : []
  })
  return [...new Map(found.map((each) => [`${each.address} ${each.port}`, each])).values()]
}

const worthNaming = (path: string): boolean =>
  !["/proc", "/sys", "/dev"].some((folder) => within(folder, path)) &&
  !["/tmp", Os.tmpdir()].includes(path) &&
  stat(path) !== undefined

/** The fields of an outcome, each left out if it would be empty. */
export const observations = (seen: typeof Seen.Type): Pick<Outcome, "connections" | "deniedWrites" | "sought"> => {
  const reached = connections(seen.tries)
  const sought = seen.sought.filter(worthNaming)
  return {
    ...(reached.length > 0 && { connections: reached.slice(0, MOST) }),
    ...(seen.deniedWrites.length > 0 && { deniedWrites: seen.deniedWrites.slice(0, MOST) }),
    ...(sought.length > 0 && { sought: sought.slice(0, MOST) })
  }
}
