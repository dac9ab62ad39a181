/** The commands by which a project builds its ignored files. */
import { parents } from "@coder/host/Disk"
import { escapeRegExp } from "@coder/host/Text"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { join, quote } from "shlex"
import { decodeManifest } from "../../languages/javascript/project/manifest.js"
import { readText } from "../../Texts.js"
import type { VerifierError } from "../../Verifier.js"
import type { Snapshot } from "../workspace/handles.js"
import { backingOf } from "../workspace/snapshot.js"
import { mayComeFrom, type Output, SCRIPT } from "./outputs.js"

type Argv = ReadonlyArray<string>

interface Found extends Output {
  /** The folder of the builder's file, from where the commands start. */
  readonly folder: string
  /** The output, from that folder. */
  readonly target: string
  /** Whether the project has source of its kind or name. If not, it is generated from data, or was written by hand. */
  readonly hasSource: boolean
  /** The interpreter that the checks use. An extension fits only the one that built it. */
  readonly python: string
}

interface Builder {
  /** The file, in a folder above the output, that says how to build. */
  readonly file: string
  /** Its command, if it builds the output. */
  readonly command: (output: Found, text: string) => Argv | undefined
}

/** A Python on `PATH` or with a whole path, so that it is the same one from any folder. */
const PYTHON = /^(\/.*\/)?python[\d.]*$/

/** The flag by which each program starts in another folder. */
const FOLDER_FLAGS: Readonly<Record<string, string>> = { npm: "--prefix", make: "-C", go: "-C" }

const inFolder = (folder: string, [program = "", ...args]: Argv): Argv => {
  const flag = FOLDER_FLAGS[program]
  if (folder === ".") return [program, ...args]
  return flag
    ? [program, flag, folder, ...args]
    : ["sh", "-c", `cd ${quote(`./${folder}`)} && ${join([program, ...args])}`]
}

/** In one folder, the first that fits is taken. */
const BUILDERS: ReadonlyArray<Builder> = [
  {
    file: "CMakeCache.txt",
    command: ({ kind, folder }) => (kind === "machine" ? ["cmake", "--build", folder] : undefined)
  },
  {
    file: "setup.py",
    command: ({ path, folder, hasSource, python }) =>
      hasSource && /\.(so|pyd)$/.test(path)
        ? inFolder(folder, [python, "setup.py", "build_ext", "--inplace", "--force"])
        : undefined
  },
  {
    file: "package.json",
    command: ({ path, folder, hasSource }, text) => {
      const names = hasSource ? ["build", "compile", "generate", "codegen"] : ["generate", "codegen"]
      const script = names.find((name) => decodeManifest(text)?.scripts?.[name] !== undefined)
      const isOfNode = SCRIPT.test(path) || /\.(node|wasm)$/.test(path)
      return script !== undefined && isOfNode ? inFolder(folder, ["npm", "run", script]) : undefined
    }
  },
  {
    file: "Makefile",
    command: ({ kind, folder, target, hasSource }, text) => {
      const hasRule = new RegExp(String.raw`^([^\s:#]+ +)*${escapeRegExp(target)}( +[^\s:]+)* *&?:(?!=)`, "m").test(
        text
      )
      if (hasRule && !target.startsWith("-")) return inFolder(folder, ["make", target])
      return kind === "machine" && hasSource ? inFolder(folder, ["make"]) : undefined
    }
  },
  {
    file: "go.mod",
    command: ({ path, folder }) => (path.endsWith(".go") ? inFolder(folder, ["go", "generate", "./..."]) : undefined)
  }
]

/** For each output, the command of the nearest folder above it that has one. Each is given once. */
export const commandsFor = (
  snapshot: Snapshot,
  outputs: ReadonlyArray<Output>,
  checks: ReadonlyArray<Argv>
): Effect.Effect<ReadonlyArray<Argv>, VerifierError> =>
  Effect.gen(function* () {
    const { location, generated, files } = (yield* backingOf(snapshot)).origin
    const fromStart = (path: string): string => posix.relative(location.prefix, path) || "."
    const above = ({ path }: Output) => [".", ...parents(path)].reverse().map(fromStart)
    const places = outputs.flatMap(above).flatMap((folder) => BUILDERS.map(({ file }) => posix.join(folder, file)))
    const texts = new Map(yield* readText(snapshot, places))
    for (const [path] of generated) if (posix.basename(path) === "CMakeCache.txt") texts.set(fromStart(path), "")
    const python = checks.map(([program = ""]) => program).find((name) => PYTHON.test(name)) ?? "python3"
    const commands = outputs.flatMap((output) => {
      const hasSource = files.some((source) => mayComeFrom(output, source))
      const inFolders = above(output).flatMap((folder) =>
        BUILDERS.map(({ file, command }) => {
          const text = texts.get(posix.join(folder, file))
          const target = posix.relative(posix.join(location.prefix, folder), output.path)
          return text === undefined ? undefined : command({ ...output, folder, target, hasSource, python }, text)
        })
      )
      return inFolders.filter((argv) => argv !== undefined).slice(0, 1)
    })
    return Arr.dedupeWith(commands, (a, b) => a.join("\0") === b.join("\0"))
  })
