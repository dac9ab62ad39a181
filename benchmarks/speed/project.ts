/** Times `verify`, the hook and `fix` on a repository that is the benchmark's to edit. */
import * as Fix from "@coder/jobs/Fix"
import * as Verify from "@coder/jobs/Verify"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { command, library, mcp, replacing, scripted } from "./callers.js"
import { newLine } from "./edit.js"
import { hook } from "./hook.js"
import { green, type Place, takeTurns, type Trial } from "./rounds.js"
import type { Measured, Project, Work } from "./rows.js"

export const measureProject = (
  { language, commands, source, bug }: Project,
  works: ReadonlyArray<Work>,
  place: Place
): Promise<ReadonlyArray<Measured>> =>
  Effect.gen(function* () {
    const path = Path.join(place.cwd, source)
    const original = Fs.readFileSync(path, "utf8")
    const [above, below, ...more] = original.split(bug.right)
    if (below === undefined || more.length > 0) throw new Error(`${source} must hold ${bug.right} once.`)
    const edit = (): void => Fs.writeFileSync(path, original + newLine(language))
    const spoil = (): void => Fs.writeFileSync(path, `${above}${bug.wrong}${below}${newLine(language)}`)

    const { flags, model } = yield* scripted(() => replacing(source, bug.wrong, bug.right))
    const server = yield* mcp([...flags, "--verify", ...commands], place)
    const input = { directory: place.cwd, commands }
    const verify = (...extra: ReadonlyArray<string>) => command(["verify", ...commands, ...extra], place)
    const stop = async (shouldCheck: boolean) => {
      const { objection, started } = await hook("Stop", commands, place)
      return objection ?? (shouldCheck && started === undefined ? "No check ran." : shouldCheck ? undefined : started)
    }
    const served = (change: () => void) => () => server.open().then(change)

    const trials = {
      hook: { prepare: edit, perform: () => stop(true) },
      "hook-unchanged": {
        // This stop is free if it follows the one above. `fix` leaves its bug in the folder.
        prepare: () => {
          if (!Fs.readFileSync(path, "utf8").startsWith(original)) edit()
          return hook("Stop", commands, place)
        },
        perform: () => stop(false)
      },
      verify: { prepare: edit, perform: () => verify() },
      "verify-mcp": { prepare: served(edit), perform: () => server.call("verify") },
      "verify-library": { prepare: edit, perform: () => library(Verify.run(input), place) },
      // This comes first, and is the earlier run from which the next knows the base.
      "base-fresh": { prepare: edit, perform: () => verify("--base", "HEAD", "--fresh") },
      base: { prepare: edit, perform: () => verify("--base", "HEAD") },
      fix: { prepare: spoil, perform: () => command(["fix", ...flags, "--verify", ...commands], place) },
      "fix-mcp": { prepare: served(spoil), perform: () => server.call("coder_fix") },
      "fix-library": { prepare: spoil, perform: () => library(Fix.run(input, { model }), place) }
    } satisfies Partial<Record<Work, Trial>>
    const chosen = Record.toEntries<keyof typeof trials, Trial>(trials).filter(([work]) => works.includes(work))

    return yield* Effect.promise(async () => {
      await green(commands, place)
      const isHooked = works.some((work) => work.startsWith("hook"))
      if (isHooked) await hook("SessionStart", commands, place)
      edit()
      await (isHooked ? stop(true) : verify())
      if (works.includes("base") && !works.includes("base-fresh")) await verify("--base", "HEAD")
      const plain = () => {
        edit()
        return green(commands, place)
      }
      return takeTurns(plain, chosen, place)
    })
  }).pipe(Effect.scoped, Effect.runPromise)
