/** Reads what a copy may have of each repository in the user's folder: its history, and none of its credentials or hooks. */
import { attempt, entriesIfAny, lstat, orUndefined, parents, textIfAny } from "@coder/host/Disk"
import { once } from "@coder/host/Once"
import type { VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { ask, fields } from "../../Git.js"
import type { Origin } from "./origin.js"

export interface Repository {
  /** Its top, relative to the root. */
  readonly path: string
  /** The texts of its copy's `.git`, by their paths there. */
  readonly texts: ReadonlyMap<string, string>
  /** The folders that hold its objects. */
  readonly stores: ReadonlyArray<string>
  /** Its index, with the shared half of a split one, by name. */
  readonly indexFiles: ReadonlyMap<string, Buffer>
  readonly hasFilters: boolean
  readonly tracked: Effect.Effect<ReadonlySet<string>, VerifierError>
}

/** Settings that change git's answers, and neither start a program nor hold a secret, but for one in a URL. */
const LENT = [
  /^core\.(autocrlf|eol|safecrlf|filemode|symlinks|ignorecase|precomposeunicode|abbrev|quotepath|sparsecheckout(cone)?)$/,
  /^(user\.(name|email)|init\.defaultbranch|extensions\.(objectformat|partialclone)|submodule\.active)$/,
  /^(branch\..+\.(remote|merge)|remote\.[^:]+\.(url|fetch|promisor|partialclonefilter)|submodule\..+\.(url|active))$/
]

const REFS = ["heads", "tags", "remotes", "notes", "replace"].map((kind) => `refs/${kind}`)

type Setting = readonly [key: string, value: string]

/** A token may stand as the user's name, or in the query. Only SSH needs the name. */
const withoutLogin = (url: string): string =>
  url
    .replace(/^(?!ssh:\/\/[^:/]*@)(.*?:\/\/).*@/s, "$1")
    .replace(/^[^/:@]*:[^/]*@/, "")
    .replace(/(:\/\/[^?#]*)[?#].*/s, "$1")
    .replace(/^ext::.*/s, "ext::")

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`

const section = ([key, value]: Setting): string => {
  const [first, last] = [key.indexOf("."), key.lastIndexOf(".")]
  const subsection = first === last ? "" : ` ${quoted(key.slice(first + 1, last))}`
  return `[${key.slice(0, first)}${subsection}]\n\t${key.slice(last + 1)} = ${quoted(value)}\n`
}

const config = (settings: ReadonlyArray<Setting>): string => {
  const lent = settings
    .filter(([key]) => LENT.some((pattern) => pattern.test(key)))
    .map(([key, value]): Setting => [key, /\.(url|remote)$/.test(key) ? withoutLogin(value) : value])
  const own: ReadonlyArray<Setting> = [
    ["core.repositoryformatversion", lent.some(([key]) => key.startsWith("extensions.")) ? "1" : "0"],
    ["core.bare", "false"],
    ["gc.auto", "0"],
    ["maintenance.auto", "false"]
  ]
  // An agent works in a copy with no sandbox, and with the user's own login.
  const noPushes = lent
    .filter(([key]) => /^remote\..+\.url$/.test(key))
    .map(([, url]): Setting => ["url.no-push-from-a-copy://.pushInsteadOf", url])
  return [...own, ...lent, ...noPushes].map(section).join("")
}

/** A folder of objects, and those that it borrows from in turn. */
const storesFrom = (objects: string): ReadonlyArray<string> => {
  const found = new Set([Fs.realpathSync(objects)])
  for (const store of found) {
    for (const line of textIfAny(store, "info", "alternates").match(/^[^#\n].*/gm) ?? []) {
      found.add(orUndefined(() => Fs.realpathSync(Path.resolve(store, line))) ?? store)
    }
  }
  return [...found]
}

const lines = (output: Buffer | undefined): Array<string> => output?.toString().split("\n").slice(0, -1) ?? []

/** The file says it, unless refs are kept in a reftable. */
const headOf = (top: string, gitDirectory: string): Effect.Effect<string, VerifierError> =>
  Effect.gen(function* () {
    const text = textIfAny(gitDirectory, "HEAD").trim()
    if (
      /^(ref: refs\/(?!heads\/\.invalid$).+|[\da-f]{40,})$/.test(text) &&
      !lstat(`${gitDirectory}/HEAD`)?.isSymbolicLink()
    )
      return text
    const [branch] = lines(yield* ask(top, ["symbolic-ref", "--quiet", "HEAD"]))
    return branch === undefined ? lines(yield* ask(top, ["rev-parse", "HEAD"])).join("") : `ref: ${branch}`
  })

const read = ({ location }: Origin, path: string): Effect.Effect<Array<Repository>, VerifierError> =>
  Effect.gen(function* () {
    const top = Path.join(location.root, path)
    const [places, refs, listed] = yield* Effect.all(
      [
        ask(top, ["rev-parse", "--show-cdup", "--git-dir", "--git-common-dir"]),
        ask(top, ["for-each-ref", "--format=%(objectname) %(refname) %(symref)", ...REFS]),
        ask(top, ["config", "--list", "-z"])
      ],
      { concurrency: 3 }
    )
    const [above, own, common] = lines(places).map((place) => Path.resolve(top, place))
    if (above !== top || own === undefined || common === undefined) return []
    const settings = (listed ? fields(listed) : []).map((entry): Setting => {
      const end = entry.indexOf("\n")
      return end === -1 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)]
    })
    const head = yield* headOf(top, own)
    const texts = new Map([
      ["HEAD", `${head}\n`],
      ["config", config(settings)],
      ["info/exclude", path === "" ? location.excludes : `${location.excludes}\n${textIfAny(common, "info/exclude")}`]
    ])
    let packed = ""
    for (const [id, name = "", target] of lines(refs).map((line) => line.split(" "))) {
      if (target) texts.set(name, `ref: ${target}\n`)
      // Build scripts read the current branch's file for themselves.
      else if (head === `ref: ${name}`) texts.set(name, `${id}\n`)
      else packed += `${id} ${name}\n`
    }
    const optional = {
      "packed-refs": packed,
      shallow: textIfAny(common, "shallow"),
      "info/attributes": textIfAny(common, "info/attributes"),
      "info/sparse-checkout": textIfAny(own, "info/sparse-checkout")
    }
    for (const [name, text] of Object.entries(optional)) if (text !== "") texts.set(name, text)
    const tracked = once(Effect.map(ask(top, ["ls-files", "-z"]), (output) => new Set(output && fields(output))))
    return yield* attempt(`read the repository at ${top}`, () => {
      const names = entriesIfAny(own).flatMap(({ name }) => (/^(index$|sharedindex\.)/.test(name) ? [name] : []))
      const indexFiles = new Map(names.map((name) => [name, Fs.readFileSync(Path.join(own, name))]))
      const hasFilters = settings.some(([key]) => key.startsWith("filter."))
      return [{ path, texts, stores: storesFrom(Path.join(common, "objects")), indexFiles, hasFilters, tracked }]
    })
  })

/** The user's repository, its submodules and those nested in it, innermost first. */
export const repositories = (origin: Origin): Effect.Effect<ReadonlyArray<Repository>, VerifierError> => {
  const { root, isRepository } = origin.location
  const nested = [...new Set(origin.files.flatMap(parents))].filter((path) => lstat(Path.join(root, path, ".git")))
  const paths = [...nested.sort((a, b) => b.length - a.length), ...(isRepository ? [""] : [])]
  return Effect.map(
    Effect.forEach(paths, (path) => read(origin, path), { concurrency: 2 }),
    (found) => found.flat()
  )
}
