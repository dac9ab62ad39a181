import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

export const ROOT = fileURLToPath(new URL("..", import.meta.url))

/** In the order of their floors: each may import only those before it. */
export const LIBRARIES = [
  "host",
  "syntax",
  "verifier",
  "ladder",
  "sentinel",
  "referee",
  "patch-units",
  "delegates",
  "jobs"
]

export const read = (...path: ReadonlyArray<string>) => readFileSync(join(ROOT, ...path), "utf8")

/** The files under a folder that end in `suffix`, relative to the root. */
export const filesIn = (folder: string, suffix: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(suffix))
    .map((path) => join(folder, path))
    .sort()
