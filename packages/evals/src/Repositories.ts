/** The repositories that tasks name by URL. Each is cloned once, into the cache, and checked out afresh for each task. */
import { temporaryFolder } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import { once } from "@coder/host/Once"
import { usage } from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import { unset } from "@coder/verifier/Git"
import { VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { createHash } from "node:crypto"
import * as Path from "node:path"

export interface Repositories {
  /** A folder that holds the commit, by default the latest, for the scope. */
  readonly checkOut: (url: string, commit?: string) => Effect.Effect<string, JobError | VerifierError, Scope.Scope>
}

const LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE)$/

/** A fetch has the user's credentials and proxies. Git's other transports would start a program that the URL names. */
const FETCHING = { GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file", GIT_TERMINAL_PROMPT: "0" }

/** A checkout has none of the user's hooks and filters, which the repository's attributes could start. */
const PRIVATE = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" }

const git = (args: ReadonlyArray<string>, env: Readonly<Record<string, string>>, stdin?: string) =>
  Effect.flatMap(
    Host.run({ argv: ["git", ...args], env: { ...unset(LOCATION), ...env }, stdin, timeout: "1 hour" }),
    ({ exitCode, stdout, stderr }) =>
      exitCode === 0
        ? Effect.succeed(stdout.toString().trim())
        : new VerifierError({ reason: "runner", message: `git cannot get the repository: ${stderr.trim()}` })
  )

const HASH = /^[\da-f]{40}$/

/** Where the branch or tag that `commit` starts from points now. It clones nothing, and is empty for a commit's hash. */
export const tipOf = (url: string, commit = "HEAD"): Effect.Effect<string, VerifierError> => {
  const name = commit.replace(/[~^].*/, "")
  if (HASH.test(name)) return Effect.succeed("")
  const refs = [name, ...["refs", "refs/tags", "refs/heads"].map((folder) => `${folder}/${name}`)]
  return Effect.map(git(["ls-remote", "--", url, name], FETCHING), (listed) => {
    const tips = new Map(listed.split("\n").map((line) => [line.split("\t")[1], line.split("\t")[0]]))
    return refs.flatMap((ref) => tips.get(ref) ?? [])[0] ?? ""
  })
}

const mirror = (url: string) => {
  let isFresh = false
  const clone = Host.cached(`repositories/${createHash("sha256").update(url).digest("hex").slice(0, 16)}`, (folder) =>
    Effect.map(
      git(["clone", "--quiet", "--bare", "--template=", "--", url, Path.join(folder, "git")], FETCHING),
      () => {
        isFresh = true
      }
    )
  ).pipe(Effect.map((folder) => Path.join(folder, "git")))
  const inClone = (...args: ReadonlyArray<string>) =>
    Effect.flatMap(clone, (folder) => git(["--git-dir", folder, ...args], FETCHING))
  const fetch = (...refs: ReadonlyArray<string>) => inClone("fetch", "--quiet", "--prune", "origin", ...refs)
  const update = fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
  return { clone, inClone, fetch, update: once(Effect.unless(update, () => isFresh)) }
}

/** Branches and tags are fetched at most once for each of these, and a commit that the clone has needs no fetch. */
export const make = (): Repositories => {
  const mirrors = new Map<string, ReturnType<typeof mirror>>()
  const checkOut: Repositories["checkOut"] = (url, commit = "HEAD") =>
    Effect.gen(function* () {
      if (!/^\w[^\s:]*$/.test(commit)) return yield* usage(`${JSON.stringify(commit)} is not the name of a commit`)
      const known = mirrors.get(url) ?? mirror(url)
      mirrors.set(url, known)
      const source = yield* known.clone
      const find = known.inClone("rev-parse", "--verify", "--quiet", `${commit}^{commit}`)
      const isHash = HASH.test(commit)
      const lacks = Effect.isFailure(find)
      if (!isHash || (yield* lacks)) yield* known.update
      // No branch holds the commit of a pull request.
      if (isHash && (yield* lacks)) yield* Effect.ignore(known.fetch(commit))
      const id = yield* Effect.mapError(find, () => usage(`${url} has no commit ${commit}`))
      const folder = yield* temporaryFolder("checkout")
      yield* git(["clone", "--quiet", "--shared", "--no-checkout", "--template=", source, folder], PRIVATE)
      yield* git(["-C", folder, "checkout", "--quiet", "--detach", id], PRIVATE)
      // Later commits hold the task's answer.
      const later = yield* git(["-C", folder, "for-each-ref", "--no-merged", id, "--format=delete %(refname)"], PRIVATE)
      if (later !== "") yield* git(["-C", folder, "update-ref", "--no-deref", "--stdin"], PRIVATE, `${later}\n`)
      return folder
    })
  return { checkOut }
}
