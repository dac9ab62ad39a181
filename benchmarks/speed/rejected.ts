/** Times a candidate that `fix` rejects: from one wrong reply until the model is asked again. */
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { BIN, run } from "../history/trial.js"
import { replacing, scripted } from "./callers.js"
import { medianCost, stopwatch } from "./clock.js"
import { green, type Place, SECONDS, units } from "./rounds.js"
import type { Cost, Measured, Project } from "./rows.js"

const CANDIDATES = 3

export const measureRejected = ({ commands, source, bug }: Project, place: Place): Promise<ReadonlyArray<Measured>> =>
  Effect.gen(function* () {
    const candidates = place.rounds ?? CANDIDATES
    const costs: Array<Cost> = []
    const enough = new AbortController()
    let sinceReply: (() => Cost) | undefined
    const { flags } = yield* scripted(() => {
      if (sinceReply !== undefined) costs.push(sinceReply())
      // All that is left is the best partial's whole run, which is no candidate's cost.
      if (costs.length === candidates) enough.abort()
      sinceReply = stopwatch()
      return replacing(source, bug.wrong, `${bug.wrong} + ${costs.length + 1000}`)
    })

    return yield* Effect.promise(async () => {
      const bare = await units(place)
      const spoiled = `${place.cwd}-spoiled`
      Fs.cpSync(place.cwd, spoiled, { recursive: true })
      const path = Path.join(spoiled, source)
      Fs.writeFileSync(path, Fs.readFileSync(path, "utf8").replace(bug.right, bug.wrong))

      const search = ["--budget", `${candidates + 1}`, "-k", `${candidates + 1}`, "--concurrency", "1"]
      const options = { cwd: spoiled, seconds: SECONDS, signal: AbortSignal.any([place.signal, enough.signal]) }
      // It is killed, so its temporary files go where the benchmark will remove them.
      const env = { TMPDIR: Fs.mkdtempSync(`${place.cwd}-tmp-`) }
      const fix = run(process.execPath, [BIN, "fix", ...flags, ...search, "--verify", ...commands], options, env).then(
        ([{ exit, output }]) => `It ended early, with exit ${exit}: ${output}`,
        (error: unknown) => (enough.signal.aborted ? undefined : Promise.reject(error))
      )
      // The tests sleep, so the plain command can run beside coder's baseline.
      const [plain, wrong] = await Promise.all([green(commands, place), fix])
      const samples = costs.length === 0 ? [] : [{ coder: medianCost(costs), plain, ...bare }]
      return [{ work: "rejected", runs: costs.length, samples, wrong } as const]
    })
  }).pipe(Effect.scoped, Effect.runPromise)
