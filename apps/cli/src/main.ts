/** The entry point: parse the arguments, then load only the command that was asked for. */
import { Command, CommanderError } from "@commander-js/extra-typings"
import manifest from "../../../package.json" with { type: "json" }
import type { Handler } from "./launch.js"
import * as usage from "./usage.js"

const start = async <M>(flags: { readonly json?: true }, module: Promise<M>, handler: (module: M) => Handler) => {
  const { launch } = await import("./launch.js")
  launch(handler(await module), { json: flags.json === true })
}

const commands = [
  usage.init.action((given, flags) => start(flags, import("./commands/init.js"), (m) => m.init(given, flags))),
  usage.solve.action((task, flags) => start(flags, import("./commands/solve.js"), (m) => m.solve(task, flags))),
  usage.check.action((file, flags) => start(flags, import("./commands/check.js"), (m) => m.check(file, flags))),
  usage.fix.action((task, flags) => start(flags, import("./commands/fix.js"), (m) => m.fix(task, flags))),
  usage.plan.action((task, flags) => start(flags, import("./commands/plan.js"), (m) => m.plan(task, flags))),
  usage.evaluate.action((tasks, flags) => start(flags, import("./commands/eval.js"), (m) => m.evaluate(tasks, flags))),
  usage.worker.action((flags) => start(flags, import("./commands/worker.js"), (m) => m.worker(flags))),
  usage.verify.action((given, flags) => start(flags, import("./commands/verify.js"), (m) => m.verify(given, flags))),
  usage.runs.action((flags) => start(flags, import("./commands/runs.js"), (m) => m.runs)),
  usage.show.action((id, flags) => start(flags, import("./commands/runs.js"), (m) => m.show(id, flags))),
  usage.mcp.action((flags) => start({}, import("./commands/mcp.js"), (m) => m.mcp(flags))),
  usage.doctor.action((flags) => start(flags, import("./commands/doctor.js"), (m) => m.doctor(flags))),
  usage.trust.action((flags) => start(flags, import("./commands/trust.js"), (m) => m.trust(flags)))
]

const program = new Command("coder")
  .description("Turns a task and its tests into code that passed them, or says that it did not.")
  .version(manifest.version)
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .configureOutput({ outputError: () => {} })
  .exitOverride()
for (const command of commands) program.addCommand(command.copyInheritedSettings(program))

/** The likely cure for text that was taken for a flag or for further arguments. */
const hint = ({ code, message }: CommanderError, command: string | undefined): string => {
  if (code === "commander.excessArguments") return " Put a task or a command in quotes."
  if (code !== "commander.unknownOption" || message.includes("Did you mean")) return ""
  if (/'-[^']*\s/.test(message)) return " A task that starts with a dash goes last, after `--`."
  return command === "verify" || command === "init" || process.argv.includes("--verify")
    ? ' Put each command in quotes, as in "pytest -q".'
    : ""
}

try {
  await program.parseAsync()
} catch (error) {
  if (!(error instanceof CommanderError)) throw error
  if (error.exitCode !== 0) {
    const name = commands.find((command) => command.name() === process.argv[2])?.name()
    const problem = error.code === "commander.help" ? "no command was given" : error.message.replace(/^error: /, "")
    const { refuse } = await import("./launch.js")
    refuse(
      `${problem.replaceAll("\n", " ").replace(/(?<![.)])$/, ".")}${hint(error, name)} See \`coder ${name ?? "COMMAND"} --help\`.`,
      {
        json: process.argv.includes("--json"),
        hook: name !== "init" && process.argv.includes("--hook")
      }
    )
  }
}
