/** Tasks of SWE-gen in Go, Rust, TypeScript and Java, chosen by a rule that does not look at how coder does on them. */
import * as FileKinds from "@coder/syntax/FileKinds"
import { findFirst } from "effect/Array"
import * as Option from "effect/Option"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { applies, git, type Task } from "./data.js"
import { hunksOf } from "./hunks.js"

/**
 * Only the first project of each may be tuned on. The others are the three with the most tasks that are written in
 * the language and whose history is under 500 MB.
 */
const SETS = [
  { language: "Go", data: "SWE-gen-Go", at: "6b6c624d", projects: ["echo", "terraform", "golangci-lint", "redis"] },
  { language: "Rust", data: "SWE-gen-Rust", at: "f2108955", projects: ["toml", "tokio", "rustls", "serde"] },
  { language: "TypeScript", data: "SWE-gen-JS", at: "09a9a9bd", projects: ["eslint", "xstate", "mermaid", "query"] },
  {
    language: "Java",
    data: "SWE-gen-Java",
    at: "7d5be6b2",
    projects: ["jackson-databind", "moshi", "micronaut-core", "mockito"]
  }
]

const TASKS = { tunedOn: 24, heldOut: 4 }
/** A fix of more places is not one patch's work. */
const MAX_PLACES = 12

/** The part of a diff that changes source files which were there before, tests aside. */
const inSource = (diff: string): string =>
  diff
    .split(/^(?=diff --git )/m)
    .filter((section) => {
      const path = hunksOf(section)[0]?.path
      return path !== undefined && FileKinds.isSource(path) && !FileKinds.belongsToTests(path)
    })
    .join("")

/** From each of `count` equal runs, the first that gives something. */
const spaced = <A, B>(all: ReadonlyArray<A>, count: number, take: (one: A) => Option.Option<B>): ReadonlyArray<B> =>
  Array.from({ length: count }, (_, run) =>
    all.slice(Math.floor((run * all.length) / count), Math.floor(((run + 1) * all.length) / count))
  ).flatMap((run) => Option.toArray(findFirst(run, take)))

const tasksOf = (set: (typeof SETS)[number], project: string, clones: string): ReadonlyArray<Task> => {
  const [data, clone] = [Path.resolve(clones, set.data), Path.resolve(clones, project)]
  if (!Fs.existsSync(data) || !Fs.existsSync(clone)) return []
  const show = (path: string): string => git(data, ["show", `${set.at}:tasks/${path}`]).toString()
  const isHeldOut = project !== set.projects[0]
  const ids = show("")
    .split("\n")
    .flatMap((line) => new RegExp(`^(.+__${project}-\\d+)/$`).exec(line)?.[1] ?? [])
    .toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }))
  // A clone may lack very large files.
  const read = Option.liftThrowable((id: string): Task => ({
    instance_id: id,
    language: set.language,
    project,
    clone,
    isHeldOut,
    base_commit: /\b[0-9a-f]{40}\b/.exec(show(`${id}/environment/Dockerfile`))?.[0] ?? "",
    setUp: show(`${id}/environment/bug.patch`),
    problem_statement: show(`${id}/instruction.md`),
    patch: inSource(show(`${id}/solution/fix.patch`))
  }))
  const isUsable = (task: Task) => task.patch !== "" && hunksOf(task.patch).length <= MAX_PLACES && applies(task)
  return spaced(ids, isHeldOut ? TASKS.heldOut : TASKS.tunedOn, (id) => Option.filter(read(id), isUsable))
}

/** `clones` holds the data's repositories and the projects', each under its name. */
export const tasks = (clones: string): ReadonlyArray<Task> =>
  SETS.flatMap((set) => set.projects.flatMap((project) => tasksOf(set, project, clones)))
