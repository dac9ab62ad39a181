/** Finds the command that runs a project's tests, from its own config files. It starts nothing. */
import { decode, plainLines } from "@coder/host/Text"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Snapshot } from "./internal/workspace/handles.js"
import { type Configured, LEVELS_ABOVE, type Suggestion } from "./languages/project.js"
import { projects } from "./Runners.js"
import type { VerifierError } from "./Verifier.js"

/** In the order in which make looks. */
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"]

const TEST_RULE = /^(?:[\w.-]+ +)*test(?: +[\w.-]+)* *:(?!:?=).*(?:\n(?:[\t#].*)?$)*/m

/** The one command that the files name, or else the likely ones. */
export type Choice = Either.Either<Suggestion, ReadonlyArray<Suggestion>>

const choose = (folder: Configured): Choice => {
  const found = projects.flatMap(({ defaults }) => defaults?.suggest(folder) ?? [])
  const makefile = MAKEFILES.find((name) => folder.text(name) !== undefined)
  const rule = makefile && TEST_RULE.exec(folder.text(makefile) ?? "")?.[0]
  const make = makefile && rule ? [{ argv: ["make", "test"], source: makefile }] : []
  // A rule that starts a command is the project's way to run it, and not a rival.
  const words = new Set(rule?.split(/\s+/))
  const isInRule = ({ argv }: Suggestion) => words.has(argv[argv[1] === "-m" ? 2 : 0] ?? "")
  const [only, ...rivals] = [...make, ...found.filter((each) => !each.isGuess && !isInRule(each))]
  return only !== undefined && rivals.length === 0 ? Either.right(only) : Either.left([...make, ...found])
}

export const testCommand = (snapshot: Pick<Snapshot, "files" | "read">): Effect.Effect<Choice, VerifierError> =>
  Effect.gen(function* () {
    const names = [...MAKEFILES, ...projects.flatMap(({ defaults }) => defaults?.reads ?? [])]
    const at = (name: string, up = 0) => "../".repeat(up) + name
    const levels = Array.from({ length: LEVELS_ABOVE + 1 }, (_, up) => names.map((name) => at(name, up)))
    const contents = yield* snapshot.read(levels.flat())
    return choose({
      files: (yield* snapshot.files).map(({ path }) => path),
      text: (name, up) => {
        const bytes = contents.get(at(name, up))
        return bytes && plainLines(decode(bytes))
      }
    })
  })
