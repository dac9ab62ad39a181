/** Finding files and lines among a copy's content, which leaves out ignored files and follows no link; and finding commits. */
import * as Git from "@coder/verifier/Git"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Entry } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { runInNewContext } from "node:vm"
import picomatch from "picomatch"
import { isHidden, search } from "../lookup/texts.js"
import { type Context, ToolError } from "./context.js"

const MOST_RESULTS = 200

/** A model's pattern can backtrack for hours, and only the VM's watchdog can stop a regular expression. */
const briefly = <A>(work: () => A): Effect.Effect<A, ToolError> =>
  Effect.try({
    try: (): A => runInNewContext("work()", { work }, { timeout: 3000 }),
    catch: (cause) => new ToolError({ message: `the pattern is invalid or too slow (${String(cause)})` })
  })

export const listing = (lines: ReadonlyArray<string>): string => {
  if (lines.length === 0) return "(nothing found)"
  const more = lines.length > MOST_RESULTS ? [`(only the first ${MOST_RESULTS} are shown; narrow the search)`] : []
  return [...lines.slice(0, MOST_RESULTS), ...more].join("\n")
}

const matching = (files: ReadonlyArray<Entry>, glob: string) =>
  briefly(() => {
    const bare = glob.replace(/\/$/, "")
    const matches = picomatch([bare, `${bare}/**`, ...(bare.includes("/") ? [] : [`**/${bare}`])], { dot: true })
    return files.filter(({ path }) => (bare === "." || matches(path)) && !isHidden(path))
  })

export const glob = ({ copy }: Context, pattern: string): Effect.Effect<string, ToolError | VerifierError> =>
  copy.snapshot.pipe(
    Effect.flatMap((now) => now.files),
    Effect.flatMap((files) => matching(files, pattern)),
    Effect.map((files) => listing(files.map(({ path }) => path)))
  )

export const grep = (
  { copy }: Context,
  source: string,
  glob: string
): Effect.Effect<string, ToolError | VerifierError> =>
  Effect.gen(function* () {
    const pattern = yield* briefly(() => new RegExp(source))
    const now = yield* copy.snapshot
    const files = yield* matching(yield* now.files, glob)
    const position = (line: string) => line.search(pattern)
    const hits = yield* search(now, files, { position, within: briefly, enough: MOST_RESULTS })
    return listing(hits.map(({ line }) => line))
  })

/** No program that checks signatures is started, and a partial clone fetches nothing. */
const LOG = ["-c", "protocol.allow=never", "--literal-pathspecs", "log", "--no-show-signature", "--no-follow"]

/** The latest that touched `path` in the user's folder. Only subjects are read, since an old diff may hold a secret. */
export const commits = (directory: string, path: string): Effect.Effect<string, VerifierError> =>
  Effect.map(
    Git.ask(directory, [...LOG, "--max-count=20", "--format=%h %as %<(160,trunc)%s", "--", path || "."]),
    (output) => output?.toString().replace(/ +$/gm, "").trim() || "(no commits)"
  )
