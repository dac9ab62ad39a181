/** One problem to solve, as plain data. */
import { Commands, LanguageName } from "@coder/jobs/Inputs"
import * as Schema from "effect/Schema"

const maybe = Schema.optional(Schema.String)

export const Module = Schema.Struct({
  id: Schema.String,
  task: Schema.String,
  tests: Schema.String,
  holdout: maybe,
  reference: maybe,
  language: Schema.optional(LanguageName),
  /** The name of the tests' file, for their ids. */
  testsName: maybe,
  /** Absolute paths on the machine that runs the task. */
  support: Schema.Array(Schema.String)
})
export type Module = typeof Module.Type

export const Repository = Schema.Struct({
  id: Schema.String,
  task: maybe,
  /** A git URL, or an absolute path. */
  repo: Schema.String,
  commit: maybe,
  patch: maybe,
  verify: Commands,
  targets: Schema.Array(Schema.String),
  reference: maybe
})
export type Repository = typeof Repository.Type

export const Task = Schema.Union(Module, Repository)
export type Task = typeof Task.Type

/** With a scheme, or in the form `user@host:path`. */
export const isUrl = (repo: string): boolean => /^([a-z][a-z+]+:\/\/|\w[\w.-]*@\w[\w.-]*:)/.test(repo)
