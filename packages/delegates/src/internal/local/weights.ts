/** Finds a model's GGUF file: the user's own, in the cache, or on the hub. */
import { temporaryFolder } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { createHash } from "node:crypto"
import { join, posix } from "node:path"
import { asRejected, rejected } from "../errors.js"
import * as Architecture from "./architecture.js"
import { convert } from "./convert.js"
import * as Hub from "./hub.js"
import { display, type Hosted, type Offer, quantizationOf, type Reference } from "./reference.js"
import { cacheFault, type Report } from "./setup.js"

const ShardIndex = Schema.parseJson(
  Schema.Struct({ weight_map: Schema.Record({ key: Schema.String, value: Schema.String }) })
)

const folderName = (model: Hosted): string =>
  `${posix.basename(model.repository)}-${createHash("sha256").update(display(model)).digest("hex").slice(0, 8)}`

/** A large GGUF comes in numbered parts. llama.cpp opens the first and finds the rest beside it. */
const parts = (file: string): ReadonlyArray<string> => {
  const [, stem, count] = /^(.*)-\d{5}-of-(\d{5})\.gguf$/.exec(file) ?? []
  if (count === undefined) return [file]
  return Array.from({ length: Number(count) }, (_, i) => `${stem}-${String(i + 1).padStart(5, "0")}-of-${count}.gguf`)
}

const fileName = (model: Hosted): string => {
  const { repository, file } = model
  return posix.basename(file === undefined ? `${repository}-${quantizationOf(model)}.gguf` : (parts(file)[0] ?? file))
}

const bytesOf = (remotes: ReadonlyArray<Hub.Remote>): number => remotes.reduce((sum, { size = 0 }) => sum + size, 0)

const announce = (model: Hosted, remotes: ReadonlyArray<Hub.Remote>): Effect.Effect<void> => {
  const megabytes = Math.ceil(bytesOf(remotes) / 1e6)
  return Effect.logInfo(`Downloading ${display(model)}${megabytes > 0 ? ` (${megabytes} MB)` : ""}, once`)
}

/** One of a repository's small files. */
const readText = (repository: string, file: string, downloads: string) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const remote = yield* Hub.locate(repository, file)
    yield* fs.makeDirectory(downloads, { recursive: true })
    return yield* fs.readFileString(yield* Hub.download(remote, downloads, () => {}))
  })

/** The files that hold a model's weights. */
const locateWeights = ({ repository, file }: Hosted, downloads: string) => {
  const locate = (name: string) => Hub.locate(repository, name)
  if (file !== undefined) return Effect.forEach(parts(file), locate)
  const shards = readText(repository, "model.safetensors.index.json", downloads).pipe(
    Effect.flatMap(Schema.decode(ShardIndex)),
    Effect.flatMap((index) => Effect.forEach(new Set(Object.values(index.weight_map)), locate))
  )
  return Effect.catchAll(Effect.forEach(["model.safetensors"], locate), (error) => Effect.mapError(shards, () => error))
}

const fetchGguf = (model: Hosted, downloads: string, directory: string, report: Report) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const remotes = yield* locateWeights(model, downloads)
    yield* announce(model, remotes)
    yield* fs.makeDirectory(downloads, { recursive: true })
    const copies = yield* Effect.forEach(remotes, (remote) =>
      Effect.map(Hub.download(remote, downloads, report), (path) => ({ path, name: remote.name }))
    )
    for (const { path, name } of copies) yield* fs.rename(path, join(directory, name))
  })

const fetchAndConvert = (model: Hosted, downloads: string, directory: string, report: Report) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const text = (file: string) => readText(model.repository, file, downloads)
    // The small files come first, so that a model that cannot be converted costs no large download.
    const texts = yield* Effect.all(Object.fromEntries(Architecture.FILES.map((file) => [file, text(file)])))
    const template = yield* Effect.catchIf(
      text(Architecture.TEMPLATE_FILE),
      (error) => error._tag === "HubError" && error.kind === "refused",
      () => Effect.succeed(undefined)
    )
    const architecture = yield* Architecture.describe(model.repository, {
      ...texts,
      [Architecture.TEMPLATE_FILE]: template
    })
    const remotes = yield* locateWeights(model, downloads)
    yield* announce(model, remotes)
    const weights = yield* Effect.forEach(remotes, (remote) => Hub.download(remote, downloads, report))
    const target = join(directory, "converting")
    const label = `converting ${posix.basename(model.repository)}`
    const onProgress = (done: number, total: number) => report({ label, done, total })
    yield* convert({ architecture, weights, quantization: quantizationOf(model), target, onProgress })
    yield* fs.rename(target, join(directory, fileName(model)))
  })

const fetchHosted = (model: Hosted, report: Report) =>
  Host.cached(join("models", folderName(model)), (directory) =>
    Effect.gen(function* () {
      // A failed build loses its folder, so what can be resumed is kept outside it, under the same lock.
      const downloads = join(yield* Host.cacheDirectory, "downloads", folderName(model))
      if (model.file === undefined) yield* fetchAndConvert(model, downloads, directory, report)
      else yield* fetchGguf(model, downloads, directory, report)
      yield* (yield* FileSystem.FileSystem).remove(downloads, { recursive: true })
    })
  ).pipe(Effect.map((directory) => join(directory, fileName(model))))

/** The first that is in the cache. */
export const findCached = ({
  choices
}: Offer): Effect.Effect<{ readonly model: Hosted; readonly path: string } | undefined, never, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    for (const model of choices) {
      const path = join(yield* Host.cacheDirectory, "models", folderName(model), fileName(model))
      if (yield* Effect.orElseSucceed(fs.exists(path), () => false)) return { model, path }
    }
    return undefined
  })

/** The first of `choices` that the hub gives, and its size. */
export const firstOffered = (
  choices: ReadonlyArray<Hosted>
): Effect.Effect<{ readonly model: string; readonly bytes: number }, ProposerError, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const scratch = yield* temporaryFolder("hub")
    const sized = (model: Hosted) =>
      Effect.map(locateWeights(model, scratch), (remotes) => ({ model: display(model), bytes: bytesOf(remotes) }))
    return yield* Effect.firstSuccessOf(choices.map(sized))
  }).pipe(Effect.scoped, Effect.mapError(asRejected))

/** Fails unless `path` is a GGUF file. */
export const inspect = (path: string): Effect.Effect<string, ProposerError, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const file = yield* (yield* FileSystem.FileSystem).open(path)
    const magic = Option.map(yield* file.readAlloc(4), (bytes) => Buffer.from(bytes).toString())
    if (Option.contains(magic, "GGUF")) return path
    return yield* rejected(`${path} is not a GGUF file. Name one, or hf:owner/repo/file.gguf`)
  }).pipe(
    Effect.scoped,
    Effect.mapError((error) =>
      error._tag === "ProposerError"
        ? error
        : rejected(`cannot read the model ${path} (${error.description}). Name a GGUF file, or hf:owner/repo/file.gguf`)
    )
  )

const firstGiven = (
  model: Hosted,
  [next, ...rest]: ReadonlyArray<Hosted>,
  report: Report
): Effect.Effect<string, ProposerError, FileSystem.FileSystem> =>
  Effect.catchAll(fetchHosted(model, report), (error) => {
    if (error._tag === "ProposerError") return error
    if (error._tag === "VerifierError") return asRejected(error)
    if (error._tag !== "HubError") return cacheFault(error)
    if (error.kind !== "refused") return asRejected(error)
    if (next === undefined) {
      return rejected(
        `${error.message}. Check the name, run \`hf auth login\` or set HF_TOKEN if the model is gated, or name a GGUF file`,
        error
      )
    }
    const notice = Effect.logWarning(`${error.message}. Converting the same model from ${next.repository} instead`)
    return Effect.zipRight(notice, firstGiven(next, rest, report))
  })

/** The path of the model, which is downloaded unless it is at hand. */
export const obtain = (
  reference: Reference,
  report: Report
): Effect.Effect<string, ProposerError, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    if ("path" in reference) return yield* inspect(reference.path)
    const cached = yield* findCached(reference)
    const [first, ...rest] = reference.choices
    return yield* firstGiven(cached?.model ?? first, cached ? [] : rest, report)
  })
