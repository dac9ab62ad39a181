/** Every command and flag. It loads before any of their code, so it must stay free of Effect. */
import { HOOK_AGENTS } from "@coder/jobs/Constants"
import { Command, InvalidArgumentError, Option } from "@commander-js/extra-typings"
import { address, amount, count, DEFAULT_QUEUE, each, itemIds, withShared, word } from "./flags.js"
import { LANGUAGES } from "./languages.js"

const language = () => new Option("--language <name>", "default: from the tests file").choices(LANGUAGES)
const support = () =>
  new Option("--with <path>", "a conftest.py, data or module that the tests need (repeatable)").argParser(each)
const folder = () => new Option("--dir <folder>", "the repository (default: the working folder)").argParser(word)
const checks = () =>
  new Option("--verify <command...>", "the checks, each in quotes (default: from the config, or the project's files)")
const base = () =>
  new Option("--base <ref>", "judge the change since this git commit, whose own tests must pass too").argParser(word)
const deliberate = () =>
  new Option("--allow <file>", "with --base, accept a deliberate change to this file (repeatable)").argParser(each)

const draftTests = () => new Option("--draft-tests", "have the model write the tests first, for you to accept")
const yes = () => new Option("--yes", "accept the first usable draft of the tests without being asked")

const accept = () => new Option("--accept <id...>", "accept these review items").argParser(itemIds)

const resume = () =>
  new Option("--resume <id>", "go on from that run's attempts; --budget counts them too").argParser(word)
const noRecord = () => new Option("--no-record", "keep no record for `coder show` and --resume").conflicts("resume")

const agent = (text: string, earlier: ReadonlyArray<(typeof HOOK_AGENTS)[number]> = []) => {
  const known = HOOK_AGENTS.find((name) => name === text)
  if (known === undefined) throw new InvalidArgumentError(`Give one of ${HOOK_AGENTS.join(", ")}.`)
  return [...earlier, known]
}

export const init = withShared(
  new Command("init")
    .description("Write the coder.yaml under which the sandbox gives your own test results, and agents' hooks")
    .argument("[command...]", "the checks, each in quotes (default: from the config, or the project's files)")
    .addOption(folder())
    .option("--hook <agent>", `add the hook to this agent's settings: ${HOOK_AGENTS.join(", ")} (repeatable)`, agent)
    .option("--yes", "run the checks outside the sandbox too, and lend it what they need, without being asked")
)

export const solve = withShared(
  new Command("solve")
    .description("Write one module that passes the tests")
    .argument("[task]", "what to implement")
    .option("--task-file <file>", "read the task from a file, or - for stdin", word)
    .option("--tests <file>", "the tests to pass; without them the result is unverified", word)
    .addOption(draftTests())
    .addOption(yes())
    .option("--tests-out <file>", "with --draft-tests, write the tests here", word)
    .option("--holdout <file>", "tests to run once on the result, which no model sees", word)
    .option("--out <file>", "write the solution here, if it passed", word)
    .addOption(support())
    .addOption(language())
    .option("--solution-name <name>", "the module that the tests import (default: solution)", word)
    .addOption(accept())
    .addOption(resume())
    .addOption(noRecord())
)

export const check = withShared(
  new Command("check")
    .description("Judge one existing file, with no model")
    .argument("<solution>", "the file to judge")
    .requiredOption("--tests <file>", "the tests to pass", word)
    .addOption(support())
    .addOption(language())
    .option(
      "--solution-name <name>",
      "the module that the tests import (default: the file's stem, or else solution)",
      word
    )
    .addOption(accept())
)

export const fix = withShared(
  new Command("fix")
    .description("Find a patch that makes a repository's checks pass")
    .argument("[task]", "what to change, before any --verify (default: make the checks pass)")
    .option("--task-file <file>", "read the task from a file, or - for stdin", word)
    .addOption(draftTests())
    .option("--yes", "accept the first usable draft, and changes under --allow-tests, without being asked")
    .addOption(checks())
    .addOption(folder())
    .option("--apply", "write the patch to the folder, if it passed")
    .option("--report <folder>", "write proof.json and proof.md here", word)
    .option("--allow <glob>", "change only these paths (repeatable)", each)
    .option("--allow-tests <glob>", "existing tests there may change, for you to review (repeatable)", each)
    .option("--forbid <glob>", "never change these paths (repeatable)", each)
    .option("--after-edit <command>", "run after the edits; what it changes joins the patch (repeatable)", each)
    .option("--target <glob>", "the test ids that must pass; others may stay red (repeatable)", each)
    .option("--max-files <n>", "the most files to change", count(1))
    .option("--max-lines <n>", "the most lines to add and remove", count(1))
    .option("--plan <file>", "patch units from `coder plan`", word)
    .option("--refactor", "green checks staying green is the goal")
    .option("--agent", "use the built-in tool loop in place of one reply with edits")
    .option("--no-shell", "with --agent, leave out the shell tool")
    .option("--max-turns <n>", "with --agent, the most calls to the model in one run (default: 30)", count(1))
    .option("--goal <text>", "with --agent, an objective that tests cannot express, for a model to judge", word)
    .option("--context-kb <n>", "how much code the model is shown (default: by need, up to 80)", count(1))
    .addOption(accept())
    .addOption(resume())
    .addOption(noRecord())
)

export const plan = withShared(
  new Command("plan")
    .description("Print patch units as JSON, with no model")
    .argument("[task]", "what to change")
    .option("--task-file <file>", "read the task from a file, or - for stdin", word)
    .addOption(checks())
    .addOption(folder())
)

export const verify = withShared(
  new Command("verify")
    .description("Run a repository's checks on a sandboxed copy, with no model")
    .argument("[command...]", "the checks, each in quotes (default: from the config)")
    .addOption(folder())
    .addOption(
      new Option("--proof <file>", "run a proof.json from `coder fix --report` again").argParser(word).conflicts("hook")
    )
    .addOption(base().conflicts("proof"))
    .addOption(deliberate())
    .addOption(accept())
    .option("--fresh", "run the checks even if nothing has changed since they last ran")
    .option("--report <folder>", "write verify.json and verify.md here", word)
    .option("--hook", "act as an agent's hook, with the event on stdin; on a terminal, review what the hook held back")
    .option("--rounds <n>", "with --hook, how often in a row to block (default: 3)", count(1))
)

const server = (what: string) => new Option("--temporal <host:port>", what).argParser(address)
const queue = () => new Option("--queue <name>", `the queue of tasks (default: ${DEFAULT_QUEUE})`).argParser(word)

export const evaluate = withShared(
  new Command("eval")
    .description("Run a task file and summarise it")
    .argument("<tasks>", "JSON Lines of { id, task, tests }, or HumanEval's own file")
    .requiredOption("--out <file>", "one result a line; the same command resumes it", word)
    .option("--jobs <n>", "tasks at once (default: 1, or 200 with --temporal)", count(1))
    .addOption(new Option("--replay <file>", "serve recorded replies in place of a model").argParser(word))
    .addOption(new Option("--record <file>", "keep the replies, for --replay").argParser(word).conflicts("replay"))
    .addOption(new Option("--references", "judge each task's reference, with no model").conflicts(["replay", "record"]))
    .option("--html <file>", "write a report page", word)
    .option("--compare <file>", "another run's results, for the page (repeatable)", each)
    .addOption(language())
    .option("--run-budget <n>", "the most generations for the whole run", count(1))
    .option("--run-max-tokens <n>", "the most tokens for the whole run", count(1))
    .option("--run-max-cost-usd <usd>", "the most money for the whole run", amount)
    .option("--run-max-seconds <seconds>", "stop after this long", amount)
    .addOption(server("hand the tasks to workers, through this Temporal server"))
    .addOption(queue())
)

export const worker = withShared(
  new Command("worker")
    .description("Run the tasks of `coder eval --temporal` with this machine's delegates and sandbox")
    .addOption(server("the Temporal server").makeOptionMandatory())
    .addOption(queue())
    .option("--jobs <n>", "tasks at once (default: 1)", count(1))
    .option("--allow-repo <glob>", "the git URLs that tasks may name (repeatable; default: none)", each)
)

export const runs = withShared(new Command("runs").description("List the records of solve and fix, the last first"))

export const show = withShared(
  new Command("show")
    .description("Show one run: its attempts, their changes and their failures")
    .argument("[id]", "from `coder runs` (default: the last)")
    .option("--html <file>", "write a page that also has every prompt, reply and tool call", word)
)

export const mcp = withShared(
  new Command("mcp")
    .description("Serve the tools over MCP on stdio")
    .addOption(
      new Option("--dir <folder>", "the root, which callers cannot leave (default: the working folder)").argParser(word)
    )
    .addOption(checks())
    .addOption(base())
    .addOption(deliberate())
    .option("--allow-apply", "let callers write a patch that passed to the folder")
    .option("--accept-drafts", "accept the tests that a model drafts, so that a pass on them counts")
    .option("--allow-commands", "let callers choose the checks to run")
    .option("--jobs <n>", "calls at once; the rest wait (default: 4)", count(1))
    .option("--no-record", "keep no record of the runs")
)

export const doctor = withShared(
  new Command("doctor").description("Check the config, delegates, runners and isolation")
)

export const trust = withShared(
  new Command("trust").description("Show what the coder.yaml found here would do, and accept it").addOption(folder())
)
