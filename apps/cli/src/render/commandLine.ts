/** The user's own command line, changed for them to run next. */
import * as Mask from "@coder/host/Mask"
import * as Check from "@coder/verifier/Check"
import * as Effect from "effect/Effect"
import { plain } from "./style.js"

const isPipe = (path: string): boolean => path === "-" || path.startsWith("/dev/")

/** Whether a flag that was typed has no place beside these flags. */
const givesWay = (name: string, value: string, flags: ReadonlyArray<ReadonlyArray<string>>): boolean => {
  const sets = (flag: string) => flags.some(([other, given]) => other === flag && given !== undefined)
  // A pipe has been read by now, and the record holds what came through it.
  if (["--task-file", "--tests"].includes(name) && isPipe(value)) return sets("--resume")
  // What was accepted stays so: the flag may be repeated.
  return (name !== "--accept" && sets(name)) || (name === "--delegate" && sets("--url"))
}

/** The user's own command line, with some flags set anew. Each is a name, or a name and its values. */
export const again = (...flags: ReadonlyArray<ReadonlyArray<string>>): ReadonlyArray<string> => {
  const typed = process.argv.slice(2)
  const end = typed.includes("--") ? typed.indexOf("--") : typed.length
  const kept = typed.slice(0, end).filter((word, at) => {
    const [name = "", value = typed[at + 1] ?? ""] = word.split(/=(.*)/s)
    return !givesWay(name, value, flags) && !givesWay(typed[at - 1] ?? "", word, flags)
  })
  return [...kept, ...flags.flat(), ...typed.slice(end)]
}

/** As it is typed, but with no secret, since stderr may be a CI log. */
export const shown = (command: ReadonlyArray<string>): string =>
  plain(Effect.runSync(Mask.make({ code: Effect.succeed([]) }).redact(Check.display(["coder", ...command]))))
