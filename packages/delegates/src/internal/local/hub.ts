/** Downloads from a Hugging Face hub. */
import { setting } from "@coder/host/Setting"
import type { PlatformError } from "@effect/platform/Error"
import * as FileSystem from "@effect/platform/FileSystem"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Stream from "effect/Stream"
import { createHash } from "node:crypto"
import { readFile } from "node:fs/promises"
import { homedir } from "node:os"
import { join, posix } from "node:path"
import { patientFetch, rootCause } from "../network.js"
import type { Report } from "./setup.js"

export class HubError extends Data.TaggedError("HubError")<{
  /** `refused`: the hub does not give this file. `broken`: asking again may help. */
  readonly kind: "refused" | "broken" | "unusable"
  readonly message: string
  readonly cause?: unknown
}> {}

/** A file as the hub describes it. */
export interface Remote {
  readonly url: URL
  readonly name: string
  readonly size: number | undefined
  /** A large file's SHA-256, a small one's git object id, or whatever else the hub tells versions apart by. */
  readonly etag: string
}

const SILENCE = "2 minutes"
const MOST_REDIRECTS = 5
const REPORT_EVERY_BYTES = 1024 * 1024

const broken = (url: URL, cause: unknown) =>
  new HubError({
    kind: "broken",
    message: `cannot download from ${url.origin} (${rootCause(cause).message}). Check the network and HF_ENDPOINT; the download will resume`,
    cause
  })

const retried = <A, R>(effect: Effect.Effect<A, HubError | PlatformError, R>) =>
  Effect.retry(effect, {
    schedule: Schedule.exponential("250 millis"),
    times: 3,
    while: (error) => error._tag === "HubError" && error.kind === "broken"
  })

/** `HF_TOKEN`, else what `hf auth login` stored, looked for as that program does. */
const token = Effect.gen(function* () {
  const given = (yield* setting("HF_TOKEN")).trim()
  if (given !== "" || /^(1|on|yes|true)$/i.test(yield* setting("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) return given
  const home = (yield* setting("HF_HOME")) || join((yield* setting("XDG_CACHE_HOME")) || "~/.cache", "huggingface")
  const path = ((yield* setting("HF_TOKEN_PATH")) || join(home, "token")).replace(/^~(?=[\\/])/, homedir)
  return (yield* Effect.promise(() => readFile(path, "utf8").catch(() => ""))).trim()
})

/** The request lasts for the scope. `fetch` drops the token when a redirect leaves the hub. */
const request = (url: URL, method: "HEAD" | "GET", extra: Record<string, string> = {}) =>
  Effect.gen(function* () {
    const secret = yield* token
    if (/[^ -~]/.test(secret)) {
      const message = "HF_TOKEN, or what `hf auth login` stored, is not a token. Copy it again, or remove it"
      return yield* new HubError({ kind: "unusable", message })
    }
    const { signal } = yield* Effect.acquireRelease(
      Effect.sync(() => new AbortController()),
      (controller) => Effect.sync(() => controller.abort())
    )
    const headers = {
      "accept-encoding": "identity",
      ...(secret ? { authorization: `Bearer ${secret}` } : {}),
      ...extra
    }
    const response = yield* Effect.tryPromise({
      try: () => patientFetch(url, { method, headers, signal, redirect: method === "HEAD" ? "manual" : "follow" }),
      catch: (error) => broken(url, error)
    }).pipe(Effect.timeoutFail({ duration: SILENCE, onTimeout: () => broken(url, "no answer") }))
    if ([401, 403, 404].includes(response.status)) {
      const message = `${url.origin} answered ${response.status} for ${url.pathname.slice(1)}`
      return yield* new HubError({ kind: "refused", message })
    }
    return response.status < 400 ? response : yield* broken(url, `status ${response.status}`)
  })

/** Asks for a file's size and hash. */
export const locate = (repository: string, file: string): Effect.Effect<Remote, HubError | PlatformError> =>
  Effect.gen(function* () {
    const hub = (yield* setting("HF_ENDPOINT")).trim().replace(/\/+$/, "") || "https://huggingface.co"
    if (!/^https?:\/\/[^@]+$/.test(hub) || !URL.canParse(hub)) {
      const message = "HF_ENDPOINT is not a plain http or https address. Write it like https://huggingface.co"
      return yield* new HubError({ kind: "unusable", message })
    }
    const url = new URL(`${hub}/${repository}/resolve/main/${file.split("/").map(encodeURIComponent).join("/")}`)
    let current = url
    for (let hop = 0; hop < MOST_REDIRECTS; hop++) {
      const { headers, ok } = yield* retried(Effect.scoped(request(current, "HEAD")))
      const next = new URL(headers.get("location") ?? "", current)
      // The hub describes a large file in the redirect to its storage, whose own ETag is not the file's hash.
      if (ok || next.origin !== url.origin || headers.has("x-linked-size")) {
        const size = headers.get("x-linked-size") ?? (ok ? headers.get("content-length") : null)
        const etag = headers.get("x-linked-etag") ?? (ok ? headers.get("etag") : null) ?? ""
        return {
          url,
          name: posix.basename(file),
          size: size === null ? undefined : Number(size),
          etag: etag.replace(/^W\/|"/g, "")
        }
      }
      current = next
    }
    return yield* broken(url, "too many redirects")
  })

const sizeOf = (path: string) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    return (yield* fs.exists(path)) ? Number((yield* fs.stat(path)).size) : 0
  })

const fetchRest = (remote: Remote, path: string, report: Report) =>
  Effect.gen(function* () {
    const { url, size } = remote
    const have = yield* sizeOf(path)
    if (have > 0 && have === size) return
    const resume = have > 0 && size !== undefined && have < size
    const { status, body } = yield* request(url, "GET", resume ? { range: `bytes=${have}-` } : {})
    if (body === null) return yield* broken(url, "an empty answer")
    const file = yield* (yield* FileSystem.FileSystem).open(path, { flag: status === 206 ? "a" : "w" })
    let done = status === 206 ? have : 0
    let reported = -Infinity
    yield* Stream.fromReadableStream<Uint8Array, HubError>({
      evaluate: () => body,
      onError: (error) => broken(url, error),
      // Cancelling a stream that has failed would throw. The scope aborts the request instead.
      releaseLockOnEnd: true
    }).pipe(
      Stream.timeoutFail(() => broken(url, "it stalled"), SILENCE),
      Stream.runForEach((bytes) =>
        Effect.map(file.writeAll(bytes), () => {
          done += bytes.length
          if (size === undefined || (done < size && done - reported < REPORT_EVERY_BYTES)) return
          reported = done
          report({ label: `downloading ${remote.name}`, done, total: size })
        })
      )
    )
    if (size !== undefined && done < size) return yield* broken(url, "it ended early")
  }).pipe(Effect.scoped)

const isIntact = ({ size, etag }: Remote, path: string) =>
  Effect.gen(function* () {
    const length = yield* sizeOf(path)
    if (size !== undefined && length !== size) return false
    if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(etag)) return true
    const hash = etag.length === 64 ? createHash("sha256") : createHash("sha1").update(`blob ${length}\0`)
    const content = (yield* FileSystem.FileSystem).stream(path, { chunkSize: 4 * 1024 * 1024, bufferSize: 1 })
    yield* Stream.runForEach(content, (bytes) => Effect.sync(() => hash.update(bytes)))
    return hash.digest("hex") === etag
  })

/** Completes and checks a copy of the file in `directory`, which the caller has to itself, and gives its path. */
export const download = (
  remote: Remote,
  directory: string,
  report: Report
): Effect.Effect<string, HubError | PlatformError, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    // Named for its version, so that the start of one is never joined to the end of another.
    const version = createHash("sha256").update(`${remote.url.pathname} ${remote.size} ${remote.etag}`).digest("hex")
    const path = join(directory, `${version.slice(0, 16)}.part`)
    yield* retried(fetchRest(remote, path, report))
    if (yield* isIntact(remote, path)) return path
    yield* fs.remove(path)
    const message = `${remote.name} does not match the hub's size or checksum, and was discarded. Try again`
    return yield* new HubError({ kind: "unusable", message })
  })
