/** Splits a task into units by its words. The same input always gives the same plan. */
import * as Every from "@coder/syntax/EveryLanguage"
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import * as Languages from "@coder/syntax/Languages"
import type { PatchUnit } from "./PatchUnit.js"
import type { Plan } from "./Plan.js"
import * as Policy from "./Policy.js"

/** What to plan. */
export interface Options {
  readonly task: string
  /** Every unit is judged by these. */
  readonly commands?: ReadonlyArray<ReadonlyArray<string>> | undefined
  /** Its unprotected files are added to the allowed lists, as hints. */
  readonly contextPack?: PatchUnit["context_pack"]
  /** Puts a unit for the implementation first, in place of the generic one. */
  readonly implementation?: boolean | undefined
}

interface Kind {
  readonly name: string
  readonly goal: (task: string) => string
  readonly allowed: ReadonlyArray<string>
  readonly criteria: ReadonlyArray<string>
  /** Whether a file of the context pack is this kind's business. */
  readonly wants: (path: string) => boolean
}

const DOCUMENT = /\.(mdx?|rst|adoc)$|^docs?\//i

const IMPLEMENTATION: Kind = {
  name: "implementation",
  goal: (task) => task,
  allowed: ["**"],
  criteria: [],
  wants: () => true
}

const BY_WORD: ReadonlyArray<Kind & { readonly words: ReadonlyArray<string> }> = [
  {
    name: "tests",
    words: ["test", "tests", "testing", "pytest", "pytests"],
    goal: (task) => `Add tests, in new files, for this task: ${task}`,
    allowed: ["**/{test,tests,__tests__,testdata}/**", ...Every.paths.flatMap(({ testGlobs = [] }) => testGlobs)],
    criteria: ["The new tests cover the behaviour that the task describes"],
    wants: () => false
  },
  {
    name: "contracts",
    words: ["contract", "contracts"],
    goal: (task) => `Update the contracts (schemas, interfaces and types) for this task: ${task}`,
    allowed: [
      "**/{contract,contracts,schema,schemas}/**",
      "*{contract,schema,openapi}*",
      ...Every.paths.flatMap(({ contractGlobs = [] }) => contractGlobs)
    ],
    criteria: ["The contracts describe the behaviour that the task asks for"],
    wants: (path) => !DOCUMENT.test(path)
  },
  {
    name: "docs",
    words: ["doc", "docs", "documentation", "documentations", "readme", "readmes"],
    goal: (task) => `Update the documentation for this task: ${task}`,
    allowed: ["{doc,docs}/**", "*.{md,mdx,rst,adoc}", "README*"],
    criteria: ["The documentation describes the behaviour that the task asks for"],
    wants: (path) => DOCUMENT.test(path)
  }
]

const unitOf = (kind: Kind, index: number, options: Options): PatchUnit => {
  const commands = options.commands ?? []
  const unit: PatchUnit = {
    patch_id: `${index + 1}-${kind.name}`,
    goal: kind.goal(options.task.trim() || "Make the verification commands pass"),
    allowed_files: kind.allowed,
    forbidden_files: FileKinds.SECRET_GLOBS,
    acceptance_criteria: [...commands.map((argv) => `\`${argv.join(" ")}\` passes`), ...kind.criteria],
    verification_commands: commands
  }
  const files = options.contextPack?.files.filter((file) => !FileKinds.isSecret(file.path)) ?? []
  const anywhere = { ...unit, allowed_files: ["**"] }
  // An exact path would lift the protection of a file's inline tests, which a hint must never do.
  const isHint = (path: string): boolean =>
    kind.wants(path) &&
    Languages.ofPath(path)?.rules.content.hasInlineTests !== true &&
    Glob.problem(path) === undefined &&
    !Glob.isGlob(path) &&
    [true, false].every((exists) => Policy.refusal(anywhere, path, { exists }) === undefined)
  const hints = files.map((file) => file.path).filter(isHint)
  return {
    ...unit,
    allowed_files: [...new Set([...hints, ...kind.allowed])],
    ...(files.length === 0 ? {} : { context_pack: { files: files.map(({ path, reason }) => ({ path, reason })) } })
  }
}

/**
 * The words test or pytest, contract, and doc or readme each add a unit, in that order. With none of them there is one
 * generic unit. Secret-like files are forbidden in all.
 */
export const plan = (options: Options): Plan => {
  const words = new Set(options.task.toLowerCase().match(/[\p{L}\p{N}_]+/gu))
  const named = BY_WORD.filter((kind) => kind.words.some((word) => words.has(word)))
  const generic = named.length === 0 ? [{ ...IMPLEMENTATION, name: "generic" }] : []
  const kinds = [...(options.implementation === true ? [IMPLEMENTATION] : generic), ...named]
  return { version: 1, task: options.task, units: kinds.map((kind, index) => unitOf(kind, index, options)) }
}

/** The whole task as one unit, which may touch anything that is not protected or secret. */
export const single = (options: Omit<Options, "implementation">): PatchUnit => unitOf(IMPLEMENTATION, 0, options)
