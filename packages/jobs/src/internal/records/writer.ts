/** Adds lines to a record. Trouble with it is a warning, and never stops the run. */
import { GONE, Mask } from "@coder/host/Mask"
import { option } from "@coder/host/Spelling"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { Line } from "./format.js"
import { BOUNDS, pathOf } from "./store.js"

/** When it returns, the line would outlast a kill. */
export type Write = (line: Line) => Effect.Effect<void>

const encode = Schema.encodeSync(Line)

/** The line with its secrets masked, and marked so if one of them cannot be revealed again. */
const json = (line: Line, mask: Mask["Type"]): Effect.Effect<string> =>
  Effect.map(mask.store(encode(line)), (hidden) => {
    const text = JSON.stringify(hidden)
    const isLossy = text.split(GONE).length > JSON.stringify(encode(line)).split(GONE).length
    return isLossy ? JSON.stringify({ ...hidden, masked: true }) : text
  })

const privately = (path: string): number => {
  const runs = Path.dirname(path)
  Fs.mkdirSync(runs, { recursive: true, mode: 0o700 })
  Fs.chmodSync(runs, 0o700)
  // The state folder may be inside a repository, whose tree a record must not change.
  const ignore = Path.join(runs, "..", ".gitignore")
  if (!Fs.existsSync(ignore)) Fs.writeFileSync(ignore, "*\n", { mode: 0o600 })
  return Fs.openSync(path, "a", 0o600)
}

const warn = (path: string, { error }: { readonly error: unknown }) =>
  Effect.logWarning(
    `cannot write the record ${path} (${error instanceof Error ? error.message : ""}). The run goes on without it.`
  )

/** Undefined if the record cannot be opened. */
export const open = (id: string): Effect.Effect<Write | undefined, never, Mask | Scope.Scope> =>
  Effect.gen(function* () {
    const path = yield* pathOf(id)
    const file = yield* Effect.acquireRelease(
      Effect.try(() => privately(path)),
      (opened) => Effect.ignore(Effect.try(() => Fs.closeSync(opened)))
    ).pipe(Effect.catchAll((fault) => Effect.as(warn(path, fault), undefined)))
    if (file === undefined) return undefined

    const mask = yield* Mask
    let bytes = Fs.fstatSync(file).size
    // The last process may have been killed in the middle of a line.
    let lead = bytes === 0 ? "" : "\n"
    let isBroken = false
    const cutAt = new Set<number>()

    const append = (text: string) =>
      Effect.try(() => {
        Fs.appendFileSync(file, `${lead}${text}\n`)
        bytes += Buffer.byteLength(text) + 1
        lead = ""
      }).pipe(Effect.catchAll((fault) => ((isBroken = true), warn(path, fault))))

    const write: Write = (line) =>
      Effect.flatMap(json(line, mask), (text) => {
        if (isBroken) return Effect.void
        const bound = line.kind === "said" ? BOUNDS.prompts : BOUNDS.record
        if (bytes + Buffer.byteLength(text) <= bound || ["run", "start", "resumed"].includes(line.kind))
          return append(text)
        if (line.kind === "stop") return Effect.flatMap(json({ ...line, result: undefined }, mask), append)
        if (cutAt.has(bound)) return Effect.void
        cutAt.add(bound)
        const lost = line.kind === "said" ? "prompts" : `replies, which ${option("resume")} would pay for again`
        const warning = `the record has reached ${bound / 2 ** 20} MiB, and leaves out ${lost}.`
        return Effect.zipRight(append(JSON.stringify({ kind: "cut" })), Effect.logWarning(warning))
      })
    return write
  })
