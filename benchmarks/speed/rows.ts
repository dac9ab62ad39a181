/** The kinds of work, their targets, and what is recorded of each. */
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"

export const Language = Schema.Literal("python", "javascript", "go", "rust", "java")
export type Language = typeof Language.Type

const Project = Schema.Struct({
  language: Language,
  commands: Schema.NonEmptyArray(Schema.String),
  /** A file that the tests load. */
  source: Schema.String,
  /** A line of `source`, and one that turns tests red in its place. */
  bug: Schema.Struct({ right: Schema.NonEmptyString, wrong: Schema.NonEmptyString })
})
export type Project = typeof Project.Type

export const Projects = Schema.Array(
  Schema.Struct({ name: Schema.String, directory: Schema.String, ...Project.fields })
)
export type RealProject = (typeof Projects.Type)[number]

/** In milliseconds: the plain command, `node -e 0` and `git status`. */
export type Baselines = Readonly<Record<"plain" | "start" | "status", number>>

interface Kind {
  readonly title: string
  /** The most that coder may take. */
  readonly target?: (baselines: Baselines) => number
}

const afterEdit = ({ plain, start }: Baselines): number => 1.2 * plain + 15 * start

const KINDS = {
  "hook-unchanged": { title: "Hook, nothing changed", target: ({ start, status }) => Math.max(10 * start, 2 * status) },
  hook: { title: "Hook after an edit", target: afterEdit },
  verify: { title: "`verify`", target: afterEdit },
  "verify-mcp": { title: "`verify`, MCP", target: afterEdit },
  "verify-library": { title: "`verify`, library", target: afterEdit },
  base: { title: "`verify --base`, base known" },
  "base-fresh": { title: "`verify --base --fresh`" },
  commits: { title: "Real commits, base known", target: ({ plain }) => 1.5 * plain },
  "commits-fresh": { title: "Real commits, `--fresh`", target: ({ plain }) => 2.2 * plain },
  fix: { title: "`fix`" },
  "fix-mcp": { title: "`fix`, MCP" },
  "fix-library": { title: "`fix`, library" },
  rejected: { title: "A rejected candidate of `fix`", target: ({ plain }) => plain / 10 },
  check: { title: "`check`" },
  "check-library": { title: "`check`, library" },
  solve: { title: "`solve`" },
  "solve-mcp": { title: "`solve`, MCP" },
  "solve-library": { title: "`solve`, library" }
} satisfies Record<string, Kind>

export type Work = keyof typeof KINDS
export const WORKS: Readonly<Record<Work, Kind>> = KINDS

/** In milliseconds. `cpu` is 0 where there is no /proc. */
const Cost = Schema.Struct({ wall: Schema.Number, cpu: Schema.Number })
export type Cost = typeof Cost.Type

const Sample = Schema.Struct({ coder: Cost, plain: Cost, start: Cost, status: Cost })
export type Sample = typeof Sample.Type

export const Row = Schema.Struct({
  project: Schema.String,
  /** The project that is like this one at a tenth of the size. */
  tenth: Schema.optional(Schema.String),
  work: Schema.Literal(...Record.keys(WORKS)),
  runs: Schema.Number,
  /** One for each commit of a walk, and otherwise one of medians. */
  samples: Schema.Array(Sample),
  /** What coder said, if that was not the right verdict. */
  wrong: Schema.optional(Schema.String)
})
export type Row = typeof Row.Type

export type Measured = Omit<Row, "project" | "tenth">
