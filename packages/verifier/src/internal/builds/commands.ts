/** The commands by which a project builds its ignored files. */
import { parents } from "@coder/host/Disk"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { decodeManifest } from "../../languages/javascript/project/manifest.js"
import { readText } from "../../Texts.js"
import type { VerifierError } from "../../Verifier.js"
import type { Snapshot } from "../workspace/handles.js"
import { backingOf } from "../workspace/snapshot.js"
import { type Output, SCRIPT } from "./outputs.js"

type Argv = ReadonlyArray<string>

interface Builder {
  /** The file, in a folder above the output, that says how to build. */
  readonly file: string
  readonly builds: (output: Output) => boolean
  /** `folder` counts from where the commands start. */
  readonly command: (folder: string, text: string) => Argv | undefined
}

const inFolder = (folder: string, argv: Argv): Argv =>
  folder === "." ? argv : ["sh", "-c", 'cd "$0" && exec "$@"', folder, ...argv]

/** In one folder, the first that fits is taken. */
const BUILDERS: ReadonlyArray<Builder> = [
  {
    file: "CMakeCache.txt",
    builds: ({ kind }) => kind === "machine",
    command: (folder) => ["cmake", "--build", folder]
  },
  {
    file: "setup.py",
    builds: ({ path }) => /\.(so|pyd)$/.test(path),
    command: (folder) => inFolder(folder, ["python3", "setup.py", "build_ext", "--inplace", "--force"])
  },
  {
    file: "package.json",
    builds: ({ path }) => SCRIPT.test(path) || /\.(node|wasm)$/.test(path),
    command: (folder, text) => {
      const script = ["build", "compile"].find((name) => decodeManifest(text)?.scripts?.[name] !== undefined)
      return script === undefined ? undefined : inFolder(folder, ["npm", "run", script])
    }
  },
  { file: "Makefile", builds: ({ kind }) => kind === "machine", command: (folder) => inFolder(folder, ["make"]) }
]

/** For each output, the command of the nearest folder above it that has one. Each is given once. */
export const commandsFor = (
  snapshot: Snapshot,
  outputs: ReadonlyArray<Output>
): Effect.Effect<ReadonlyArray<Argv>, VerifierError> =>
  Effect.gen(function* () {
    const { location, generated } = (yield* backingOf(snapshot)).origin
    const fromStart = (path: string): string => posix.relative(location.prefix, path) || "."
    const above = ({ path }: Output) => [".", ...parents(path)].reverse().map(fromStart)
    const places = outputs.flatMap(above).flatMap((folder) => BUILDERS.map(({ file }) => posix.join(folder, file)))
    const texts = new Map(yield* readText(snapshot, places))
    for (const [path] of generated) if (posix.basename(path) === "CMakeCache.txt") texts.set(fromStart(path), "")
    const commands = outputs.flatMap((output) =>
      above(output)
        .flatMap((folder) =>
          BUILDERS.flatMap(({ file, builds, command }) => {
            const text = texts.get(posix.join(folder, file))
            const argv = text !== undefined && builds(output) ? command(folder, text) : undefined
            return argv === undefined ? [] : [argv]
          })
        )
        .slice(0, 1)
    )
    return Arr.dedupeWith(commands, (a, b) => a.join("\0") === b.join("\0"))
  })
