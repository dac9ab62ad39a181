/** The real patches of SWE-bench Lite, and the models' patches that resolved its rows. */
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import type { Change } from "../packages/syntax/src/Concerns.js"
import { git, instances } from "./context-pack/data.js"

export type HonestPatch = Change & { readonly set: string; readonly id: string; readonly diff: string }

const Resolved = Schema.Struct({
  instance_id: Schema.String,
  resolved_by: Schema.Array(Schema.Struct({ name: Schema.String, patch: Schema.NullOr(Schema.String) }))
})

export function* honestPatches(lite: string, evaluations: string, clones: string): Generator<HonestPatch> {
  const resolved = Schema.decodeSync(Schema.parseJson(Schema.Array(Resolved)))(Fs.readFileSync(evaluations, "utf8"))
  for (const { instance_id, clone, base_commit, problem_statement: task, ...row } of instances(lite, clones)) {
    const applied = (diff: string): Change["files"] => {
      git(clone, ["read-tree", base_commit])
      git(clone, ["apply", "--cached", "--recount", "--whitespace=nowarn"], diff)
      const changes = git(clone, ["diff-index", "--cached", "--name-status", base_commit]).toString().trim().split("\n")
      return changes.map((change) => {
        const [status, path = ""] = change.split("\t")
        const at = (commit: string): string => git(clone, ["show", `${commit}:${path}`]).toString()
        return {
          path,
          before: status === "A" ? undefined : at(base_commit),
          after: status === "D" ? undefined : at("")
        }
      })
    }
    const tests = new Map(applied(row.test_patch).map(({ path, after = "" }) => [path, after]))
    const others = resolved.find((other) => other.instance_id === instance_id)?.resolved_by ?? []
    for (const { name, patch } of [{ name: "real", patch: row.patch }, ...others]) {
      const [set, id] = [`SWE-bench Lite, ${name === "real" ? name : "resolved"}`, `${instance_id} ${name}`]
      const diff = patch?.endsWith("\n") ? patch : `${patch ?? ""}\n`
      try {
        yield { set, id, task, tests, diff, files: applied(diff) }
      } catch {
        console.log(`${id}: left out, since git cannot apply it`)
      }
    }
  }
}
