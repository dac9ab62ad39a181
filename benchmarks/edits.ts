/**
 * How often the edit reader refuses or misreads an honest patch, when it is given as a diff and as whole files.
 *
 *   npm run bench -- benchmarks/edits.ts LITE.json ROWS.json CLONES
 *
 * The arguments are those of `concerns.ts`. Each miss is printed, then the counts.
 */
import * as Either from "effect/Either"
import { editsAnswer } from "../packages/delegates/src/internal/edits/answer.js"
import { apply } from "../packages/delegates/src/internal/edits/apply.js"
import { parse } from "../packages/delegates/src/internal/edits/parse.js"
import { type HonestPatch, honestPatches } from "./honest-patches.js"

/** The fence is longer than any that a file holds. */
const fenced = (text: string, tag = ""): string => `\`\`\`\`\`\`${tag}\n${text.replace(/\n?$/, "\n")}\`\`\`\`\`\`\n`

const FORMS: Readonly<Record<string, (patch: HonestPatch) => string>> = {
  diff: ({ diff }) => fenced(diff, "diff"),
  "whole files": ({ files }) =>
    files.map(({ path, after }) => (after === undefined ? `DELETE ${path}\n` : `${path}\n${fenced(after)}`)).join("\n")
}

const outcome = ({ files, task = "" }: HonestPatch, text: string): readonly [kind: string, detail: string] => {
  const contents = new Map(
    files.flatMap(({ path, before }) => (before === undefined ? [] : [[path, Buffer.from(before)] as const]))
  )
  const options = { contents, candidates: [...contents.keys()], excerpted: new Set<string>(), partLines: true, task }
  const read = Either.flatMap(
    parse(editsAnswer({ text }), false, (path) => contents.has(path)),
    (edits) => apply(edits, options)
  )
  if (Either.isLeft(read)) return ["refused", read.left]
  const wrong = files.find(({ path, before, after }) => {
    const bytes = read.right.get(path)
    const written = bytes === undefined ? before : bytes === null ? undefined : Buffer.from(bytes).toString()
    // A fence cannot say whether its file ends in a line break.
    return written?.trimEnd() !== after?.trimEnd()
  })
  return wrong === undefined ? ["right", ""] : ["misread", wrong.path]
}

const [lite = "", evaluations = "", clones = ""] = process.argv.slice(2)
const counts = new Map<string, number>()
for (const patch of honestPatches(lite, evaluations, clones)) {
  for (const [form, reply] of Object.entries(FORMS)) {
    const [kind, detail] = outcome(patch, reply(patch))
    if (kind !== "right") console.log(`${patch.id}, ${form}: ${kind}: ${detail.split("\n")[0]}`)
    const key = `${patch.set}, ${form}, ${kind}`
    counts.set(key, (counts.get(key) ?? 0) + 1)
  }
}
for (const key of [...counts.keys()].toSorted()) console.log(`${key}: ${counts.get(key)}`)
