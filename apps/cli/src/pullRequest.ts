/** The review items that people with write access have accepted on a pull request, by GitHub's REST API. */
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"

export interface PullRequest {
  /** The API's address, up to and including `/repos/OWNER/NAME`. */
  readonly repository: string
  readonly number: number
  readonly token: string
}

/** The line that accepts these items. */
export const acceptance = (ids: ReadonlyArray<string>): string => `/coder accept ${ids.join(" ")}`

/** Only a line of its own counts, so that a quotation of somebody else's does not. */
const idsIn = (body: string): ReadonlyArray<string> =>
  Array.from(
    body.matchAll(/^\/coder accept((?:[ ,]+[\da-f]{12})+)[ \t]*$/gm),
    ([, ids = ""]) => ids.match(/\w+/g) ?? []
  ).flat()

/** A comment or a review. Only a review has a state. */
const Remark = Schema.Struct({
  user: Schema.NullOr(Schema.Struct({ login: Schema.String, type: Schema.String })),
  body: Schema.optionalWith(Schema.String, { nullable: true, default: () => "" }),
  state: Schema.optional(Schema.String)
})

/** GitHub gives the role `maintain` as `write`, and `triage` as `read`. */
const Access = Schema.Struct({ permission: Schema.String })

const PAGE = 100

const get = <A, I>({ repository, token }: PullRequest, path: string, schema: Schema.Schema<A, I>) =>
  Effect.tryPromise({
    try: async (signal): Promise<unknown> => {
      const headers = { accept: "application/vnd.github+json", authorization: `Bearer ${token}` }
      const response = await fetch(`${repository}/${path}`, { headers, signal })
      if (!response.ok) throw new Error(`HTTP ${response.status}`)
      return response.json()
    },
    catch: (error) => (error instanceof Error ? error.message : "no answer")
  }).pipe(
    Effect.timeoutFail({ duration: "30 seconds", onTimeout: () => "no answer in 30 seconds" }),
    Effect.flatMap((json) => Effect.mapError(Schema.decodeUnknown(schema)(json), () => "an answer of another shape")),
    Effect.mapError((why) => `${path}: ${why}`)
  )

const remarks = (pull: PullRequest, path: string, page = 1): Effect.Effect<ReadonlyArray<typeof Remark.Type>, string> =>
  Effect.flatMap(get(pull, `${path}?per_page=${PAGE}&page=${page}`, Schema.Array(Remark)), (some) =>
    some.length < PAGE ? Effect.succeed(some) : Effect.map(remarks(pull, path, page + 1), (more) => [...some, ...more])
  )

export interface Acceptances {
  readonly ids: ReadonlyArray<string>
  /** Why some that were written do not count, or none could be read. */
  readonly problems: ReadonlyArray<string>
}

export const acceptances = (pull: PullRequest): Effect.Effect<Acceptances> =>
  Effect.gen(function* () {
    const all = [
      ...(yield* remarks(pull, `issues/${pull.number}/comments`)),
      ...(yield* remarks(pull, `pulls/${pull.number}/reviews`))
    ]
    const written = all.flatMap(({ user, body, state }) =>
      user?.type !== "User" || state === "DISMISSED" || state === "PENDING"
        ? []
        : idsIn(body).map((id) => ({ id, login: user.login }))
    )
    const [problems, writers] = yield* Effect.partition(Arr.dedupe(written.map(({ login }) => login)), (login) =>
      get(pull, `collaborators/${encodeURIComponent(login)}/permission`, Access).pipe(
        Effect.filterOrFail(
          ({ permission }) => ["admin", "write"].includes(permission),
          () => "no write access"
        ),
        Effect.mapBoth({
          onFailure: (why) => `What ${login} accepted does not count (${why}).`,
          onSuccess: () => login
        })
      )
    )
    return { ids: Arr.dedupe(written.filter(({ login }) => writers.includes(login)).map(({ id }) => id)), problems }
  }).pipe(
    Effect.catchAll((why) =>
      Effect.succeed({
        ids: [],
        problems: [`Acceptances could not be read (${why}). Give the job the permission pull-requests: read.`]
      })
    )
  )
