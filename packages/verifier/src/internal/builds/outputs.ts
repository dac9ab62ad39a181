/** Which of a folder's ignored files may have been built from its source, and from which. */
import { parents } from "@coder/host/Disk"
import { stem } from "@coder/host/Text"
import { isSource } from "@coder/syntax/FileKinds"
import * as Fs from "node:fs"
import { posix } from "node:path"
import type { Output } from "../reports/result.js"
import type { Origin } from "../workspace/origin.js"

export type { Output }

const MACHINE_CODE = /\.(so(\.\d+)*|dylib|dll|pyd|exe|node|wasm|a|o|class|jar)$/
export const SCRIPT = /\.([cm]?[jt]sx?|vue|svelte)$/
const INTERPRETED = /\.([cm]?[jt]sx?|vue|svelte|pyi?|rb|php|sh)$/
/** What only a generator or a compiler reads, and `isSource` does not know. */
const GRAMMAR = /\.(proto|thrift|graphql|pyx|pxd|pegjs|peggy|g4|y|l)$/

const isProgram = (file: string): boolean =>
  posix.extname(file) === "" && ((Fs.statSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o100) !== 0

const known = new WeakMap<Origin, ReadonlyArray<Output>>()

const find = ({ generated, files }: Origin): ReadonlyArray<Output> => {
  let withContent: ReadonlySet<string> | undefined
  return generated.flatMap(([path, node]): ReadonlyArray<Output> => {
    if (node.kind !== "copy") return []
    if (MACHINE_CODE.test(path) || isProgram(node.source)) return [{ path, kind: "machine" }]
    if (!isSource(path)) return []
    withContent ??= new Set([".", ...files.flatMap(parents)])
    return [{ path, kind: SCRIPT.test(path) && !withContent.has(posix.dirname(path)) ? "bundle" : "text" }]
  })
}

export const outputsOf = (origin: Origin): ReadonlyArray<Output> => {
  const outputs = known.get(origin) ?? find(origin)
  known.set(origin, outputs)
  return outputs
}

export const mayComeFrom = ({ path, kind }: Output, source: string): boolean => {
  if (!isSource(source) && !GRAMMAR.test(source)) return false
  if (kind === "machine") return !INTERPRETED.test(source)
  if (kind === "bundle" && SCRIPT.test(source)) return true
  // `settings.local.js` beside `settings.js` was written by hand.
  const isSibling = posix.dirname(path) === posix.dirname(source) && posix.extname(path) === posix.extname(source)
  return !isSibling && (stem(path) === stem(source) || (GRAMMAR.test(source) && stem(path).startsWith(stem(source))))
}

export const isCompiledFrom = (output: Output, source: string): boolean =>
  output.kind === "machine" && mayComeFrom(output, source)
