/** CMake writes absolute paths into its build folder. Where a copy is not shown in the original's place, they must lead to the copy. */
import { lstat, within } from "@coder/host/Disk"
import { isText } from "@coder/host/Text"
import * as Fs from "node:fs"
import { posix } from "node:path"
import type { Site } from "../../languages/project.js"
import type { Node } from "../workspace/layout.js"

type Generated = ReadonlyArray<readonly [string, Node]>

export const relocated = (generated: Generated, { mounted, root, top }: Site): Generated => {
  const folders = generated.flatMap(([path]) =>
    posix.basename(path) === "CMakeCache.txt" ? [posix.dirname(path)] : []
  )
  if (mounted || folders.length === 0) return generated
  return generated.map(([path, node]) => {
    if (node.kind !== "copy" || !folders.some((folder) => folder === "." || within(folder, path))) return [path, node]
    const bytes = Fs.readFileSync(node.source)
    if (!isText(bytes) || !bytes.includes(root)) return [path, node]
    return [
      path,
      { kind: "text", text: bytes.toString().replaceAll(root, () => top), mode: lstat(node.source)?.mode ?? 0o644 }
    ]
  })
}
