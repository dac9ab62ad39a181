/** Finds the installations that would hide a change from the tests. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { entriesIfAny, orUndefined, within } from "../../../internal/disk.js"

/** What pip records of a package that it installed from a folder. */
const decodeOrigin = Schema.decodeUnknownOption(
  Schema.parseJson(
    Schema.Struct({ url: Schema.String, dir_info: Schema.Struct({ editable: Schema.optional(Schema.Boolean) }) })
  )
)

const inside = (folder: string): Array<string> => entriesIfAny(folder).map(({ name }) => Path.join(folder, name))

/** The project's packages of which an environment holds a fixed copy. */
const frozenPackages = (root: string, environment: string): Array<string> =>
  inside(Path.join(environment, "lib"))
    .flatMap((python) => inside(Path.join(python, "site-packages")))
    .filter((folder) => {
      const record = Path.join(folder, "direct_url.json")
      if (!folder.endsWith(".dist-info") || !Fs.existsSync(record)) return false
      return Option.exists(
        decodeOrigin(Fs.readFileSync(record, "utf8")),
        ({ url, dir_info }) => !dir_info.editable && within(root, orUndefined(() => fileURLToPath(url)) ?? "")
      )
    })
    .map((folder) => Path.basename(folder, ".dist-info"))

export const warnings = (root: string, environments: ReadonlyArray<string>): Array<string> =>
  [...new Set(environments.flatMap((each) => frozenPackages(root, each)))].map(
    (name) => `${name} is installed as a fixed copy, so tests that import it see no change. Use: pip install -e .`
  )
