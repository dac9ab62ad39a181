/** Flags that several commands share, and the parsers of flag values. Nothing here may load Effect. */
import { MAX_SECONDS, STRATEGIES } from "@coder/jobs/Constants"
import { type Command, InvalidArgumentError, Option } from "@commander-js/extra-typings"

export const count =
  (least: number) =>
  (text: string): number => {
    if (!/^\d{1,15}$/.test(text) || Number(text) < least) {
      throw new InvalidArgumentError(`Give a whole number, ${least} or more.`)
    }
    return Number(text)
  }

export const amount = (text: string): number => {
  const value = Number(text)
  if (!(value > 0 && value <= MAX_SECONDS))
    throw new InvalidArgumentError(`Give a number above 0, up to ${MAX_SECONDS}.`)
  return value
}

export const word = (text: string): string => {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.")
  return text
}

export const address = (text: string): string => {
  if (!/^([\w.-]+|\[[\da-f:]+\]):\d{1,5}$/i.test(text)) throw new InvalidArgumentError("Give it as in localhost:7233.")
  return text
}

export const DEFAULT_QUEUE = "coder"

export const each = (text: string, earlier: ReadonlyArray<string> = []): ReadonlyArray<string> => [
  ...earlier,
  word(text)
]

/** Adds the ids in `text`, which may have commas between them. */
export const itemIds = (text: string, earlier: ReadonlyArray<string> = []): ReadonlyArray<string> => {
  const ids = text.trim().split(/[\s,]+/)
  if (!ids.every((id) => /^[\da-f]{12}$/.test(id))) {
    throw new InvalidArgumentError("Give a review item's id, such as 3fa85f64b1c0. Other arguments go before --accept.")
  }
  return [...earlier, ...ids]
}

/** Every command takes these, so that a script can pass the same flags to each. */
export const withShared = <Args extends Array<unknown>, Own extends Record<string, unknown>>(
  command: Command<Args, Own>
) =>
  command
    .option("--json", "print exactly one JSON value on stdout")
    .option("--config <file>", "use this config instead of the nearest coder.yaml", word)
    .optionsGroup("Model:")
    .option("--delegate <name>", "a delegate from the config, or `local` for the embedded model", word)
    .addOption(new Option("--url <url>", "an OpenAI-compatible endpoint").argParser(word).conflicts("delegate"))
    .option("--model <name>", "the endpoint's model, or a .gguf file for the embedded runtime", word)
    .option("--api-key-env <name>", "the environment variable that holds the endpoint's key", word)
    .option("--fusion-delegate <name>", "a richer delegate for the last rung; repeat it to try several in order", each)
    .optionsGroup("Search:")
    .option("--budget <n>", "the most generations to spend (default: 6)", count(1))
    .option("--max-tokens <n>", "the most tokens to spend", count(1))
    .option("--max-cost-usd <usd>", "the most money to spend", amount)
    .option("--max-seconds <seconds>", "the most time to spend", amount)
    .addOption(new Option("--strategy <name>", "how to spend the budget (default: ladder)").choices(STRATEGIES))
    .option("-k <n>", "drafts before any repair (default: 3)", count(1))
    .option("--tree-depth <n>", "repairs (default: 2)", count(0))
    .option("--fusion-k <n>", "generations from each fusion delegate (default: 2)", count(0))
    .option("--concurrency <n>", "generations at once; fix makes one at a time (default: 4)", count(1))
    .optionsGroup("Tests:")
    .option(
      "--test-timeout <seconds>",
      ["init", "fix", "verify"].includes(command.name())
        ? "for each command (default: 300)"
        : "for all the tests of one candidate (default: 60)",
      amount
    )
    .option("--per-test-timeout <seconds>", "for each test (default: a sixth of that)", amount)
    .option("--strict", "fail code that passes with a concern or a review item")
    .option("--python <path>", "the interpreter for pytest", word)

export type FlagsOf<C extends { opts: () => unknown }> = ReturnType<C["opts"]>

export type SharedFlags = FlagsOf<ReturnType<typeof withShared<[], {}>>>
