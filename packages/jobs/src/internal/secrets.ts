/** Gives a job its mask, which knows the secrets that the job could come across. */
import * as Mask from "@coder/host/Mask"
import { Sandbox } from "@coder/host/Sandbox"
import { decode } from "@coder/host/Text"
import { Progress } from "@coder/ladder/Progress"
import { isSecret } from "@coder/patch-units/Policy"
import { neighbours } from "@coder/verifier/Commits"
import { Asker } from "@coder/verifier/Doubts"
import { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { JobError } from "../JobError.js"
import type { Delegate, Delegates } from "./agent.js"
import { readSupport } from "./support.js"

/** Kept beside the delegates and not on them, since those get logged. */
export const known = new WeakMap<Delegate, ReadonlyArray<string | undefined>>()

/** A larger secret file is a list of words or a state, and a larger source is never shown whole. */
const MOST_BYTES = { secret: 256 * 1024, code: 4 * 2 ** 20 }

/** What a job works on. */
interface Material {
  /** Files and folders, among or directly inside which there may be secret files. */
  readonly places: ReadonlyArray<string>
  readonly code: Effect.Effect<ReadonlyArray<string>>
}

export const inRepository = (snapshot: Snapshot, task = ""): Effect.Effect<Material, VerifierError> =>
  Effect.zipWith(snapshot.files, neighbours(snapshot), (files, outside) => {
    const secret = new Set([...files.map(({ path }) => path), ...outside].filter(isSecret))
    const paths = files
      .filter(({ path, bytes }) => !secret.has(path) && bytes <= MOST_BYTES.code)
      .map(({ path }) => path)
    const above = new Set(outside.map((path) => /^(\.\.\/)*/.exec(path)?.[0] ?? ""))
    return {
      places: [".", ...above, ...secret].map((path) => Path.join(snapshot.directory, path)),
      code: Effect.suspend(() => snapshot.read(paths)).pipe(
        Effect.map((contents) => [
          task,
          [Path.basename(snapshot.directory), ...paths].join("\n"),
          ...Array.from(contents.values(), decode)
        ]),
        Effect.orElseSucceed(() => [task])
      )
    }
  })

interface Module {
  readonly task?: string | undefined
  readonly tests?: string | undefined
  readonly support?: ReadonlyArray<string> | undefined
}

export const inModule = ({ task = "", tests = "", support = [] }: Module): Material => ({
  places: [".", ...support],
  code: Effect.map(readSupport(support), (files) => [task.trim(), tests, ...files.map(({ content }) => content)])
})

const secretFiles = (place: string): Effect.Effect<ReadonlyArray<Mask.Known>, never, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const inside = yield* Effect.orElseSucceed(fs.readDirectory(place), () => [])
    const paths = [place, ...inside.map((name) => Path.join(place, name))]
    const found = yield* Effect.forEach(
      paths.filter((path) => isSecret(Path.join(Path.basename(Path.dirname(path)), Path.basename(path)))),
      (path) =>
        fs.stat(path).pipe(
          Effect.filterOrFail(({ type, size }) => type === "File" && size <= MOST_BYTES.secret),
          Effect.andThen(fs.readFileString(path)),
          Effect.map(Mask.inFile),
          // Our own config is secret only for its keys. The rest of it names models and commands.
          Effect.map((values) => (Path.basename(path) === "coder.yaml" ? { ...values, possible: [] } : values)),
          Effect.option
        )
    )
    return Arr.getSomes(found)
  })

/** Runs a job under its mask, and redacts its progress, its questions, and its result or error. */
export const masked =
  ({ places, code }: Material, delegates?: Delegates) =>
  <A, E extends JobError | VerifierError, R>(
    job: Effect.Effect<A, E, R>
  ): Effect.Effect<A, E, Exclude<R, Mask.Mask> | FileSystem> =>
    Effect.gen(function* () {
      const { readable = [], env = [] } = (yield* Sandbox).options
      const files = (yield* Effect.forEach(new Set([...places, ...readable]), secretFiles)).flat()
      const found = [...files, Mask.inPairs(env.map((name) => [name, process.env[name] ?? ""]))]
      const keys = [delegates?.model ?? [], delegates?.fusion ?? []].flat().flatMap((one) => known.get(one) ?? [])
      const mask = Mask.make({
        sure: [...keys.filter((key) => key !== undefined), ...found.flatMap(({ sure }) => sure)],
        possible: found.flatMap(({ possible }) => possible),
        code
      })
      const redacted = (error: E) =>
        Effect.flatMap(mask.redact(error.message), (message) => Effect.fail(Object.assign(error, { message })))
      const { report } = yield* Progress
      const ask = yield* Asker
      return yield* job.pipe(
        Effect.provideService(Asker, (items) => Effect.flatMap(mask.redact(items), ask)),
        Effect.provideService(Progress, { report: (event) => Effect.flatMap(mask.redact(event), report) }),
        Effect.provideService(Mask.Mask, mask),
        Effect.matchEffect({ onSuccess: mask.redact, onFailure: redacted })
      )
    })
