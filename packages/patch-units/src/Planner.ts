/** Splits a task into bounded units, with no model. The same input always gives the same plan. */
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Arr from "effect/Array"
import { boundsOf, type Kind, type Ranked, SIZES } from "./internal/planning/bounds.js"
import { type Aside, named, split } from "./internal/planning/parts.js"
import type { PatchUnit } from "./PatchUnit.js"
import type { Plan } from "./Plan.js"

export { type Ranked, wants } from "./internal/planning/bounds.js"

type Commands = ReadonlyArray<ReadonlyArray<string>>

/** One step of a task. */
export interface Part {
  readonly kind: Kind
  readonly goal: string
  /** What to rank the project's files by. */
  readonly query: string
  /** The likeliest first. {@link parts} gives only those of findings: the rest are for a ranking to find. */
  readonly files: ReadonlyArray<Ranked>
}

const NAMES: Readonly<Record<Kind, string>> = {
  code: "implementation",
  findings: "findings",
  tests: "tests",
  contracts: "contracts",
  docs: "docs"
}

const ASKS: Readonly<Record<Aside, string>> = {
  tests: "Add tests for this change.",
  contracts: "Update the contracts (schemas, interfaces and types) for this change.",
  docs: "Update the documentation for this change."
}

/** A longer list is taken several items at a time. */
const MOST_ITEMS = 8

const DEFAULT_GOAL = "Make the verification commands pass"

const paragraphs = (...texts: ReadonlyArray<string>): string => texts.filter(Boolean).join("\n\n")

const bulleted = (items: ReadonlyArray<string>): string => items.map((item) => `- ${item}`).join("\n")

const ofFindings = (task: string, paths: ReadonlyArray<string>): ReadonlyArray<Part> =>
  Arr.chunksOf(paths.length > SIZES.findings.files ? paths : [], SIZES.findings.files).map((own) => ({
    kind: "findings",
    goal: paragraphs(
      `Mend what the checks find in ${own.join(", ")}.`,
      `Do nothing else of the task, which is: ${task}`
    ),
    query: task,
    files: own.map((path) => ({ path, reason: "has findings" }))
  }))

/**
 * Findings in many files come first, a few files at a time. Then comes the implementation, a part for each item of a list.
 * The words test or pytest, contract, and doc or readme each add a part, in that order. A task that asks only for
 * documentation has no implementation.
 */
export const parts = (options: {
  readonly task: string
  /** The files in which linters and compilers find fault. */
  readonly findings?: ReadonlyArray<string> | undefined
}): ReadonlyArray<Part> => {
  const task = options.task.trim() || DEFAULT_GOAL
  const { preamble, items, asides } = split(task)
  const change = paragraphs(preamble, bulleted(items))
  const kinds = named(task)
  const part = (kind: Kind, goal: string, query = goal): Part => ({ kind, goal, query, files: [] })
  const isDocsOnly = change === "" && kinds.every((kind) => kind === "docs")
  const steps = Arr.chunksOf(items, Math.ceil(items.length / MOST_ITEMS)).map((own) =>
    paragraphs(own.length === 1 ? own[0] : bulleted(own), preamble && `It is one step of this: ${preamble}`)
  )
  const code = items.length > 1 ? steps : isDocsOnly && kinds.length > 0 ? [] : [change || task]
  return [
    ...ofFindings(task, Arr.dedupe(options.findings ?? []).toSorted()),
    ...code.map((goal) => part("code", goal)),
    ...kinds.map((kind) => {
      const asked = asides[kind].join("\n")
      if (change === "") return part(kind, asked || paragraphs(ASKS[kind], task))
      const detail = asked.split(" ").length > 2 ? `The task says: ${asked}` : ""
      return part(
        kind,
        paragraphs(`${ASKS[kind]} The code is already written.`, change, detail),
        paragraphs(asked, change)
      )
    })
  ]
}

const passes = (commands: Commands): ReadonlyArray<string> => commands.map((argv) => `\`${argv.join(" ")}\` passes`)

/** A unit for each part. None may touch a secret-like file or lift the protection of a test. */
export const plan = (options: {
  readonly task: string
  /** Every unit is judged by these. */
  readonly commands?: Commands | undefined
  readonly parts: ReadonlyArray<Part>
}): Plan => {
  const { task, commands = [] } = options
  const lastCode = options.parts.findLastIndex(({ kind }) => kind === "code")
  const units = options.parts.map(({ kind, goal, files }, index): PatchUnit => {
    const { allowed_files, ...limits } = boundsOf(kind, { goal, verification_commands: commands }, files)
    const partial = index < lastCode
    return {
      patch_id: `${index + 1}-${NAMES[kind]}`,
      goal,
      kind: kind === "contracts" ? "code" : kind,
      ...(partial && { partial }),
      allowed_files,
      forbidden_files: FileKinds.SECRET_GLOBS,
      acceptance_criteria: partial ? [] : passes(commands),
      verification_commands: commands,
      ...limits
    }
  })
  return { version: 1, task, units }
}

/** The whole task as one unit, which may touch anything that is not protected or secret. */
export const single = ({
  task,
  commands = []
}: {
  readonly task: string
  readonly commands?: Commands
}): PatchUnit => ({
  patch_id: "1-implementation",
  goal: task.trim() || DEFAULT_GOAL,
  allowed_files: ["**"],
  forbidden_files: FileKinds.SECRET_GLOBS,
  acceptance_criteria: passes(commands),
  verification_commands: commands
})
