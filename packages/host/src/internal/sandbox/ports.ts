/** TCP ports, and which of them this machine listens on. */
import * as Effect from "effect/Effect"
import { textIfAny } from "../../Disk.js"
import { configError, type VerifierError } from "../../VerifierError.js"

const LISTENER = /^ *\d+: \w+:(\w+) \S+ 0A /gm

/** `what` starts the sentence that names a number which is no port. */
export const check = (what: string, ports: ReadonlyArray<number>): Effect.Effect<void, VerifierError> =>
  Effect.forEach(
    ports.filter((port) => !(Number.isInteger(port) && port >= 1 && port <= 65535)),
    (port) => configError(`${what} ${port}. Use a whole number from 1 to 65535.`),
    { discard: true }
  )

/** Read from the kernel's tables, since a server would notice a connection. Linux only. */
export const listening = (): ReadonlySet<number> =>
  new Set(
    ["tcp", "tcp6"]
      .flatMap((table) => [...textIfAny("/proc/net", table).matchAll(LISTENER)])
      .map(([, port = ""]) => Number.parseInt(port, 16))
  )
