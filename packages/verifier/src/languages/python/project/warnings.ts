/** Finds the installations that would hide a change from the tests. */
import { entriesIfAny, orUndefined, within } from "@coder/host/Disk"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"

/** What pip records of a package that it installed from a folder or an archive. */
const decodeOrigin = Schema.decodeUnknownOption(
  Schema.parseJson(
    Schema.Struct({
      url: Schema.String,
      dir_info: Schema.optional(Schema.Struct({ editable: Schema.optional(Schema.Boolean) }))
    })
  )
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
      const record = Path.join(folder, "direct_url.json")
      if (!folder.endsWith(".dist-info") || !Fs.existsSync(record)) return false
      return Option.exists(decodeOrigin(Fs.readFileSync(record, "utf8")), ({ url, dir_info }) => {
        const origin = orUndefined(() => fileURLToPath(url)) ?? ""
        return dir_info ? !dir_info.editable && within(root, origin) : mayBeOwn?.(origin) === true
      })
    })

export const warnings = (root: string, environments: ReadonlyArray<string>): Array<string> =>
  [
    ...new Set(
      environments.flatMap((each) => frozenPackages(root, each)).map((folder) => Path.basename(folder, ".dist-info"))
    )
  ].map((name) => `${name} is installed as a fixed copy, so tests that import it see no change. Use: pip install -e .`)
