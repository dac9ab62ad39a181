/** Times `check` and `solve` on a project's one source file and one test file. */
import * as Check from "@coder/jobs/Check"
import * as Solve from "@coder/jobs/Solve"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { command, library, mcp, scripted } from "./callers.js"
import { newLine } from "./edit.js"
import type { Generated } from "./generated.js"
import { green, type Place, takeTurns, type Trial } from "./rounds.js"
import type { Measured, Work } from "./rows.js"

const task = "Add two numbers."

export const measureModule = (
  { language, commands, source, testsFile }: Generated,
  works: ReadonlyArray<Work>,
  place: Place
): Promise<ReadonlyArray<Measured>> =>
  Effect.gen(function* () {
    const path = Path.join(place.cwd, source)
    const [original, tests] = [Fs.readFileSync(path, "utf8"), Fs.readFileSync(Path.join(place.cwd, testsFile), "utf8")]
    let solution = original
    const edit = (): void => {
      solution = original + newLine(language)
      Fs.writeFileSync(path, solution)
    }

    const { flags, model } = yield* scripted(() => `\`\`\`${language}\n${solution}\`\`\``)
    const server = yield* mcp(flags, place)
    const check = () => command(["check", source, "--tests", testsFile], place)
    const trials = {
      check: { prepare: edit, perform: check },
      "check-library": { prepare: edit, perform: () => library(Check.check(solution, { tests, language }), place) },
      solve: { prepare: edit, perform: () => command(["solve", task, "--tests", testsFile, ...flags], place) },
      "solve-mcp": {
        prepare: () => server.open().then(edit),
        perform: () => server.call("coder_solve", { task, tests, language })
      },
      "solve-library": { prepare: edit, perform: () => library(Solve.run({ task, tests, language }, { model }), place) }
    } satisfies Partial<Record<Work, Trial>>
    const chosen = Record.toEntries<keyof typeof trials, Trial>(trials).filter(([work]) => works.includes(work))

    return yield* Effect.promise(async () => {
      await green(commands, place)
      await check()
      const plain = () => {
        edit()
        return green(commands, place)
      }
      return takeTurns(plain, chosen, place)
    })
  }).pipe(Effect.scoped, Effect.runPromise)
