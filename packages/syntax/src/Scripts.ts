/** The files that a command runs or is configured by, as opposed to those that it only inspects. */
import { posix } from "node:path"
import * as Every from "./EveryLanguage.js"
import { valuesOf } from "./Languages.js"

type Argv = ReadonlyArray<string>

const isAmong = (kind: "wrappers" | "interpreters" | "runners", program: string): boolean =>
  Every.commands.some((rules) => rules[kind]?.test(program) === true)

const SHELLS = /^(sh|bash|dash|zsh)$/
const FILE_OPTIONS =
  "--config --config-file --rcfile --require --import --loader --project --makefile --setupFile --setupFiles".split(" ")
const VALUE_OPTIONS = /^(-W|-X|-o|-r|--require|--import|--loader|--conditions)$/

/** The commands in a line of shell. It only has to find file names, so it does not expand anything. */
export const commandsIn = (text: string): ReadonlyArray<Argv> =>
  text
    .split(/&&|\|\||[;|\n]/)
    .map((command) =>
      Array.from(command.matchAll(/"([^"]*)"|'([^']*)'|([^\s()]+)/g), (word) => word[1] ?? word[2] ?? word[3] ?? "")
    )
    .filter((argv) => argv.length > 0 && !argv[0]?.startsWith("#"))

/** The command without what only launches it, such as `env A=1`, `npx` or `uv run`. */
export const unwrap = (argv: Argv): Argv => {
  const start = argv.findIndex(
    (word) => !isAmong("wrappers", posix.basename(word)) && !/^(-|\w+=|\d+s?$|run$|if$|then$|do$|!$)/.test(word)
  )
  return start < 0 ? [] : argv.slice(start)
}

const namedBy = (command: Argv): Argv => {
  const [first = "", ...args] = unwrap(command)
  const program = posix.basename(first)
  const isRunner = isAmong("runners", program)
  const own = [
    ...(first.includes("/") ? [first] : []),
    ...[...FILE_OPTIONS, ...(isRunner ? ["-c"] : [])].flatMap((option) => valuesOf(option, args)),
    ...Every.commands.flatMap(({ files }) => files?.(program, args) ?? [])
  ]
  const operands = args.filter((word, index) => !word.startsWith("-") && !VALUE_OPTIONS.test(args[index - 1] ?? ""))
  if (isRunner || args.includes("--test")) {
    const subjects = Every.commands.flatMap((rules) => rules.subjects?.(args) ?? [])
    return [...own, ...operands.filter((word) => !subjects.includes(word)).map((word) => word.split("::")[0] ?? "")]
  }
  if (!SHELLS.test(program) && !isAmong("interpreters", program)) return own
  const script = operands.find((word) => word !== "run")
  if (script === undefined) return own
  const before = args.slice(0, args.indexOf(script))
  if (SHELLS.test(program) && before.some((word) => /^-\w*c$/.test(word))) return commandsIn(script).flatMap(namedBy)
  if (before.at(-1) === "-m") {
    return [...Every.commands.flatMap(({ modules }) => modules?.(script) ?? []), ...namedBy(args.slice(before.length))]
  }
  return before.some((word) => /^(-c|-e|-p|--eval|--check)$/.test(word)) ? own : [...own, script]
}

/** The paths that these commands run. Some of them may not exist. */
export const scriptsOf = (commands: ReadonlyArray<Argv>): ReadonlySet<string> =>
  new Set(commands.flatMap(namedBy).map((path) => posix.normalize(path)))
