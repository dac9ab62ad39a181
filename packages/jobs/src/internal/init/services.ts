/** A fresh server to stand in for the user's own. */
import { entriesIfAny, textIfAny } from "@coder/host/Disk"
import * as Host from "@coder/host/Host"
import { captures, decode } from "@coder/host/Text"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Argv } from "../../Inputs.js"
import type { Loan } from "./loans.js"

interface Server {
  readonly name: string
  readonly program: RegExp
  readonly usualPort: number
  /** Undefined if its programs are not installed. */
  readonly command: (port: number, snapshot: Snapshot) => Effect.Effect<Argv | undefined, VerifierError>
}

const isInstalled = (program: string) => Effect.map(Host.which(program), Option.isSome)

const redis: Server["command"] = (port) =>
  Effect.map(Effect.findFirst(["redis-server", "valkey-server"], isInstalled), (found) =>
    Option.isNone(found) ? undefined : [found.value, "--bind", "127.0.0.1", "--port", String(port), "--save", ""]
  )

const SETTINGS_FILE =
  /(^|\/)(\.env[^/]*|[^/]*(settings|config|conftest|compose|database)[^/]*|settings\/[^/]+|\w+\.(ini|toml))$/i
const MOST = { files: 200, bytes: 256 * 1024, names: 8 }

/** The user's variables and `.env` files, which may lie a folder up, and the project's files of settings. */
const settingsOf = (snapshot: Snapshot): Effect.Effect<string, VerifierError> =>
  Effect.gen(function* () {
    const files = (yield* snapshot.files).filter(({ path, bytes }) => SETTINGS_FILE.test(path) && bytes <= MOST.bytes)
    const tracked = yield* snapshot.read(files.slice(0, MOST.files).map(({ path }) => path))
    const dotenvs = [snapshot.directory, Path.dirname(snapshot.directory)].flatMap((folder) =>
      entriesIfAny(folder).flatMap(({ name }) =>
        /^\.env(\.(test|local|dev)\w*)*$/.test(name) ? textIfAny(folder, name) : []
      )
    )
    const variables = Object.entries(process.env).map(([name, value]) => `${name}=${value}`)
    return [...variables, ...dotenvs, ...Array.from(tracked.values(), decode)].join("\n")
  })

const LOCAL_URL = String.raw`postgres[\w+]*://(?:([\w-]+)(?::[^@\s]*)?@)?(?:localhost|127\.0\.0\.1)(?::\d+)?/([\w-]+)`

/** `POSTGRES_USER=app`, `PGUSER: "app"`, or Django's `"USER": "app"`, but not the type in `POSTGRES_USER: str`. */
const assigned = (text: string, names: string, django: string): ReadonlyArray<string> => [
  ...captures(
    text,
    new RegExp(
      String.raw`\b(?:POSTGRES_|PG|DB_|DATABASE_)(?:${names})(?:=|: +(?!str\b|string\b))["']?([\w-]+)["']?\s*$`,
      "gm"
    )
  ),
  ...captures(
    /backends\.postg/.test(text) ? text : "",
    new RegExp(String.raw`["']${django}["']: *(?:[\w.]+\([^()]*, *(?:default=)?)?["']([\w-]+)["']`, "g")
  )
]

/** The roles and databases that settings name, beyond the `postgres` that every server has. */
const postgresNames = (settings: string): Record<"roles" | "databases", ReadonlyArray<string>> => {
  const urls = Array.from(settings.matchAll(new RegExp(LOCAL_URL, "g")))
  const own = (names: ReadonlyArray<string | undefined>) =>
    Arr.dedupe(
      names.flatMap((name) => (name && !/^(postgres|template[01]|public|pg_.*)$/.test(name) ? name : []))
    ).slice(0, MOST.names)
  return {
    roles: own([...urls.map((url) => url[1]), ...assigned(settings, "USER|USERNAME", "USER")]),
    databases: own([...urls.map((url) => url[2]), ...assigned(settings, "DB|DATABASE|NAME", "NAME")])
  }
}

/** Debian keeps the server's programs off `PATH`. */
const DEBIAN = "/usr/lib/postgresql"

/** It takes any password, so none is written down. */
const postgres: Server["command"] = (port, snapshot) =>
  Effect.gen(function* () {
    const newest = entriesIfAny(DEBIAN)
      .map(({ name }) => Path.join(DEBIAN, name, "bin/"))
      .filter((folder) => Fs.existsSync(`${folder}initdb`))
      .toSorted((a, b) => b.localeCompare(a, "en", { numeric: true }))[0]
    const bin = (yield* Effect.every(["initdb", "postgres"], isInstalled)) ? "" : newest
    if (bin === undefined) return undefined
    const { roles, databases } = postgresNames(yield* settingsOf(snapshot))
    const statements = [
      ...roles.map((role) => `'CREATE ROLE "${role}" LOGIN SUPERUSER'`),
      ...databases.map((database) => `'CREATE DATABASE "${database}"'`)
    ]
    const script = [
      'export PGDATA="$TMPDIR/postgres"',
      `${bin}initdb --auth=trust --username=postgres --encoding=UTF8 --no-sync`,
      ...(statements.length === 0 ? [] : [`printf '%s\\n' ${statements.join(" ")} | ${bin}postgres --single postgres`]),
      `exec ${bin}postgres -F -k '' -p ${port}`
    ]
    return ["sh", "-ec", `${script.join("\n")}\n`]
  })

const SERVERS: ReadonlyArray<Server> = [
  { name: "PostgreSQL", program: /^(postgres|postmaster)/, usualPort: 5432, command: postgres },
  { name: "Redis", program: /^(redis|valkey)/, usualPort: 6379, command: redis }
]

/** Empty if nothing says, as for another user's process. */
const listenerOn = (port: number): Effect.Effect<string> => {
  const named = (argv: Argv, name: RegExp) =>
    Effect.flatMap(Host.run({ argv, timeout: "10 seconds" }), ({ stdout }) =>
      Arr.head(captures(stdout.toString(), name))
    )
  return named(["ss", "-Hltnp", `sport = :${port}`], /\("([^"]+)"/g).pipe(
    Effect.orElse(() => named(["lsof", "-nP", `-iTCP:${port}`, "-sTCP:LISTEN", "-Fc"], /^c(.+)/gm)),
    Effect.orElseSucceed(() => "")
  )
}

/** A service of the kind that the user has on this port, if we know it and its programs are installed. */
export const serviceFor = (snapshot: Snapshot, port: number): Effect.Effect<Loan | undefined, VerifierError> =>
  Effect.gen(function* () {
    const listener = yield* listenerOn(port)
    const server =
      SERVERS.find(({ program }) => program.test(listener)) ?? SERVERS.find(({ usualPort }) => usualPort === port)
    const argv = server && (yield* server.command(port, snapshot))
    return server && argv && { key: "verify.services", server: server.name, argv, port }
  })
