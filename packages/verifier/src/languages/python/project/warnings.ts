/** Finds the installations that would hide a change from the tests. */
import { fromJson } from "@coder/host/Decode"
import { entriesIfAny, orUndefined, textIfAny, within } from "@coder/host/Disk"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"

/** What pip records of a package that it installed from a folder or an archive. */
const decodeOrigin = fromJson(
  Schema.Struct({
    url: Schema.String,
    dir_info: Schema.optional(Schema.Struct({ editable: Schema.optional(Schema.Boolean) }))
  })
)

const inside = (folder: string): Array<string> => entriesIfAny(folder).map(({ name }) => Path.join(folder, name))

/** The `.dist-info` of each fixed copy of the project in an environment. Archives count if `mayBeOwn` says so. */
export const frozenPackages = (
  root: string,
  environment: string,
  mayBeOwn?: (archive: string) => boolean
): Array<string> =>
  inside(Path.join(environment, "lib"))
    .flatMap((python) => inside(Path.join(python, "site-packages")))
    .filter((folder) => {
      const record = folder.endsWith(".dist-info") ? decodeOrigin(textIfAny(folder, "direct_url.json")) : undefined
      if (record === undefined) return false
      const origin = orUndefined(() => fileURLToPath(record.url)) ?? ""
      return record.dir_info ? !record.dir_info.editable && within(root, origin) : mayBeOwn?.(origin) === true
    })

export const warnings = (root: string, environments: ReadonlyArray<string>): Array<string> =>
  [
    ...new Set(
      environments.flatMap((each) => frozenPackages(root, each)).map((folder) => Path.basename(folder, ".dist-info"))
    )
  ].map((name) => `${name} is installed as a fixed copy, so tests that import it see no change. Use: pip install -e .`)
