/** Usage: FOLDER DIFF N. Writes the diff to the folder, and gets SIGKILL at its Nth change to the disk. */
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as Effect from "effect/Effect"
import Fs from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import * as Workspace from "../../src/Workspace.js"

const [directory = "", diff = "", at = ""] = process.argv.slice(2)
const CHANGES = [
  "writeFileSync",
  "symlinkSync",
  "chmodSync",
  "renameSync",
  "unlinkSync",
  "mkdirSync",
  "rmdirSync",
  "rmSync"
] as const

const arm = () => {
  let left = Number(at)
  for (const name of CHANGES) {
    const real = Fs[name]
    const counted = (...args: Array<unknown>): unknown => {
      const isOurs = [directory, process.env["XDG_STATE_HOME"] ?? ""].some((top) => args.join().includes(top))
      if (isOurs && --left === 0) {
        if (name === "writeFileSync") Reflect.apply(real, Fs, [args[0], String(args[1]).slice(0, 1)])
        process.kill(process.pid, "SIGKILL")
      }
      return Reflect.apply(real, Fs, args)
    }
    Object.assign(Fs, { [name]: counted })
  }
  syncBuiltinESMExports()
}

await Workspace.snapshot(directory).pipe(
  Effect.tap(arm),
  Effect.flatMap((snapshot) => snapshot.writeBack({ diff, changes: [] })),
  Effect.scoped,
  Effect.provide(NodeFileSystem.layer),
  Effect.runPromise
)
