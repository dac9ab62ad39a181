/** Leads what is installed in a repository, and the paths that name it, into a copy. */
import { lstat, within } from "@coder/host/Disk"
import * as Path from "node:path"
import type { Arrangement, Repository, SharedDependency, Site } from "../../languages/project.js"
import { folder, type Node } from "./layout.js"

/** Shows a dependency as it is, by a mount or else by a link. */
export const inPlace = ({ path, source }: SharedDependency, { root, mounted }: Site): Arrangement => {
  if (!mounted) return { node: { kind: "link", target: source }, readable: [source] }
  const node: Node = lstat(source)?.isFile() ? { kind: "text", text: "", mode: 0o644 } : folder([], true)
  // The scripts of a dependency that is reached through a link name its real place.
  return { node, mountAt: path, readable: within(root, source) ? [] : [source] }
}

/** The `bin` of each dependency that stands in or above the commands' folder, nearest first. */
export const programFolders = ({ root, directory, dependencies }: Repository, bin: string): ReadonlyArray<string> =>
  dependencies
    .filter(({ path }) => within(Path.join(root, path, ".."), directory))
    .sort((a, b) => b.path.split("/").length - a.path.split("/").length)
    .map(({ path }) => Path.join(root, path, bin))

/** Where a path of the user's repository is found by commands in the copy. */
export const translate = ({ root, seenAt }: Site, path: string): string =>
  Path.isAbsolute(path) && within(root, path) ? seenAt + path.slice(root.length) : path
