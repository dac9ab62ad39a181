/**
 * Lends a ready `.tox`. tox writes logs inside each environment, so a copy gets environments of links. Nothing can be
 * installed there, so the project's own packages, which tox installed as fixed copies, become links to the copy's source.
 */
import { child, entries, textIfAny, within } from "@coder/host/Disk"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { folder, type Node, place } from "../../../internal/workspace/layout.js"
import type { Variables } from "../../commands.js"
import type { Arrangement, SharedDependency, Site } from "../../project.js"
import { baseInterpreter, MOUNT_POINT, virtualEnvironment } from "./environment.js"
import { distributions, sources } from "./installed.js"

export const TOX = ".tox"

export const installNothing: Variables = { TOX_SKIP_PKG_INSTALL: "1", TOX_SKIP_ENV_INSTALL: "1" }

export const arrange = ({ path, source }: SharedDependency, site: Site, files: ReadonlyArray<string>): Arrangement => {
  const here = Path.join(site.seenAt, path)
  const names = entries(source)
    .map(({ name }) => name)
    .filter((name) => Fs.existsSync(Path.join(source, name, "pyvenv.cfg")))
  const mayBeOwn = (archive: string) => within(site.root, archive) || archive.includes(`/${TOX}/`)
  const environment = (name: string): Node => {
    const [from, to] = [Path.join(source, name), Path.join(here, name)]
    // tox keeps our variables from its commands.
    const redirect = site.mounted ? undefined : { original: site.root, copy: site.top, kept: [source] }
    const shownAt = site.mounted ? Path.join(here, MOUNT_POINT, name) : from
    const node = virtualEnvironment(from, to, { shownAt, redirect })
    for (const scratch of ["log", "tmp", "dist", "file.lock", ".lock", ".pytest_cache"]) node.children.delete(scratch)
    const info = textIfAny(from, ".tox-info.json").replaceAll(from, () => to)
    if (info !== "") node.children.set(".tox-info.json", { kind: "text", text: info, mode: 0o644 })
    for (const { info: distribution, origin: builtFrom } of distributions(from)) {
      if (builtFrom === undefined || !mayBeOwn(builtFrom)) continue
      const tops = [...sources(distribution, files)]
      // Such as somebody else's wheel that the repository keeps.
      if (tops.every(([, origin]) => origin === undefined)) continue
      for (const [top, origin] of tops) {
        // A module with no source to be found is missing, rather than stale.
        const target = Path.join(site.seenAt, origin ?? top)
        place(node, Path.relative(from, Path.join(distribution, "..", top)), { kind: "link", target })
      }
    }
    return node
  }
  const node = folder(
    names.map((name) => [name, environment(name)]),
    true
  )
  const readable = names.flatMap((name) => baseInterpreter(Path.join(source, name)))
  if (!site.mounted) return { node, readable: [source, ...readable] }
  node.children.set(MOUNT_POINT, folder())
  return { node, mountAt: child(path, MOUNT_POINT), readable }
}
