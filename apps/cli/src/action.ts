/** The step of `action.yml`: runs the command on the action's inputs, and tells GitHub's runner the result. */
import { fenced, listed } from "@coder/host/Text"
import { VerdictReport } from "@coder/jobs/Reports"
import { variable } from "@coder/jobs/Values"
import { causes } from "@coder/jobs/Verify"
import { type Concern, describe } from "@coder/syntax/Concerns"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { spawnSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { acceptance, type Acceptances, acceptances } from "./pullRequest.js"
import { plain } from "./render/style.js"

const Result = Schema.parseJson(
  Schema.Struct({
    ...VerdictReport.fields,
    status: Schema.optional(Schema.String),
    error: Schema.optional(Schema.Struct({ message: Schema.String }))
  })
)

/** GitHub drops a step's summary of more than 1 MiB, and shows ten annotations of a kind. */
const MOST = { summaryBytes: 1_000_000, annotations: 10 }

const setting = (name: string): Effect.Effect<string> => Effect.map(variable(name), (value = "") => value.trim())
const input = (name: string): Effect.Effect<string> => setting(`CODER_${name}`)
const lines = (text: string): ReadonlyArray<string> => text.split("\n").flatMap((line) => line.trim() || [])

/** Joined by `=`, a value that starts with a dash stays a value. */
const flag = (name: string, value: string): ReadonlyArray<string> => (value === "" ? [] : [`--${name}=${value}`])

const tell = (command: string, message: string, properties: Readonly<Record<string, string>> = {}): void => {
  const escaped = (text: string, special: RegExp) => plain(text).replaceAll(special, encodeURIComponent)
  const pairs = Object.entries(properties).map(([key, value]) => `${key}=${escaped(value, /[%\r\n:,]/g)}`)
  Fs.writeSync(1, `::${`${command} ${pairs.join(",")}`.trim()}::${escaped(message, /[%\r\n]/g)}\n`)
}

const MergeGroupEvent = Schema.parseJson(Schema.Struct({ merge_group: Schema.Struct({ base_sha: Schema.String }) }))

const eventText = Effect.tryMap(setting("GITHUB_EVENT_PATH"), {
  try: (path) => Fs.readFileSync(path, "utf8"),
  catch: String
})

/** In a merge queue, the commit that the group was put on top of. */
const mergeGroupBase: Effect.Effect<string, string> = eventText.pipe(
  Effect.flatMap(Schema.decode(MergeGroupEvent)),
  Effect.mapBoth({
    onFailure: () => "The event does not name the merge group's base, so give the input `base`.",
    onSuccess: (event) => event.merge_group.base_sha
  })
)

/** The first parent of GitHub's merge commit, or the fork point if the pull request's own head is checked out. */
const pullRequestBase = (directory: string): Effect.Effect<string, string> =>
  Effect.gen(function* () {
    const isQueued = (yield* setting("GITHUB_EVENT_NAME")) === "merge_group"
    const target = yield* isQueued ? mergeGroupBase : setting("GITHUB_BASE_REF")
    if (target === "") return yield* Effect.fail("This is no pull request, so give the input `base`.")
    const args = ["merge-base", "HEAD", isQueued ? target : `refs/remotes/origin/${target}`]
    const { status, stdout } = spawnSync("git", args, { cwd: directory, encoding: "utf8" })
    if (status === 0) return stdout.trim()
    return yield* Effect.fail(`The checkout lacks the history of ${target}. Give actions/checkout fetch-depth: 0.`)
  })

const PullRequestEvent = Schema.parseJson(
  Schema.Union(
    Schema.Struct({ pull_request: Schema.Struct({ number: Schema.Number }) }),
    Schema.Struct({ merge_group: Schema.Struct({ head_ref: Schema.String }) })
  )
)

/** Undefined outside a pull request. A merge group's branch is named for the one that it adds. */
const accepted: Effect.Effect<Acceptances | undefined> = Effect.gen(function* () {
  const event = yield* Effect.flatMap(eventText, Schema.decode(PullRequestEvent))
  const number =
    "pull_request" in event
      ? event.pull_request.number
      : Number(/\/pr-(\d+)-[\da-f]+$/.exec(event.merge_group.head_ref)?.[1])
  const [api, name] = [yield* setting("GITHUB_API_URL"), yield* setting("GITHUB_REPOSITORY")]
  if (Number.isNaN(number) || api === "") return undefined
  return yield* acceptances({ repository: `${api}/repos/${name}`, number, token: yield* input("GITHUB_TOKEN") })
}).pipe(Effect.orElseSucceed(() => undefined))

const modeArguments = (mode: string, directory: string): Effect.Effect<ReadonlyArray<string>, string> =>
  Effect.gen(function* () {
    const commands = lines(yield* input("VERIFY"))
    if (mode === "referee") {
      return [
        "verify",
        ...flag("base", (yield* input("BASE")) || (yield* pullRequestBase(directory))),
        "--",
        ...commands
      ]
    }
    if (mode !== "fix") return yield* Effect.fail(`The input \`mode\` is referee or fix, not ${mode}.`)
    const task = yield* input("TASK")
    return [
      "fix",
      ...commands.flatMap((command) => flag("verify", command)),
      ...flag("url", yield* input("URL")),
      ...flag("model", yield* input("MODEL")),
      ...flag("api-key-env", (yield* input("API_KEY")) && "CODER_API_KEY"),
      ...flag("budget", yield* input("BUDGET")),
      ...flag("max-tokens", yield* input("MAX_TOKENS")),
      ...(task === "" ? [] : ["--", task])
    ]
  })

/** What the command prints holds the output of tests, which the runner must not take for orders. */
const coder = (args: ReadonlyArray<string>) => {
  const token = randomUUID()
  tell("stop-commands", token)
  const main = fileURLToPath(new URL("main.js", import.meta.url))
  const run = spawnSync(process.execPath, [main, ...args], {
    stdio: ["ignore", "pipe", 1],
    env: { ...process.env, CODER_GITHUB_TOKEN: undefined },
    encoding: "utf8",
    maxBuffer: Infinity
  })
  Fs.writeSync(1, "\n")
  tell(token, "")
  return run
}

const HOW_TO_ACCEPT =
  "To accept it, someone with write access puts this line in a comment or a review, and re-runs the job:"

const BY_COMMAND = /^.*\n\n```text\n--accept [\da-f ]+\n```(?=\n\n## What ran\n)/m

const PRIVILEGED =
  "coder does not run under pull_request_target. That event checks out the target branch, which leaves nothing to " +
  "judge, and a pull request's code would run in a job that holds your secrets. Use `on: pull_request`."

const action = Effect.gen(function* () {
  if ((yield* setting("GITHUB_EVENT_NAME")) === "pull_request_target") return yield* Effect.fail(PRIVILEGED)
  const [mode, directory] = [yield* input("MODE"), yield* input("DIRECTORY")]
  const report = Fs.mkdtempSync(Path.join(yield* setting("RUNNER_TEMP"), "coder-report-"))
  const [command = "", ...own] = yield* modeArguments(mode, directory)
  const strict = yield* input("STRICT")
  if (!/^(true|false)$/i.test(strict)) return yield* Effect.fail("The input `strict` is true or false.")
  const isStrict = strict.toLowerCase() === "true"
  const pull = mode === "referee" ? yield* accepted : undefined
  const shared = [
    ...flag("accept", pull?.ids.join(",") ?? ""),
    ...flag("dir", directory),
    ...flag("report", report),
    ...flag("config", yield* input("CONFIG")),
    ...lines(yield* input("ALLOW")).flatMap((glob) => flag("allow", glob)),
    ...(isStrict ? ["--strict"] : [])
  ]
  const { status, stdout } = coder([command, "--json", ...shared, ...own])
  const result = yield* Effect.mapError(Schema.decode(Result)(stdout), () => "coder ended without a result.")

  const workspace = yield* setting("GITHUB_WORKSPACE")
  const annotate = (level: string, { kind, file, line, message }: Concern) => {
    const where = { file: Path.relative(workspace, Path.resolve(directory, file)), line: String(Math.max(1, line)) }
    tell(level, message, { ...(file !== "" && where), title: kind })
  }
  const { review = [], concerns = [] } = result
  const comment = pull === undefined || review.length === 0 ? undefined : acceptance(review.map(({ id }) => id))
  if (comment !== undefined) {
    tell("error", `${HOW_TO_ACCEPT} ${comment}`, { title: "Needs review" })
    for (const problem of pull?.problems ?? []) tell("warning", problem)
  }
  const items = new Set([...review, ...(result.accepted ?? [])].map(describe))
  for (const concern of concerns) if (!items.has(describe(concern))) annotate(isStrict ? "error" : "warning", concern)
  for (const item of review.slice(0, MOST.annotations)) annotate("error", item)
  for (const { ids, message } of causes(result).slice(0, MOST.annotations))
    tell("error", message, { title: listed(ids, 3) })
  if (result.error !== undefined) tell("error", result.error.message)

  const page = Path.join(report, mode === "fix" ? "proof.md" : "verify.md")
  if (Fs.existsSync(page)) {
    const text = Fs.readFileSync(page, "utf8")
    // Nobody here runs a command, so the way to accept is a comment.
    const summary =
      comment === undefined ? text : text.replace(BY_COMMAND, `${HOW_TO_ACCEPT}\n\n${fenced(comment, "text")}`)
    Fs.appendFileSync(yield* setting("GITHUB_STEP_SUMMARY"), Buffer.from(summary).subarray(0, MOST.summaryBytes))
  }
  const patch = status === 0 && result.status === "passed" ? Path.join(report, "patch.diff") : ""
  Fs.appendFileSync(yield* setting("GITHUB_OUTPUT"), `passed=${status === 0}\npatch=${patch}\nreport=${report}\n`)
  return status ?? 1
})

process.exitCode = await Effect.runPromise(
  Effect.catchAll(action, (problem) =>
    Effect.sync(() => {
      tell("error", problem)
      return 2
    })
  )
)
