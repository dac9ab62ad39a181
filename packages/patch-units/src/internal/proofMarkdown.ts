/** A proof for people to read. Whatever came from a user, a model or a test is escaped or fenced. */
import { block, list, text } from "@coder/host/Markdown"
import { describe } from "@coder/syntax/Concerns"
import * as Check from "@coder/verifier/Check"
import type { Proof, ProofCommand, ProofUnit } from "./proofSchema.js"

const SHOWN_IDS = 30

const counts = (tests: ProofCommand["tests_after"]): string =>
  tests === null ? "-" : `${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`

const commandTable = (commands: ReadonlyArray<ProofCommand>): ReadonlyArray<string> => {
  const rows = commands.map((command) => [
    text(Check.display(command.argv)),
    command.exit_code === null && command.runner === null ? "-" : text(command.runner ?? "exit code only"),
    command.exit_code_before ?? "not run",
    command.exit_code ?? "not run",
    counts(command.tests_before),
    counts(command.tests_after)
  ])
  const header = ["Command", "Judged by", "Exit before", "Exit after", "Tests before", "Tests after"]
  return rows.length === 0
    ? []
    : [[header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n")]
}

const spending = ({ generations, input_tokens, output_tokens, cost_usd }: ProofUnit["spend"]): string =>
  `Spend: generations ${generations}, input tokens ${input_tokens ?? "unknown"}, output tokens ${output_tokens ?? "unknown"}, ` +
  `cost ${cost_usd === null ? "unknown" : `${cost_usd.toFixed(4)} USD`}`

const unitSection = (unit: ProofUnit): ReadonlyArray<string> => [
  `## Unit ${text(unit.patch_id)}: ${text(unit.status)}`,
  `Goal: ${text(unit.unit.goal)}`,
  ...list("Files", unit.files),
  ...commandTable(unit.commands),
  ...list("From red to green", unit.red_to_green, SHOWN_IDS),
  ...list(
    "Acceptance criteria",
    unit.acceptance_criteria.map(({ criterion, status }) => `${status}: ${criterion}`)
  ),
  ...list("Warnings", unit.warnings),
  ...(unit.repair === null
    ? []
    : [`Repair (${text(unit.repair.kind)}): ${text(unit.repair.instruction)}`, block(unit.repair.message, "text")]),
  spending(unit.spend)
]

const itemLines = (items: Proof["review"] = []): ReadonlyArray<string> =>
  items.map((item) => `${item.id}: ${describe(item)}`)

export const markdown = (proof: Proof): string => {
  const facts = [
    `- Result: ${text(proof.note)}`,
    ...(proof.drafted === undefined
      ? []
      : [
          `- Tests: drafted by a model, and accepted by ${proof.drafted.accepted ? "the user" : "nobody"}. "Before" is the base with them`
        ]),
    `- Base tree: ${text(proof.base_tree)}`,
    `- Patched tree: ${text(proof.patched_tree)}`,
    `- Patch SHA-256: ${text(proof.patch_sha256)}`,
    `- Isolation: ${text(proof.isolation ?? "nothing was run")}`
  ]
  const blocks = [
    `# Proof: ${text(proof.status)}`,
    facts.join("\n"),
    ...list("Targets", proof.targets),
    ...list("Failing", proof.failing, SHOWN_IDS),
    ...list("Needs review", itemLines(proof.review)),
    ...list("Accepted by the user", itemLines(proof.accepted)),
    ...proof.units.flatMap(unitSection),
    ...(proof.units.length > 1 ? ["## All commands, on the base and at the end", ...commandTable(proof.commands)] : []),
    ...(proof.patch === "" ? [] : ["## Patch", block(proof.patch, "diff")])
  ]
  return `${blocks.join("\n\n")}\n`
}
